"""The job that looks a language model's words up, which are too many for a plan."""

from itertools import chain

from speechgrid_coordinator.corpora.dictionary import lexicon_of, whole_cmudict
from speechgrid_coordinator.corpora.phones import is_arpabet
from speechgrid_shared import lexicons
from speechgrid_shared.kinds.language import LookUp
from speechgrid_shared.lexicons import phones_of, read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store


def look_up(job: LookUp, store: Store) -> Result:
    dictionaries = [read_lexicon(store, each) for each in job.dictionaries]
    if job.vocabulary_of:
        words = [
            word for word in store.arrays(job.vocabulary_of.key)["vocabulary"].tolist() if word[0] != "<"
        ]
        return lexicons.as_result(dict.fromkeys(words, ()) | dict(lexicon_of(words, dictionaries)))
    english = not dictionaries or is_arpabet(phones_of(dictionaries[0]))
    own = lexicon_of(chain(*dictionaries), dictionaries)
    return lexicons.as_result({**(whole_cmudict() if english else {}), **own})

"""The pronunciations that a study uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from speechgrid_coordinator.corpora.dictionary import lexicon_of, read_dictionary
from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import Pronounce
from speechgrid_shared.kinds.language import CompleteLexicon, LearnLetters, LookUp, SpellOut
from speechgrid_shared.lexicons import Lexicon, give_lexicon, read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING, Subset

LEAST_KNOWN = 0.5  # share of the spoken words that must have a pronunciation
LEAST_ENGLISH = 0.9  # share that CMUdict must have; it has the short words of many languages


class Pronunciations:
    """The experiment's dictionary, then the corpora's own, then their phone timings, then CMUdict."""

    def __init__(self, corpora: Sequence[CutSet], dictionary: Path | None, store: Store):
        files = {Path(each.dictionary): each.encoding for each in corpora if each.dictionary}
        files = {dictionary: corpora[0].encoding} | files if dictionary else files
        self.dictionaries = [read_dictionary(file, encoding) for file, encoding in files.items()]
        self._corpora, self._store = corpora, store

    def of(self, words: Iterable[str], training: CutSet, subset: Subset = EVERYTHING) -> Plan[Lexicon]:
        return lexicon_of(words, (yield from self.sources(training, subset)))

    def sources(self, training: CutSet, subset: Subset) -> Plan[list[Lexicon]]:
        """Only the phone timings of this subset of `training` are learnt from."""
        if not training.own_phones:
            return self.dictionaries
        job = Job(Pronounce(training.bundle, training.within(subset)), label=training.name)
        if (yield [job]):
            raise Unfinished("the corpus's phone timings could not be read")
        return [*self.dictionaries, *filter(None, [read_lexicon(self._store, job)])]

    def of_all_spoken(
        self, training: CutSet, subset: Subset = EVERYTHING, extra: Iterable[str] = ()
    ) -> Plan[Lexicon]:
        """Of all that the corpora say. A few unknown words are left to the filler."""
        said = sum((Counter(corpus.words) for corpus in self._corpora), Counter[str]())
        lexicon = yield from self.of([*said, *extra], training, subset)
        missing = [word for word, _ in said.most_common() if word not in lexicon]
        if sum(said[word] for word in missing) > (1 - LEAST_KNOWN) * said.total():
            cause = f"most spoken words have no pronunciation, such as {', '.join(missing[:5])}"
            raise SettingError(f"{cause}; give a 'dictionary' for this language", "dictionary")
        return lexicon


class Speller:
    """Gives every word a pronunciation: a dictionary's, a guess from its letters, or those letters."""

    def __init__(self, dictionaries: Sequence[Lexicon], units: str, store: Store):
        self._dictionaries, self._units, self._store = dictionaries, units, store
        self._given = [give_lexicon(store, each) for each in dictionaries]
        examples = Job(LookUp(self._given, None), stage="lexicon", cost=1)
        learn = LearnLetters(examples)  # not kept: CMUdict's is as large as twelve minutes of audio
        self._letter_to_sound = Job(learn, stage="lexicon", label="letter-to-sound", cost=5, scratch=True)

    def lexicon_of(self, words: Collection[str]) -> Input:
        if self._units != "dictionary":
            vocabulary = self._store.give(Result({"vocabulary": np.array(sorted(words))}))
            return self.lexicon_for(vocabulary)
        found = lexicon_of(words, self._dictionaries)
        given = give_lexicon(self._store, dict.fromkeys(words, ()) | dict(found))
        return given if len(found) == len(words) else self._completed(given)

    def lexicon_for(self, language_model: Input) -> Input:
        if self._units != "dictionary":
            return Job(SpellOut(language_model, letters=self._units == "letters"), stage="lexicon", cost=0.1)
        return self._completed(Job(LookUp(self._given, language_model), stage="lexicon", cost=1))

    def notes(self, name: str) -> list[str]:
        if self._units == "letters":
            return [f"{name} has no dictionary, so it takes a word's letters for its phones."]
        return []

    def _completed(self, lexicon: Input) -> Job:
        return Job(CompleteLexicon(lexicon, self._letter_to_sound), stage="lexicon", cost=0.5)


def speller_for(
    corpus: CutSet, subset: Subset, dictionary: Path | None, units: str | None, store: Store
) -> Plan[Speller]:
    """`units` is dictionary, letters or phones. By default it is letters unless some dictionary suits."""
    if units in ("letters", "phones"):
        return Speller([], units, store)
    dictionaries = yield from Pronunciations([corpus], dictionary, store).sources(corpus, subset)
    if not dictionaries:
        known = sum(corpus.words[word] for word in lexicon_of(corpus.words, []))
        if known < LEAST_ENGLISH * sum(corpus.words.values()):
            if units:
                raise SettingError(
                    "CMUdict does not suit this corpus; give a 'dictionary' for it", "dictionary"
                )
            return Speller([], "letters", store)
    return Speller(dictionaries, "dictionary", store)

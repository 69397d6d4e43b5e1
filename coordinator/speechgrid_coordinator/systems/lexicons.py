"""The pronunciations that a study uses."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from speechgrid_coordinator.corpora.dictionary import lexicon_of, read_dictionary
from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Pronounce
from speechgrid_shared.lexicons import Lexicon, read_lexicon
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING, Subset

LEAST_KNOWN = 0.5  # share of the spoken words that must have a pronunciation


class Pronunciations:
    """The experiment's dictionary, then the corpora's own, then their phone timings, then CMUdict."""

    def __init__(self, corpora: Sequence[CutSet], dictionary: Path | None, store: Store):
        files = {Path(each.dictionary): each.encoding for each in corpora if each.dictionary}
        files = {dictionary: corpora[0].encoding} | files if dictionary else files
        self.dictionaries = [read_dictionary(file, encoding) for file, encoding in files.items()]
        self._corpora, self._store = corpora, store

    def of(self, words: Iterable[str], training: CutSet, subset: Subset = EVERYTHING) -> Plan[Lexicon]:
        """Only the phone timings of this subset of `training` are learnt from."""
        heard: Lexicon = {}
        if training.own_phones:
            job = Job(Pronounce(training.bundle, training.within(subset)), label=training.name)
            if (yield [job]):
                raise Unfinished("the corpus's phone timings could not be read")
            heard = read_lexicon(self._store, job)
        return lexicon_of(words, self.dictionaries, heard)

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

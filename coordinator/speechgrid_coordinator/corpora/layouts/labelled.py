"""Audio with a TextGrid, HTK labels or a transcript of the same name, or with CTM or master label files."""

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.labels.index import OF_MANY, OF_ONE, label_stems
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold, stem


def found(tree: Tree, settings: CorpusSettings) -> bool:
    if settings.alignments or tree.ending(*OF_MANY):
        return bool(tree.audio)
    names = {fold(name) for file in tree.ending(*OF_ONE) for name in label_stems(file)}
    return bool(names) and any(fold(stem(file)) in names for file in tree.audio)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """The labels are added later, as they are to every layout."""
    return (Entry(file, file) for file in tree.audio)

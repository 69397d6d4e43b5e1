"""Audio with a TextGrid, HTK labels or a transcript of the same name, or with CTM or master label files."""

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.labels.sources import OF_MANY, OF_ONE, label_stems
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold, stem


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(tree.audio) if settings.alignments else has_own_labels(tree)


def has_own_labels(tree: Tree) -> bool:
    if tree.ending(*OF_MANY):
        return bool(tree.audio)
    names = {fold(stem(file)) for file in tree.audio}
    return any(fold(name) in names for file in tree.ending(*OF_ONE) for name in label_stems(file))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """The labels are added later, as they are to every layout."""
    return (Entry(file, file) for file in tree.audio)

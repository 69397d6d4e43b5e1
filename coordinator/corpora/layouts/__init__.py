"""Every layout. A new one is a module with `found` and `read`, a line here, and its name in the settings."""

from typing import Protocol

from coordinator.corpora.entry import Entries
from coordinator.corpora.layouts import labelled, librispeech, pattern, timit
from coordinator.corpora.settings import CorpusSettings, LayoutName
from coordinator.corpora.tree import Tree
from shared.errors import InputError


class Layout(Protocol):
    def found(self, tree: Tree, settings: CorpusSettings) -> bool: ...
    def read(self, tree: Tree, settings: CorpusSettings) -> Entries: ...


# The first that is found is taken, so the more particular come first.
LAYOUTS: dict[LayoutName, Layout] = {
    "pattern": pattern,
    "timit": timit,
    "librispeech": librispeech,
    "labelled": labelled,
}


def recognise(tree: Tree, settings: CorpusSettings) -> LayoutName:
    for name, layout in LAYOUTS.items():
        if layout.found(tree, settings):
            return name
    raise InputError("holds no corpus", settings.path)

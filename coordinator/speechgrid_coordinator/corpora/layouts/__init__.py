"""Every layout. A new one is a module with `found` and `read`, a line here, and its name in the settings."""

from pathlib import Path
from typing import Protocol

from speechgrid_coordinator.corpora.entry import Entries
from speechgrid_coordinator.corpora.guessing import guess_pattern
from speechgrid_coordinator.corpora.labels.sources import OF_MANY, OF_ONE
from speechgrid_coordinator.corpora.layouts import (
    arctic,
    common_voice,
    json_manifest,
    kaldi,
    labelled,
    lhotse,
    librispeech,
    libritts,
    ljspeech,
    manifest,
    pattern,
    sphinx,
    timit,
    vctk,
    word_folders,
)
from speechgrid_coordinator.corpora.settings import CorpusSettings, LayoutName
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError


class Layout(Protocol):
    def found(self, tree: Tree, settings: CorpusSettings) -> bool: ...
    def read(self, tree: Tree, settings: CorpusSettings) -> Entries: ...


# The first that is found is taken, so the more particular come first.
LAYOUTS: dict[LayoutName, Layout] = {
    "pattern": pattern,
    "timit": timit,
    "kaldi": kaldi,
    "lhotse": lhotse,
    "common-voice": common_voice,
    "librispeech": librispeech,
    "libritts": libritts,
    "vctk": vctk,
    "ljspeech": ljspeech,
    "arctic": arctic,
    "sphinx": sphinx,
    "json-manifest": json_manifest,
    "manifest": manifest,
    "labelled": labelled,
    "word-folders": word_folders,
}


class NeedsPattern(InputError):
    """Only the files' names say what is spoken, and how they say it is for the user to confirm."""

    def __init__(self, pattern: str, corpus: Path):
        super().__init__(f'has no labels, but its file names seem to; set pattern: "{pattern}"', corpus)
        self.pattern = pattern


def recognise(tree: Tree, settings: CorpusSettings) -> LayoutName:
    for name, layout in LAYOUTS.items():
        if layout.found(tree, settings):
            return name
    if guess := guess_pattern(tree):
        raise NeedsPattern(guess, settings.path)
    raise InputError(_why_no_layout(tree), settings.path)


def _why_no_layout(tree: Tree) -> str:
    labels = [file for file in tree.ending(*OF_ONE, *OF_MANY, ".wrd") if file.suffix.lower() != ".txt"]
    if not tree.audio:
        if labels:
            return "has labels but no audio; give the audio's folder as the path, and this as its alignments"
        return "holds no audio, and no manifest that names any"
    sound = tree.audio[0].name
    if labels:
        return f"has audio such as {sound} and labels such as {labels[0].name}, but no two share a name"
    if tables := tree.ending(".csv", ".tsv"):
        return f"has audio, but {tables[0].name} has no header that names an audio and a text column"
    return (
        f"has audio such as {sound}, but no transcripts, labels or manifest; set alignments to their folder, "
        'or a pattern such as "{word}_{speaker}_{take}.wav" if the names hold the words'
    )

"""VCTK: txt/p225/p225_001.txt holds the words of wav48*/p225/p225_001*, which two microphones may record."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, fold, stem

MICROPHONE = re.compile(r"_mic[12]$")


def _transcripts(tree: Tree) -> dict[str, Path]:
    return {fold(stem(file)): file for file in tree.ending(".txt") if file.parts[-3:-2] == ("txt",)}


def found(tree: Tree, settings: CorpusSettings) -> bool:
    if not (transcripts := _transcripts(tree)):
        return False
    named = (fold(stem(file)) for file in tree.audio)
    if tree.named("speaker-info.txt"):
        return any(MICROPHONE.sub("", name) in transcripts for name in named)
    return any(name not in transcripts and MICROPHONE.sub("", name) in transcripts for name in named)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """The second microphone has the same speech again, so it only stands in for the first."""
    transcripts, speakers = _transcripts(tree), _speakers(tree, settings.encoding)
    recordings: dict[str, Path] = {}
    for file in tree.audio:
        recordings.setdefault(MICROPHONE.sub("", stem(file)), file)
    for name, file in recordings.items():
        speaker = name.partition("_")[0]
        fields = speakers.get(speaker.removeprefix("p"), {})
        yield Entry(
            file, file, id=name, speaker=speaker, transcript=transcripts.get(fold(name)), fields=fields
        )


def _speakers(tree: Tree, encoding: str) -> dict[str, dict[str, str]]:
    """Release 0.80 writes p225 as 225."""
    files = tree.named("speaker-info.txt")[:1]
    rows = (
        line.partition("(")[0].split(maxsplit=4) for file in files for _, line in read_lines(file, encoding)
    )
    return {
        name.removeprefix("p"): dict(
            zip(("age", "sex", "accent", "region"), map(str.strip, cells), strict=False)
        )
        for name, *cells in filter(None, rows)
    }

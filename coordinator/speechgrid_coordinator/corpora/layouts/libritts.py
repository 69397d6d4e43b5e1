"""LibriTTS: speaker/chapter/ folders with a .normalized.txt for each recording, and one .trans.tsv."""

from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.layouts.librispeech import readers
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, stem

NORMALISED = ".normalized.txt"  # with numbers and abbreviations as they were spoken


def _transcripts(tree: Tree) -> dict[str, Path]:
    return {
        file.name.removesuffix(NORMALISED): file
        for file in tree.ending(".txt")
        if file.name.endswith(NORMALISED)
    }


def _tables(tree: Tree) -> list[Path]:
    return [file for file in tree.ending(".tsv") if file.name.endswith(".trans.tsv")]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool((_transcripts(tree) or _tables(tree)) and tree.audio)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    """The tables also list sentences whose audio was never released, so they only fill gaps."""
    transcripts, speakers = _transcripts(tree), readers(tree, settings.encoding)
    gaps = {file.parent for file in tree.audio if stem(file) not in transcripts}
    rows = {
        line.partition("\t")[0]: (table, number, line.partition("\t")[2].rpartition("\t")[2])
        for table in _tables(tree)
        if table.parent in gaps
        for number, line in read_lines(table, settings.encoding)
    }
    for file in tree.audio:
        name = stem(file)
        speaker, chapter, *_ = [*name.split("_"), ""]
        fields = {"chapter": chapter, **speakers.get(speaker, {})}
        entry = Entry(file, file, speaker=speaker, transcript=transcripts.get(name), fields=fields)
        if name in rows and not entry.transcript:
            table, number, text = rows[name]
            entry = transcribed(entry._replace(source=table, line=number), text)
        yield entry

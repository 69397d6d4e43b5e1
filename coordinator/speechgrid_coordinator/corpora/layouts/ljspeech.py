"""LJSpeech: wavs/ beside metadata.csv, whose rows are `id|text|normalised text`, under no header."""

from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.layouts.manifest import COLUMNS
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tables import headings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import normalise_word

Rows = list[tuple[int, list[str]]]


def _rows(file: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Quotation marks are the text's own, and may be unclosed, so this is no CSV."""
    for number, line in dropwhile(
        lambda row: "|" not in row[1] or row[1] == "sep=|", read_lines(file, encoding)
    ):
        name, *texts = map(str.strip, line.rstrip("| ").split("|"))
        if name or texts:
            yield number, [name.strip('"'), *texts]


def _tables(tree: Tree, encoding: str) -> list[Path]:
    def has_no_header(file: Path) -> bool:
        named = headings(file, COLUMNS, ["audio"], encoding)
        return not {"text", "speaker"} & set(named) and any(_rows(file, encoding))

    return list(filter(has_no_header, tree.named("metadata.csv")))


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_tables(tree, settings.encoding))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    for file in _tables(tree, settings.encoding):
        rows = list(_rows(file, settings.encoding))
        _check_columns(rows, file)
        for number, (name, *texts) in rows:
            if not name or not 1 <= len(texts) <= 2:
                yield InputError("expected id|text, or id|text|normalised text", file, number)
                continue
            audio = tree.locate(name if "/" in name else f"wavs/{name}", file)
            yield transcribed(Entry(audio, file, number), texts[-1])


def _check_columns(rows: Rows, file: Path) -> None:
    """Other corpora write id|speaker|text or id|text|speaker, and nothing tells which."""
    pairs = [
        [set(map(normalise_word, cell.split())) for cell in cells[1:]] for _, cells in rows if len(cells) == 3
    ]
    if 2 * sum(written.isdisjoint(spoken) for written, spoken in pairs if spoken) > len(rows):
        problem = "has a third column that is not the second one normalised"
        raise InputError(f"{problem}; name the columns in a first row, such as audio|speaker|text", file)

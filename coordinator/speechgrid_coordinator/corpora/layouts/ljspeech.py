"""LJSpeech: wavs/ beside metadata.csv, whose rows are `id|text|normalised text`, under no header."""

from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tables import AUDIO_HEADINGS, headings
from speechgrid_coordinator.corpora.text import normalise_word
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

Rows = list[tuple[int, list[str]]]


def _rows(file: Path, encoding: str) -> Rows:
    return [
        (number, [cell.strip() for cell in line.split("|")]) for number, line in read_lines(file, encoding)
    ]


def _tables(tree: Tree, encoding: str) -> list[Path]:
    def has_no_header(file: Path) -> bool:
        _, first = next(read_lines(file, encoding), (0, ""))
        named = headings(file, {"audio": AUDIO_HEADINGS}, ["audio"], encoding)
        return "|" in first and not set(named) & {
            "text",
            "transcript",
            "transcription",
            "sentence",
            "speaker",
        }

    return list(filter(has_no_header, tree.named("metadata.csv")))


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_tables(tree, settings.encoding))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    for file in _tables(tree, settings.encoding):
        rows = _rows(file, settings.encoding)
        _check_columns(rows, file)
        for number, (name, *texts) in rows:
            if not 1 <= len(texts) <= 2:
                yield InputError("expected id|text, or id|text|normalised text", file, number)
                continue
            audio = tree.locate(name if "/" in name else f"wavs/{name}", file)
            yield transcribed(Entry(audio, file, number), texts[-1] or texts[0])


def _check_columns(rows: Rows, file: Path) -> None:
    """Other corpora write id|speaker|text or id|text|speaker, and nothing tells which."""
    pairs = [
        [set(map(normalise_word, cell.split())) for cell in cells[1:]] for _, cells in rows if len(cells) == 3
    ]
    if 2 * sum(written.isdisjoint(spoken) for written, spoken in pairs if spoken) > len(rows):
        problem = "has a third column that is not the second one normalised"
        raise InputError(f"{problem}; name the columns in a first row, such as audio|speaker|text", file)

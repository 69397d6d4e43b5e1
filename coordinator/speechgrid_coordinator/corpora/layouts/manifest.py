"""A CSV or TSV file with a row for each utterance. Columns that are not ours become fields."""

from collections.abc import Collection
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import parse_time
from speechgrid_coordinator.corpora.layouts import labelled
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import PARTS, SPEAKER_HEADINGS
from speechgrid_coordinator.corpora.tables import AUDIO_HEADINGS, TIME_COLUMNS, Row, headings, read_table
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import normalise_word

COLUMNS = {
    "audio": (*AUDIO_HEADINGS, "recording"),
    "text": ("transcript", "transcription", "sentence", "words", "normalized_text", "wrd", "word", "label"),
    "speaker": SPEAKER_HEADINGS,
    "id": ("utterance_id", "utt_id"),
    "channel": (),
    "duration": ("dur",),
    "offset": (),
    **TIME_COLUMNS,
}
MOST_EXAMINED = 50  # a corpus with more tables than this has one for each recording


def _manifests(tree: Tree, settings: CorpusSettings) -> list[Path]:
    if tree.chosen:
        suffix = tree.chosen.suffix.lower()
        return [tree.chosen] if suffix in (".csv", ".tsv") or (suffix == ".txt" and not tree.audio) else []
    tables = sorted(tree.ending(".csv", ".tsv"), key=lambda file: len(file.parts))[:MOST_EXAMINED]
    if not tables:
        return []
    # Beside label files, a table that names no speakers is more likely a list of test words.
    telling = {"speaker"} if not settings.layout and labelled.has_own_labels(tree) else {"speaker", "text"}
    found = [
        file for file in tables if telling.intersection(headings(file, COLUMNS, ["audio"], settings.encoding))
    ]
    return [file for file in found if len(file.parts) == len(found[0].parts)]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_manifests(tree, settings))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    files = _manifests(tree, settings)
    for file in files:
        columns = set(headings(file, COLUMNS, ["audio"], settings.encoding))
        if "start" in columns and not columns & {"end", "duration", "offset"}:
            raise InputError("has a start column, but no end or duration", file)
        for row in read_table(file, COLUMNS, ["audio"], settings.encoding):
            if isinstance(row, Row):
                yield entry_of(part_of(file, files) | row.cells, columns, file, row.line, tree)
            else:
                yield row


def part_of(file: Path, manifests: Collection[Path]) -> dict[str, str]:
    """One of several manifests is named after its part, or lies in that part's folder."""
    if file.parent.name.lower() in PARTS and file.stem.lower() in ("metadata", "manifest"):
        return {"part": file.parent.name.lower()}
    return {"part": file.name.partition(".")[0].lower()} if len(manifests) > 1 else {}


def entry_of(
    cells: dict[str, str], columns: Collection[str], file: Path, line: int | None, tree: Tree
) -> Entry | InputError:
    if missing := [name for name in ("audio", "speaker") if name in {"audio", *columns} - cells.keys()]:
        return InputError(f"has no {missing[0]}", file, line)
    if "start" in columns and "end" in cells and "start" not in cells:
        return InputError("has an end but no start", file, line)
    try:
        return _entry(cells, file, line, tree)
    except InputError as error:
        return error


def _entry(cells: dict[str, str], file: Path, line: int | None, tree: Tree) -> Entry:
    if "offset" in cells:  # after an onset it is the end, and before a duration the start
        cells = {"end" if "start" in cells else "start": cells["offset"], **cells}
    start, end, duration, channel = (
        parse_time(cells[name], file, line) if name in cells else None
        for name in ("start", "end", "duration", "channel")
    )
    if end is None and start is not None and duration is not None:
        end = round(start + duration, 6)
    entry = Entry(
        tree.locate(cells["audio"], file),
        file,
        line,
        id=cells.get("id", ""),
        speaker=cells.get("speaker", ""),
        start=start or 0.0,
        end=end,
        channel=None if channel is None else int(channel),
        fields={name: cell for name, cell in cells.items() if name not in COLUMNS},
    )
    if "text" not in cells:
        return entry
    if len(cells["text"].split()) == 1 and normalise_word(cells["text"]):
        return entry._replace(
            words=(cells["text"],), text=cells["text"]
        )  # a label such as x-ray stays one word
    return transcribed(entry, cells["text"])

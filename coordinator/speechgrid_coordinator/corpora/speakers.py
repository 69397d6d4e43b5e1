"""Who speaks, where the layout does not say, and what a table of speakers adds."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.tables import headings, read_rows
from speechgrid_coordinator.corpora.tree import Tree, fold
from speechgrid_shared.errors import InputError, suggestion
from speechgrid_shared.text import normalise_word

Folder = tuple[str, ...]

UNKNOWN = "unknown"
MOST_COMPARED = 100  # speakers that are searched for the one that a row meant
SEXES = {
    **dict.fromkeys(("female", "female_feminine", "woman", "w", "k", "kobieta"), "f"),
    **dict.fromkeys(("male", "male_masculine", "man", "mężczyzna"), "m"),
}
SPEAKER_HEADINGS = ("speaker_id", "speakerid", "spk", "spk_id", "spkid", "client_id", "talker", "participant")
PARTS = frozenset(("train", "training", "dev", "valid", "validation", "test", "testing", "eval"))
CONTAINER = re.compile(
    r"(wave?|flac|mp3|ogg|sph|audio|sound|clip|recording|file|data|speech|corpus)s?[\d_k]*|dr[1-8]"
)


class Row(NamedTuple):
    speaker: str
    cells: dict[str, str]
    file: Path
    line: int


def standard_sex(value: str) -> str:
    value = fold(value.strip())
    return SEXES.get(value, value)


def _standard_fields(fields: Mapping[str, str]) -> dict[str, str]:
    named = {"sex" if name == "gender" else name: value for name, value in fields.items() if value}
    return named | {"sex": standard_sex(named["sex"])} if "sex" in named else named


def with_speakers(entries: list[Entry], tree: Tree) -> list[Entry]:
    """Where the layout names no speaker, the first folder that could be one is taken for it."""
    implied = _implied_by_folders(
        {entry.audio.parts[:-1] for entry in entries if not entry.speaker}, tree.root
    )

    def placed(entry: Entry) -> Entry:
        names, fields = implied[entry.audio.parts[:-1]]
        word = normalise_word(entry.words[0]) if entry.words and len(entry.words) == 1 else None
        speaker = next((name for name in names if normalise_word(name) != word), UNKNOWN)
        return entry._replace(speaker=speaker, fields={**fields, **entry.fields})

    return [entry if entry.speaker else placed(entry) for entry in entries]


def with_speaker_fields(entries: Iterable[Entry], table: Mapping[str, Row]) -> list[Entry]:
    def fields(entry: Entry) -> dict[str, str]:
        row = table.get(table_key(entry.speaker))
        return _standard_fields({**entry.fields, **(row.cells if row else {})})

    return [entry._replace(fields=fields(entry)) for entry in entries]


def spellings(speakers: Iterable[str]) -> dict[str, str]:
    """The first spelling of each name. `Anna` and `anna` are one speaker, or she could be in two folds."""
    first: dict[str, str] = {}
    return {
        name: first.setdefault(fold(name), unicodedata.normalize("NFC", name))
        for name in dict.fromkeys(speakers)
    }


def spelt_alike(entries: list[Entry], known: Iterable[str] = ()) -> list[Entry]:
    spelt = spellings([*known, *(entry.speaker for entry in entries)])
    return [
        each if spelt[each.speaker] == each.speaker else each._replace(speaker=spelt[each.speaker])
        for each in entries
    ]


def _implied_by_folders(folders: set[Folder], root: Path) -> dict[Folder, tuple[list[str], dict[str, str]]]:
    """Names that tell recordings apart come first. Those of formats, parts and sexes are no speakers."""
    shared = len(os.path.commonprefix(list(folders)))  # noqa: RUF071 (of tuples of names, not of text)
    inside = len(root.parts)
    implied = {}
    for folder in folders:
        fields, names = {}, []
        for name in (*folder[shared:], *reversed(folder[inside - 1 : shared])):
            if name.lower() in PARTS:
                fields["part"] = name.lower()
            elif name.lower() in ("female", "male"):
                fields["sex"] = name
            elif not CONTAINER.fullmatch(name.lower()):
                names.append(name)
        implied[folder] = names, fields
    return implied


def table_key(speaker: str) -> str:
    return fold(speaker).lstrip("0")  # spreadsheets drop the zeros before a number


def speaker_tables(tree: Tree, encoding: str) -> list[Path]:
    """LibriTTS's table, whose header lacks a tab, is read with its layout."""
    files = tree.folder.named("speakers.csv", "speakers.tsv")
    return [file for file in files if not headings(file, {}, ["reader", "gender"], encoding)]


def read_speakers(tables: Iterable[Path], encoding: str) -> dict[str, Row]:
    """By `table_key`. The first table that lists a speaker is believed."""
    columns = {"speaker": (*SPEAKER_HEADINGS, "id", "name"), "sex": ("gender",)}
    rows: dict[str, Row] = {}
    for file in tables:
        for line, cells in read_rows(file, columns, ["speaker"], encoding):
            row = Row(cells.pop("speaker"), cells, file, line)
            first = rows.setdefault(table_key(row.speaker), row)
            if first.file == file and first.cells != cells:
                raise InputError(
                    f"'{row.speaker}' is listed twice, and differs from line {first.line}", file, line
                )
    return rows


def unmatched_rows(table: Mapping[str, Row], speakers: Iterable[str]) -> Iterator[InputError]:
    keys = {table_key(speaker): speaker for speaker in speakers}
    rowless = [speaker for key, speaker in keys.items() if key not in table][:MOST_COMPARED]
    for key, row in table.items():
        if key not in keys:
            problem = f"'{row.speaker}' is no speaker of the corpus{suggestion(row.speaker, rowless)}"
            yield InputError(problem, row.file, row.line)

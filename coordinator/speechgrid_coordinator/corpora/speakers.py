"""Who speaks, where the layout does not say, and what a table of speakers adds."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.tables import read_rows
from speechgrid_coordinator.corpora.text import normalise_word
from speechgrid_coordinator.corpora.tree import Tree, fold

Folder = tuple[str, ...]

UNKNOWN = "unknown"
SEXES = {
    **dict.fromkeys(("female", "female_feminine", "woman", "w", "k", "kobieta"), "f"),
    **dict.fromkeys(("male", "male_masculine", "man", "mężczyzna"), "m"),
}
SPEAKER_HEADINGS = ("speaker_id", "speakerid", "spk", "spk_id", "spkid", "client_id", "talker", "participant")
PARTS = frozenset(("train", "training", "dev", "valid", "validation", "test", "testing", "eval"))
CONTAINER = re.compile(
    r"(wave?|flac|mp3|ogg|sph|audio|sound|clip|recording|file|data|speech|corpus)s?[\d_k]*|dr[1-8]"
)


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
        speaker = next((name for name in names if (normalise_word(name),) != entry.words), UNKNOWN)
        return entry._replace(speaker=speaker, fields={**fields, **entry.fields})

    return [entry if entry.speaker else placed(entry) for entry in entries]


def with_speaker_fields(entries: Iterable[Entry], tree: Tree) -> list[Entry]:
    """Adds the columns of speakers.csv. `Anna` and `anna` are one speaker, or she could be in two folds."""
    table = _speaker_table(tree)
    spellings: dict[str, str] = {}
    return [
        entry._replace(
            speaker=spellings.setdefault(fold(entry.speaker), unicodedata.normalize("NFC", entry.speaker)),
            fields=_standard_fields({**entry.fields, **table.get(_table_key(entry.speaker), {})}),
        )
        for entry in entries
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


def _table_key(speaker: str) -> str:
    return fold(speaker).lstrip("0")  # spreadsheets drop the zeros before a number


def _speaker_table(tree: Tree) -> dict[str, dict[str, str]]:
    columns = {"speaker": (*SPEAKER_HEADINGS, "id", "name"), "sex": ("gender",)}
    return {
        _table_key(cells.pop("speaker")): cells
        for file in reversed(tree.folder.named("speakers.csv", "speakers.tsv"))
        for _, cells in read_rows(file, columns, ["speaker"])
    }

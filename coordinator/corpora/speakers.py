"""Who speaks, where the layout does not say, and what a table of speakers adds."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from coordinator.corpora.entry import Entry
from coordinator.corpora.tables import read_rows
from coordinator.corpora.tree import Tree, fold

UNKNOWN = "unknown"
SEXES = {
    **dict.fromkeys(("female", "female_feminine", "woman", "w", "k", "kobieta"), "f"),
    **dict.fromkeys(("male", "male_masculine", "man", "mężczyzna"), "m"),
}
SPEAKER_HEADINGS = ("speaker_id", "speakerid", "spk", "spk_id", "spkid", "client_id", "talker", "participant")
PARTS = frozenset(("train", "training", "dev", "valid", "validation", "test", "testing", "eval"))
CONTAINER = re.compile(
    r"(wave?|flac|mp3|ogg|sph|audio|sound|clip|recording|file|data|speech|corpus)s?[\d_k]*"
)


def standard_sex(value: str) -> str:
    value = fold(value.strip())
    return SEXES.get(value, value)


def standard_fields(fields: Mapping[str, str]) -> dict[str, str]:
    named = {"sex" if name == "gender" else name: value for name, value in fields.items() if value}
    return named | {"sex": standard_sex(named["sex"])} if "sex" in named else named


def with_speakers(entries: list[Entry], tree: Tree) -> list[Entry]:
    """Every entry with a speaker, and with the fields that its folders and speakers.csv give."""
    folders = {entry.audio.parts[:-1] for entry in entries if not entry.speaker}
    implied = _implied_by_folders(folders, tree.root)
    table = _speaker_table(tree)
    known = []
    for entry in entries:
        speaker, fields = (entry.speaker, {}) if entry.speaker else implied[entry.audio.parts[:-1]]
        fields = standard_fields({**fields, **entry.fields, **table.get(_table_key(speaker), {})})
        known.append(entry._replace(speaker=unicodedata.normalize("NFC", speaker), fields=fields))
    return known


def _implied_by_folders(
    folders: Iterable[tuple[str, ...]], root: Path
) -> dict[tuple[str, ...], tuple[str, dict[str, str]]]:
    """The speaker is the first folder that tells recordings apart and names no format, part or sex."""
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
        implied[folder] = names[0] if names else UNKNOWN, fields
    return implied


def _table_key(speaker: str) -> str:
    return fold(speaker).lstrip("0")  # spreadsheets drop the zeros before a number


def _speaker_table(tree: Tree) -> dict[str, dict[str, str]]:
    columns = {"speaker": (*SPEAKER_HEADINGS, "id", "name"), "sex": ("gender",)}
    return {
        _table_key(cells.pop("speaker")): cells
        for file in reversed(tree.named("speakers.csv", "speakers.tsv"))
        for _, cells in read_rows(file, columns, ["speaker"])
    }

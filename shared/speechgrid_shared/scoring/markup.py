"""A transcript that allows more than one wording, as sclite's formats can: `{ um / uh / @ } (the) end`."""

from typing import TypeAlias

from msgspec import Struct


class Deletable(Struct, frozen=True, tag=True):
    """An optionally deletable word. It counts as correct when the other side leaves it out."""

    word: str


class Alternatives(Struct, frozen=True, tag=True):
    """Wordings of which the alignment takes the best. One may be empty."""

    choices: "tuple[Marked, ...]"


Marked: TypeAlias = tuple[str | Deletable | Alternatives, ...]
Text: TypeAlias = str | Marked

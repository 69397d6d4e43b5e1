"""A corpus in parts that can be read apart, in any order and in any process."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.annotate import Habits
from speechgrid_shared.errors import InputError

T = TypeVar("T")

# A part is full with any one of these.
MOST_FILES = 300
MOST_ENTRIES = 3000
MOST_BYTES = 500_000_000


class Common(msgspec.Struct, frozen=True):
    """What the listing settled for all parts."""

    settings: dict[str, Any]
    speaker_tables: list[str]
    rate: int
    habits: Habits


class Part(msgspec.Struct, frozen=True):
    common: Common
    speakers: list[str]  # as listed; a TextGrid's tiers may name others
    size: int  # entries
    files: list[str]  # all that reading it opens
    content: bytes  # its entries and their `Labels`, packed
    taken: dict[
        str, list[str]
    ]  # by audio file: other files' ids, such as talk-0001, that its pieces might take


def packed(value: object) -> bytes:
    """Raises UnicodeEncodeError for a name that the file system holds in another encoding."""
    return _ENCODER.encode(value)


def unpacked(content: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_restored)


def storable(text: object) -> str:
    return str(text).encode(errors="backslashreplace").decode()


def _plain(value: object) -> object:
    if isinstance(value, InputError):
        return storable(value.message), value.file and storable(value.file), value.line
    return str(value)


def _restored(kind: type, value: Any) -> object:
    return InputError(*value) if kind is InputError else kind(value)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_plain)


def by_file(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The entries of each audio file, in an order that has nothing to do with the files' names or words."""
    files = defaultdict(list)
    for entry in entries:
        files[entry.audio].append(entry)
    return sorted(files.values(), key=lambda own: zlib.crc32(own[0].id.encode(errors="replace")))


def share_of_part(own: Sequence[Entry]) -> float:
    """How much of a part the entries of one file fill."""
    size = 0
    with suppress(OSError):
        size = own[0].audio.stat().st_size
    return max(1 / MOST_FILES, len(own) / MOST_ENTRIES, size / MOST_BYTES)


def dealt(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Small speakers share a part, and a large one fills several, about equally."""
    speakers = defaultdict(list)
    for entry in entries:
        speakers[entry.speaker].append(entry)
    shared: list[Entry] = []
    filled = 0.0
    for speaker in sorted(speakers):
        files = by_file(speakers[speaker])
        shares = list(map(share_of_part, files))
        total = round(sum(shares), 9)
        if shared and filled + total > 1:
            yield shared
            shared, filled = [], 0.0
        if total > 1:
            yield from _divided(files, shares, math.ceil(total))
        else:
            shared += (entry for own in files for entry in own)
            filled += total
    if shared:
        yield shared


def _divided(files: list[list[Entry]], shares: list[float], count: int) -> Iterator[list[Entry]]:
    parts: dict[int, list[Entry]] = defaultdict(list)
    each, filled = sum(shares) / count, 0.0
    for own, share in zip(files, shares, strict=True):
        parts[int((filled + share / 2) / each)] += own
        filled += share
    yield from parts.values()

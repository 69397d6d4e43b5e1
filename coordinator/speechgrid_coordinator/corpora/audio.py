"""Probes and digests of audio files, remembered between runs for as long as a file is untouched."""

import os
import socket
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile, digest, file_digest, stamp_of
from speechgrid_shared.remembering import remembered

MAX_BYTES = 4_000_000_000
VERSION = 3  # raise it when a probe of the same file would give another answer

Stretches = Sequence[tuple[int | None, float, float]]  # channel, start and end


class Header(NamedTuple):
    """A `speechgrid_shared.audio.Probe`, without the tenth of a second that it takes to import."""

    rate: int
    channels: int
    seconds: float
    sound: str
    silent: Sequence[int]


def read_headers(
    files: Iterable[Path], corpus: Path, stretches: Mapping[Path, Stretches] = {}
) -> dict[Path, Header | InputError]:
    """Each file's `stretches` are also searched for sound."""
    found = remembered(_probe, {file: (stretches.get(file, []),) for file in files}, _database(corpus))
    return {file: each if isinstance(each, InputError) else Header(*each) for file, each in found.items()}


def read_rates(files: Iterable[Path], corpus: Path) -> dict[Path, int | InputError]:
    return remembered(_rate, dict.fromkeys(files, ()), _database(corpus))


def read_digests(files: Iterable[Path], corpus: Path) -> dict[Path, AudioFile | InputError]:
    found = remembered(_digest, dict.fromkeys(files, ()), _database(corpus))
    return {file: each if isinstance(each, InputError) else AudioFile(*each) for file, each in found.items()}


def _probe(file: Path, stretches: Stretches) -> tuple[Any, ...]:
    from speechgrid_shared.audio import probe

    with _opened(file) as stream:
        try:
            return probe(stream, stretches)
        except InputError as error:
            raise InputError(error.message, file) from None


def _rate(file: Path) -> int:
    from speechgrid_shared.audio import sample_rate

    with _opened(file) as stream:
        return sample_rate(stream)


def _digest(file: Path) -> AudioFile:
    stamp = stamp_of(file)
    return AudioFile(file_digest(file), str(file), stamp)


def _opened(file: Path) -> IO[bytes]:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is not a file", file)
    if status.st_size > MAX_BYTES:
        raise InputError(f"is larger than {MAX_BYTES // 10**9} GB, the limit for a recording", file)
    return file.open("rb")


def _database(corpus: Path) -> str:
    """One for each machine, since workers may share a home, and SQLite is not safe across a network."""
    return f"audio-{VERSION}-{digest(os.fsencode(f'{socket.gethostname()}:{corpus}'))[:16]}"

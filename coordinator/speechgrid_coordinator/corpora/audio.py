"""Probes and digests of audio files, remembered between runs for as long as a file is untouched."""

import hashlib
import json
import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile, file_digest, stamp_of

MAX_BYTES = 4_000_000_000
SETTLED_SECONDS = 3  # a file changed more lately could change again within one tick of its clock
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
    found = _remembered(_probe, {file: (stretches.get(file, []),) for file in files}, corpus)
    return {file: each if isinstance(each, InputError) else Header(*each) for file, each in found.items()}


def read_rates(files: Iterable[Path], corpus: Path) -> dict[Path, int | InputError]:
    return _remembered(_rate, dict.fromkeys(files, ()), corpus)


def read_digests(files: Iterable[Path], corpus: Path) -> dict[Path, AudioFile | InputError]:
    found = _remembered(_digest, dict.fromkeys(files, ()), corpus)
    return {file: each if isinstance(each, InputError) else AudioFile(*each) for file, each in found.items()}


def _probe(file: Path, stretches: Stretches) -> tuple[Any, ...]:
    from speechgrid_shared.audio import probe

    try:
        with file.open("rb") as stream:
            return probe(stream, stretches)
    except InputError as error:
        raise InputError(error.message, file) from None


def _rate(file: Path) -> int:
    from speechgrid_shared.audio import sample_rate

    with file.open("rb") as stream:
        return sample_rate(stream)


def _digest(file: Path) -> AudioFile:
    stamp = stamp_of(file)
    return AudioFile(file_digest(file), str(file), stamp)


def _remembered(
    read: Callable[..., Any], arguments: Mapping[Path, tuple[Any, ...]], corpus: Path
) -> dict[Path, Any]:
    questions = {file: ascii((read.__name__, str(file), *more)) for file, more in arguments.items()}
    known, learnt = {}, []
    with _memory(corpus) as memory:
        for file, question in questions.items():
            known[file] = memory.execute(
                "SELECT stamp, answer FROM known WHERE question = ?", [question]
            ).fetchone()
    found: dict[Path, Any] = {}
    for file, question in questions.items():
        try:
            status = _checked_status(file)
            # No program can set ctime, so a copy that restores the size and mtime is still noticed.
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            stamped, answer = known.get(file) or (None, "")
            settled = time.time() - status.st_ctime > SETTLED_SECONDS
            found[file] = json.loads(answer) if stamped == stamp else read(file, *arguments[file])
            if stamped != stamp and settled:
                learnt.append((question, stamp, json.dumps(found[file])))
        except InputError as error:
            found[file] = error
        except FileNotFoundError:
            found[file] = InputError("does not exist", file)
        except OSError as error:
            found[file] = InputError(f"cannot be read: {error.strerror}", file)
    if learnt:
        with _memory(corpus) as memory, memory:
            memory.executemany("REPLACE INTO known VALUES (?, ?, ?)", learnt)
    return found


def _checked_status(file: Path) -> os.stat_result:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is not a file", file)
    if status.st_size > MAX_BYTES:
        raise InputError(f"is larger than {MAX_BYTES // 10**9} GB, the limit for a recording", file)
    return status


@contextmanager
def _memory(corpus: Path) -> Iterator[sqlite3.Connection]:
    """Shared by the processes that read a corpus. If it is damaged or read-only, that costs only time."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    name = hashlib.sha256(os.fsencode(corpus)).hexdigest()[:16]
    file = home / "speechgrid" / f"audio-{VERSION}-{name}.sqlite"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        memory = _connected(file)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            with suppress(OSError):
                file.unlink()
        memory = _connected(":memory:")
    with closing(memory), suppress(sqlite3.Error):
        yield memory


def _connected(file: Path | str) -> sqlite3.Connection:
    memory = sqlite3.connect(file, timeout=1)
    memory.execute("PRAGMA synchronous = OFF")
    memory.execute("CREATE TABLE IF NOT EXISTS known (question TEXT PRIMARY KEY, stamp TEXT, answer TEXT)")
    return memory

"""What was learnt by reading a user's file, kept between runs for as long as the file is untouched."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from speechgrid_shared.errors import InputError

SETTLED_SECONDS = 3  # a file changed more lately could change again within one tick of its clock


def settled_stamp(file: str | Path) -> str | None:
    """It changes whenever the file does. None if the file could yet change unnoticed."""
    status = os.stat(file)  # noqa: PTH116 (a Path for each file of a corpus costs more than this call)
    if time.time() - status.st_ctime <= SETTLED_SECONDS:
        return None
    # No program can set ctime, so a copy that restores the size and mtime is still noticed.
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def remembered(
    read: Callable[..., Any], arguments: Mapping[Path, tuple[Any, ...]], database: str
) -> dict[Path, Any]:
    """For each file, `read(file, *its arguments)`, which must be plain JSON, or else an InputError."""
    questions = {file: ascii((read.__name__, str(file), *more)) for file, more in arguments.items()}
    known, learnt = {}, []
    with _memory(database) as memory:
        for file, question in questions.items():
            query = "SELECT stamp, answer FROM known WHERE question = ?"
            known[file] = memory.execute(query, [question]).fetchone()
    found: dict[Path, Any] = {}
    for file, question in questions.items():
        try:
            stamp, (stamped, answer) = settled_stamp(file), known.get(file) or ("", "")
            found[file] = json.loads(answer) if stamped == stamp else read(file, *arguments[file])
            if stamp and stamped != stamp:
                learnt.append((question, stamp, json.dumps(found[file])))
        except InputError as error:
            found[file] = error
        except FileNotFoundError:
            found[file] = InputError("does not exist", file)
        except OSError as error:
            found[file] = InputError(f"cannot be read: {error.strerror}", file)
    if learnt:
        with _memory(database) as memory, memory:
            memory.executemany("REPLACE INTO known VALUES (?, ?, ?)", learnt)
    return found


@contextmanager
def _memory(database: str) -> Iterator[sqlite3.Connection]:
    """Processes share it. If it is damaged or read-only, that costs only time."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    file = home / "speechgrid" / f"{database}.sqlite"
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

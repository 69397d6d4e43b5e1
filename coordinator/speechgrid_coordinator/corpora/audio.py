"""Headers and digests of audio files, remembered between runs for as long as a file is untouched."""

import hashlib
import json
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from speechgrid_shared.errors import InputError

MAX_HOURS = 3
MAX_BYTES = 4_000_000_000
RATES = range(2000, 384_001)
UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
SETTLED_SECONDS = 3  # a file changed more lately could change again within one tick of its clock


class Header(NamedTuple):
    rate: int
    channels: int
    seconds: float


def read_headers(files: Iterable[Path], corpus: Path) -> dict[Path, Header | InputError]:
    found = _remembered(_header, files, _cache_file("headers", corpus))
    return {file: each if isinstance(each, InputError) else Header(*each) for file, each in found.items()}


def read_digests(files: Iterable[Path], corpus: Path) -> dict[Path, str | InputError]:
    return _remembered(_digest, files, _cache_file("digests", corpus))


def _header(file: Path) -> Header:
    import soundfile  # with NumPy, a tenth of a second that a remembered corpus never needs

    try:
        with soundfile.SoundFile(os.fsencode(file)) as sound:
            frames, rate, channels = sound.frames, sound.samplerate, sound.channels
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a .raw file, which has no header
        raise InputError(_why_unreadable(file), file) from None
    if frames in (0, UNKNOWN_LENGTH):
        raise InputError("holds no sound, or was cut short", file)
    if rate not in RATES:
        raise InputError(f"has a rate of {rate} Hz, outside {RATES[0]} to {RATES[-1]}", file)
    if frames / rate > MAX_HOURS * 3600:
        raise InputError(
            f"lasts {frames / rate / 3600:.1f} hours; the limit is {MAX_HOURS}, so cut it up", file
        )
    return Header(rate, channels, frames / rate)


def _why_unreadable(file: Path) -> str:
    with file.open("rb") as stream:
        head = stream.read(1024)
    if not head:
        return "is empty"
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        return "is SPHERE compressed with shorten; convert it with sph2pipe"
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the audio; run git lfs pull"
    return "is damaged, or in a format that cannot be read; WAV, FLAC, Ogg, MP3, AIFF and SPHERE can"


def _digest(file: Path) -> str:
    with file.open("rb", buffering=0) as stream:
        digest = hashlib.sha256()
        while block := stream.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()[:32]


def _cache_file(topic: str, corpus: Path) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "speechgrid" / f"{topic}-1-{hashlib.sha256(os.fsencode(corpus)).hexdigest()[:16]}.json"


def _remembered(read: Callable[[Path], Any], files: Iterable[Path], cache: Path) -> dict[Path, Any]:
    try:
        known = json.loads(cache.read_bytes())
    except (OSError, ValueError):
        known = {}
    found: dict[Path, Any] = {}
    learnt = {}
    for file in dict.fromkeys(files):
        try:
            status = _checked_status(file)
            # No program can set ctime, so a copy that restores the size and mtime is still noticed.
            stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            stamped, found[file] = known.get(str(file), (None, None))
            if stamped != stamp:
                settled = time.time() - status.st_ctime > SETTLED_SECONDS
                found[file] = read(file)
                if settled:
                    learnt[str(file)] = stamp, found[file]
        except InputError as error:
            found[file] = error
        except FileNotFoundError:
            found[file] = InputError("does not exist", file)
        except OSError as error:
            found[file] = InputError(f"cannot be read: {error.strerror}", file)
    if learnt:
        _save(known | learnt, cache)
    return found


def _checked_status(file: Path) -> os.stat_result:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("is not a file", file)
    if status.st_size > MAX_BYTES:
        raise InputError(f"is larger than {MAX_BYTES // 10**9} GB, the limit for a recording", file)
    return status


def _save(known: dict[str, Any], cache: Path) -> None:
    with suppress(OSError):  # a read-only home costs only time
        cache.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=cache.parent, delete=False) as draft:
            draft.write(json.dumps(known))
        Path(draft.name).replace(cache)

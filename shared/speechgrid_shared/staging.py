"""A job's audio: read in place where that is possible, and otherwise from a copy in the store.

A copy lies in pieces with checksums, so that a stretch of a long recording is fetched and checked alone.
"""

import io
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from zlib import crc32

from speechgrid_shared.errors import InputError
from speechgrid_shared.files import Files
from speechgrid_shared.jobs import AudioFile, file_digest, stamp_of

PIECE = 4 << 20  # bytes
HEADER = struct.Struct("<QI")  # the size of the whole file, and the checksum of this piece


class AudioUnavailable(InputError):
    """This machine does not have the audio that a job's key names."""


def open_in_place(audio: AudioFile) -> IO[bytes]:
    """The very bytes that were digested."""
    try:
        stamp = stamp_of(audio.path)
        if stamp == audio.stamp or _digest_at(audio.path, stamp) == audio.digest:
            return Path(audio.path).open("rb")
    except OSError as error:
        raise AudioUnavailable(f"cannot be read: {error.strerror}", audio.path) from None
    raise AudioUnavailable("has changed since the run was submitted", audio.path)


def open_anywhere(files: Files, audio: AudioFile) -> IO[bytes]:
    try:
        return open_in_place(audio)
    except AudioUnavailable as error:
        if files.shared_disk:  # so nothing is staged
            raise
        try:
            return io.BufferedReader(_StagedCopy(files, audio))
        except AudioUnavailable as also:
            raise AudioUnavailable(f"{error.message}, and {also.message}", audio.path) from None


def stage(files: Files, audio: AudioFile) -> None:
    """The first piece is written last, so it vouches for the others."""
    with suppress(FileNotFoundError):
        files.size(_piece_name(audio, 0))
        return
    with open_in_place(audio) as file:
        size = file.seek(0, io.SEEK_END)
        for start in reversed(range(0, max(size, 1), PIECE)):
            file.seek(start)
            piece = file.read(PIECE)
            files.write(_piece_name(audio, start // PIECE), [HEADER.pack(size, crc32(piece)), piece])


class _StagedCopy(io.RawIOBase):
    """Decoders swallow the errors of a file that they read, so damage is raised again on closing."""

    def __init__(self, files: Files, audio: AudioFile):
        self._files, self._audio, self.name = files, audio, audio.path
        self._trouble: InputError | None = None
        self._position = self._number = 0
        self._size, self._piece = self._fetch(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._trouble or self._position >= self._size:
            return 0
        number, start = divmod(self._position, PIECE)
        if number != self._number:
            try:
                self._number, self._piece = number, self._fetch(number)[1]
            except InputError as error:
                self._trouble = error
                return 0
        part = self._piece[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def close(self) -> None:
        super().close()
        trouble, self._trouble = self._trouble, None
        if trouble:
            raise trouble

    def _fetch(self, number: int) -> tuple[int, memoryview]:
        with suppress(FileNotFoundError, struct.error):
            content = memoryview(self._files.read(_piece_name(self._audio, number)))
            size, checksum = HEADER.unpack_from(content)
            if crc32(content[HEADER.size :]) == checksum:
                return size, content[HEADER.size :]
        self._files.remove(_piece_name(self._audio, 0))  # so that it is staged again
        raise AudioUnavailable("its copy in the store is missing or damaged", self.name)


@lru_cache(maxsize=1024)
def _digest_at(path: str, stamp: str) -> str:
    return file_digest(path)


def _piece_name(audio: AudioFile, number: int) -> str:
    return f"audio/{audio.digest[:2]}/{audio.digest}.{number}"

"""An audio file as samples that can be read at any place: by libsndfile, or else by FFmpeg through PyAV."""

import os
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import IO, TYPE_CHECKING

import numpy as np
import soundfile

if TYPE_CHECKING:
    import av

BLOCK = 1 << 22  # samples, over all channels, that are decoded at once
NEAR = 30  # seconds; in compressed audio, so short a gap is decoded and not sought across
PRE_ROLL = 1  # seconds that a lossy decoder needs to settle after a seek
UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's SF_COUNT_MAX
PIPED_SIZE = 0x7F00_0000  # a program that writes to a pipe cannot know the size, and claims 2 or 4 GB
LONGEST_PAGE = 65307  # bytes, in Ogg
MPEG = re.compile(rb"ID3|\xff[\xe0-\xff]")
SPHERE_COUNT = re.compile(rb"NIST_1A.*\nsample_count -i (\d+)", re.DOTALL)
# FFmpeg also reads playlists, which would have it open other files and addresses.
CONTAINERS = "mp3,aac,mov,matroska,asf,flac"
CUT_SHORT = "is shorter than its header says, so it was cut short"


class BadAudio(Exception):
    """What is wrong with a file, in words that follow its name."""


class UnknownFormat(BadAudio):
    pass


class Decoder(ABC):
    """Places count frames, which are one sample of each channel. Recent blocks are kept for another read."""

    rate: int
    channels: int
    floating: bool  # whether the file holds floating-point numbers, and so could hold NaN
    slow_to_seek = False

    def __init__(self, near: int):
        self._near = near
        self._held: deque[tuple[int, np.ndarray]] = deque()
        self._earliest = self._position = 0  # what lies between them can be read without decoding

    @property
    @abstractmethod
    def frames(self) -> int:
        """The true length."""

    @abstractmethod
    def check_whole(self) -> None:
        """Raises BadAudio if the file is shorter than it says."""

    @abstractmethod
    def _decode(self, frames: int) -> np.ndarray:
        """About so many more frames, or none at the end."""

    @abstractmethod
    def _seek(self, frame: int) -> int:
        """Go to that frame or before it, and say where."""

    def read(self, first: int, last: int) -> np.ndarray:
        """Frames by channels, from -1 to 1; fewer if the file ends."""
        if not self._earliest <= first <= self._position + self._near:
            self._held.clear()
            self._earliest, self._position = first, self._seek(first)
        while True:
            while self._held and self._held[0][0] + len(self._held[0][1]) <= first - self._near:
                start, block = self._held.popleft()
                self._earliest = max(self._earliest, start + len(block))
            if self._position >= last:
                break
            block = self._decode(min(last - self._position, BLOCK // self.channels))
            if not len(block):
                break
            self._held.append((self._position, block))
            self._position += len(block)
        cuts = [block[max(first - start, 0) : last - start] for start, block in self._held if start < last]
        return np.concatenate([np.empty((0, self.channels), np.float32), *cuts])

    def glance(self, first: int, last: int) -> np.ndarray:
        """As `read`, but where an exact seek is slow it may be a few milliseconds off."""
        return self.read(first, last)


class _Libsndfile(Decoder):
    def __init__(self, sound: soundfile.SoundFile, file: IO[bytes], head: bytes):
        self._sound, self._file, self._head = sound, file, head
        self.rate, self.channels = sound.samplerate, sound.channels
        self.floating = sound.subtype in ("FLOAT", "DOUBLE")
        self.slow_to_seek = self._ogg = sound.format == "OGG"
        super().__init__(NEAR * self.rate if self._ogg or not sound.seekable() else 0)

    @property
    def frames(self) -> int:
        return int(self._sound.frames)

    def check_whole(self) -> None:
        """libsndfile shortens such a file without complaint, and says so only in its log."""
        log = self._sound.extra_info
        sizes = re.findall(r"(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", log)
        count = SPHERE_COUNT.match(self._head)  # of frames, though some programs count every channel
        if any(int(found) + 1 < int(claimed) < PIPED_SIZE for claimed, found in sizes) or (
            count and self.frames < int(count[1]) != self.frames * self.channels
        ):
            raise BadAudio(CUT_SHORT)
        if self.frames == UNKNOWN_LENGTH or (
            "Junk after the last page" in log and self._ends_within_a_page()
        ):
            raise BadAudio("has no end, so it was cut short")
        if self._sound.format == "FLAC":
            try:
                self.read(self.frames - 1, self.frames)
            except soundfile.LibsndfileError:
                raise BadAudio(CUT_SHORT) from None

    def _ends_within_a_page(self) -> bool:
        """An Ogg page is 27 bytes, the last of which counts the sizes of segments that follow (RFC 3533)."""
        place = self._file.tell()
        self._file.seek(max(self._file.seek(0, os.SEEK_END) - LONGEST_PAGE, 0))
        tail = self._file.read()
        self._file.seek(place)
        page = tail[tail.rfind(b"OggS") :]
        return b"OggS" in tail and (
            len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
        )

    def glance(self, first: int, last: int) -> np.ndarray:
        if not self._ogg:
            return self.read(first, last)
        self._held.clear()
        self._earliest = self._position = UNKNOWN_LENGTH  # so that the next read seeks
        self._sound.seek(min(first, self.frames))
        return self._sound.read(last - first, dtype="float32", always_2d=True)

    def _decode(self, frames: int) -> np.ndarray:
        block = self._sound.read(frames, dtype="float32", always_2d=True)
        if not len(block) and self._position < self.frames - self.rate // 2:
            raise BadAudio(CUT_SHORT)
        return block

    def _seek(self, frame: int) -> int:
        if self._ogg:  # libsndfile misses its mark in the last page, and just ahead of where it is
            self._sound.seek(0)
            frame = min(frame - PRE_ROLL * self.rate, self.frames - self._near)
            frame = frame if frame > self._near else 0
        return int(self._sound.seek(min(frame, self.frames)))


class _FFmpeg(Decoder):
    def __init__(self, file: IO[bytes], closing: ExitStack):
        self._file = file
        self._closing = closing.enter_context(ExitStack())
        first = self._start()
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self.floating = self._stream.codec_context.name.startswith("pcm_f")
        self._origin = first.time or 0.0
        super().__init__(NEAR * self.rate)

    @cached_property
    def frames(self) -> int:
        """Headers leave the length out or guess it from the bit rate, so it is where decoding ends."""
        if len(self.read(0, self._near)) == self._near:
            times = (packet.pts for packet in self._container.demux(self._stream) if packet.pts is not None)
            last = round((max(times, default=0) * self._tick - self._origin) * self.rate)
            self._earliest = UNKNOWN_LENGTH  # so that the next read seeks
            self.read(max(last, 0), UNKNOWN_LENGTH)
        return self._position

    def check_whole(self) -> None:
        stream, container = self._stream, self._container
        name, claimed = container.format.name, 0.0
        if name.startswith("mov") or (name == "mp3" and stream.start_time):  # by its Xing or Info header
            claimed = (stream.duration or 0) * self._tick
        elif name.startswith("matroska") and len(container.streams) == 1:
            claimed = (container.duration or 0) / 1e6 - self._origin
        if self.frames / self.rate < claimed - 0.1 - 4096 / self.rate:  # the claim may count the padding
            raise BadAudio(CUT_SHORT)

    def _start(self) -> "av.AudioFrame":
        """Only opening the file again trims the encoder's delay as the first time."""
        import av

        self._closing.close()
        self._file.seek(0)
        try:
            opened = av.open(self._file, "r", container_options={"format_whitelist": CONTAINERS})
        except (av.FFmpegError, OSError):
            raise UnknownFormat from None
        self._container = self._closing.enter_context(opened)
        if not opened.streams.audio:
            raise BadAudio("holds no sound")
        self._stream = opened.streams.audio[0]
        self._tick = float(self._stream.time_base or 0)
        return self._resume()

    def _resume(self) -> "av.AudioFrame":
        self._decoded = self._each_frame()
        self._next = next(self._decoded, None)
        if self._next is None:
            raise BadAudio("holds no sound")
        return self._next

    def _each_frame(self) -> Iterator["av.AudioFrame"]:
        import av

        to_floats, damaged = av.AudioResampler(format="flt"), False
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    damaged = True  # no harm at the end, where a tag may follow the sound
                    continue
                for frame in frames:
                    if damaged:
                        raise BadAudio("is damaged in the middle")
                    yield from to_floats.resample(frame)
        except (av.FFmpegError, ValueError) as error:
            raise BadAudio(f"cannot be decoded: {getattr(error, 'strerror', error)}") from None

    def _decode(self, frames: int) -> np.ndarray:
        blocks: list[np.ndarray] = [np.empty((0, self.channels), np.float32)]
        while frames > 0 and self._next is not None:
            if (self._next.sample_rate, self._next.layout.nb_channels) != (self.rate, self.channels):
                raise BadAudio("changes its rate or channels in the middle")
            blocks.append(self._next.to_ndarray().reshape(-1, self.channels))
            frames -= self._next.samples
            self._next = next(self._decoded, None)
        return np.concatenate(blocks)

    def _seek(self, frame: int) -> int:
        import av

        # A video's index may point only to its key frames, so a seek can land late.
        for early in (PRE_ROLL, NEAR) if frame > self._near else ():
            try:
                seconds = self._origin + frame / self.rate - early
                self._container.seek(round(seconds / self._tick), stream=self._stream)
                reached = self._resume().time
            except (av.FFmpegError, BadAudio):
                break
            if reached is not None and 0 < reached - self._origin <= frame / self.rate - PRE_ROLL / 2:
                return round((reached - self._origin) * self.rate)
        self._start()
        return 0


@contextmanager
def decoder(file: IO[bytes]) -> Iterator[Decoder]:
    """libsndfile guesses the length of some MP3 files, and cannot read FLAC that was written to a pipe."""
    file.seek(0)
    head = file.read(1024)
    file.seek(0)
    with ExitStack() as closing:
        sound = None if MPEG.match(head) else _opened(file, closing)
        if sound is None or sound.format == "MP3" or (sound.format, sound.frames) == ("FLAC", UNKNOWN_LENGTH):
            yield _FFmpeg(file, closing)
            return
        try:
            yield _Libsndfile(sound, file, head)
        except soundfile.LibsndfileError as error:
            raise BadAudio(f"cannot be decoded: {error.error_string}") from None


def _opened(file: IO[bytes], closing: ExitStack) -> soundfile.SoundFile | None:
    try:
        return closing.enter_context(soundfile.SoundFile(file, "r"))
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a .raw file, which has no header
        return None

"""Audio for every side: what a file holds, and stretches of it as mono samples at one rate."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

import numpy as np
import soxr

from speechgrid_shared.decoders import BLOCK, BadAudio, Decoder, UnknownFormat, decoder
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import samples_in

INT16_SCALE = np.float32(32768)  # the scale that python_speech_features expects
MAX_HOURS = 3
RATES = range(2000, 384_001)
DITHER = 2 / 32768  # from peak to peak; audio that never moves by more is silent
LOUDEST = 2.0**24  # larger samples overflow a power spectrum
WINDOW = 4096  # frames that are looked at in one place

Stretch = tuple[int | None, float, float]  # channel (None mixes them down), start and end in seconds


class Probe(NamedTuple):
    rate: int
    channels: int
    seconds: float
    sound: str  # a fingerprint that copies share, whatever their name, header or lossless container
    silent: Sequence[int]  # which of the stretches that were asked about hold no sound


def read_stretches(file: IO[bytes], stretches: Sequence[Stretch], rate: int) -> Iterator[np.ndarray]:
    """Each stretch on the int16 scale, as far as the file goes. They are read fastest in order of time."""
    with _decoding(file) as audio:
        for channel, start, end in stretches:
            first, last = samples_in(start, audio.rate), samples_in(end, audio.rate)
            blocks = (_mono(block, channel) * INT16_SCALE for block in _blocks(audio, first, last))
            samples = bytearray()  # grows in place, where joining the blocks would hold them twice
            for block in blocks if audio.rate == rate else _resampled(blocks, audio.rate, rate):
                samples += block.data
            yield np.frombuffer(samples, np.float32)


def sample_rate(file: IO[bytes]) -> int:
    with _decoding(file) as audio:
        return audio.rate


def probe(file: IO[bytes], stretches: Sequence[Stretch] = ()) -> Probe:
    """Refuses a file that is of no use, while decoding as little of it as can tell."""
    with _decoding(file) as audio:
        _check_size(audio)
        audio.check_whole()
        if audio.floating:
            for _ in _blocks(audio, 0, audio.frames):
                pass
        onset = _first_sound(audio, None, 0, audio.frames)
        if onset is None:
            raise BadAudio("is silent")
        sound = _fingerprint(audio, onset)
        silent = [index for index, stretch in enumerate(stretches) if _is_silent(audio, stretch)]
        return Probe(audio.rate, audio.channels, audio.frames / audio.rate, sound, silent)


@contextmanager
def _decoding(file: IO[bytes]) -> Iterator[Decoder]:
    name = getattr(file, "name", None)
    try:
        with decoder(file) as audio:
            yield audio
    except UnknownFormat:
        raise InputError(_why_unknown(file), name) from None
    except BadAudio as error:
        raise InputError(str(error), name) from None


def _why_unknown(file: IO[bytes]) -> str:
    file.seek(0)
    head = file.read(1024)
    if not head:
        return "is empty"
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        return "is SPHERE compressed with shorten; convert it with sph2pipe"
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the audio; run git lfs pull"
    return "is damaged, or in a format that cannot be read; WAV, FLAC, Ogg, MP3, M4A, WebM and SPHERE can"


def _check_size(audio: Decoder) -> None:
    if audio.rate not in RATES:
        raise BadAudio(f"has a rate of {audio.rate} Hz, outside {RATES[0]} to {RATES[-1]}")
    if not audio.frames:
        raise BadAudio("holds no sound")
    if (hours := audio.frames / audio.rate / 3600) > MAX_HOURS:
        raise BadAudio(f"lasts {hours:.1f} hours; the limit is {MAX_HOURS}, so cut it up")


def _blocks(audio: Decoder, first: int, last: int) -> Iterator[np.ndarray]:
    size = BLOCK // audio.channels
    for start in range(first, last, size):
        block = audio.read(start, min(start + size, last))
        if not len(block):
            return
        if audio.floating and not np.abs(block).max() <= LOUDEST:
            raise BadAudio("holds samples that are not numbers (NaN), or are infinite or far too large")
        yield block


def _mono(block: np.ndarray, channel: int | None) -> np.ndarray:
    """Channels are mixed down unless they cancel, as in opposite phase. Then the loudest is taken."""
    channels = block.shape[1]
    if channel is not None or channels == 1:
        return block[:, channel or 0]
    rows = np.ascontiguousarray(block.T)
    mix, powers = rows.mean(axis=0), rows.var(axis=1)
    if_unrelated = powers.mean() / channels
    return mix if mix.var() >= if_unrelated / 2 else rows[powers.argmax()]


def _resampled(blocks: Iterator[np.ndarray], old: int, new: int) -> Iterator[np.ndarray]:
    stream = soxr.ResampleStream(old, new, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)


def _first_sound(audio: Decoder, channel: int | None, first: int, last: int) -> int | None:
    """The start of the first window in which the samples move. A constant offset is no sound."""
    for start in range(first, last, WINDOW):
        block = audio.glance(start, min(start + WINDOW, last))
        if len(block) and np.ptp(block if channel is None else block[:, channel], axis=0).max() > DITHER:
            return start
    return None


def _is_silent(audio: Decoder, stretch: Stretch) -> bool:
    """A stretch that the file does not have is another fault, for the caller to name."""
    channel, start, end = stretch
    first, last = (samples_in(min(time, audio.frames / audio.rate), audio.rate) for time in (start, end))
    exists = 0 <= first < last and 0 <= (channel or 0) < audio.channels
    return exists and _first_sound(audio, channel, first, last) is None


def _fingerprint(audio: Decoder, onset: int) -> str:
    """The length, and windows from the first sound on: recordings may open with the same jingle."""
    digest = hashlib.sha256(str(audio.frames).encode())
    places = (0, 0.75) if audio.slow_to_seek else (0, 0.25, 0.5, 0.75, 1)
    spare = audio.frames - onset - WINDOW
    windows = [(onset + round(spare * place), WINDOW) for place in places]
    for start, size in windows if spare > len(places) * WINDOW else [(onset, audio.frames - onset)]:
        if len(block := audio.glance(start, start + size)):
            digest.update((_mono(block, None) + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
    return digest.hexdigest()[:24]

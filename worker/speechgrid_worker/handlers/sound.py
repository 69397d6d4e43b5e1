"""The samples of cuts, as they are or under a condition."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
import soxr

from speechgrid_shared.audio import read_stretches
from speechgrid_shared.cut_table import cuts_of
from speechgrid_shared.cuts import Cut
from speechgrid_shared.effects import (
    CLEAN,
    Babble,
    Codec,
    ColouredNoise,
    Effect,
    Effects,
    MeasuredRoom,
    RecordedNoise,
    SimulatedRoom,
    Sounds,
    Speed,
    Volume,
)
from speechgrid_shared.front_end import samples_in
from speechgrid_shared.jobs import AudioFile, AudioList
from speechgrid_shared.store import Store
from speechgrid_worker.conditions import noise, rooms
from speechgrid_worker.conditions.codecs import transcoded

TALKERS = 6  # in babble


def samples_of(
    cuts: Sequence[Cut], rate: int, store: Store, effects: Effects = CLEAN
) -> Iterator[tuple[int, np.ndarray]]:
    """Each cut's place and samples. A file is opened once, and read forwards."""
    order = sorted(range(len(cuts)), key=lambda at: (cuts[at].audio, cuts[at].start))
    for audio, group in groupby(order, lambda at: cuts[at].audio):
        places = list(group)
        stretches = [(cuts[at].channel, cuts[at].start, cuts[at].end) for at in places]
        with store.open_audio(audio) as file:
            for at, samples in zip(places, read_stretches(file, stretches, rate), strict=True):
                yield at, under(effects, samples, cuts[at], rate, store)


def part_of(samples: np.ndarray, whole: Cut, part: Cut, rate: int, effects: Effects) -> np.ndarray:
    """The samples of a part of a cut, from those of the whole under the same effects."""
    first, stop = (samples_in((time - whole.start) / effects.speed, rate) for time in (part.start, part.end))
    return samples[first:stop]


def under(effects: Effects, samples: np.ndarray, cut: Cut, rate: int, store: Store) -> np.ndarray:
    """An effect draws the same for a recording whatever its strength, so that conditions pair closely."""
    for effect in effects.chain if len(samples) else ():
        seed = repr((cut.sound, cut.channel, cut.start, effects.side, type(effect).__name__))
        random = np.random.default_rng(zlib.crc32(seed.encode()))
        samples = _applied(effect, samples, cut, rate, random, store).astype(np.float32, copy=False)
    return samples


def _applied(
    effect: Effect, samples: np.ndarray, cut: Cut, rate: int, random: np.random.Generator, store: Store
) -> np.ndarray:
    def drawn(sounds: Sequence[Cut], *, steady: bool = False) -> np.ndarray:
        sound = sounds[int(random.integers(len(sounds)))]
        return _decoded(store.url, sound.audio, sound.channel, sound.start, sound.end, rate, steady)

    match effect:
        case Speed(factor):
            return soxr.resample(samples, rate * factor, rate)
        case SimulatedRoom(decay):
            return rooms.reverberated(samples, rooms.simulated_response(decay, rate, random))
        case MeasuredRoom(responses):
            return rooms.reverberated(samples, drawn(_listed(responses, store)))
        case ColouredNoise(colour, snr):
            return noise.mixed(samples, noise.coloured(colour, len(samples), rate, random), snr, rate)
        case RecordedNoise(clips, snr, recoloured):
            stretch = noise.looped(drawn(_listed(clips, store), steady=True), len(samples), random)
            stretch = noise.recoloured(stretch, rate, random) if recoloured else stretch
            return noise.mixed(samples, stretch, snr, rate)
        case Babble(talkers, snr, backwards):
            everyone = _listed(talkers, store)
            others = [each for each in everyone if each.speaker != cut.speaker]
            others = others or [each for each in everyone if each.id != cut.id] or everyone
            voices = noise.babble([drawn(others) for _ in range(TALKERS)], len(samples), random)
            return noise.mixed(samples, voices[::-1] if backwards else voices, snr, rate)
        case Codec():
            return transcoded(samples, rate, effect)
        case Volume(spread):
            return samples * 10 ** (random.uniform(-spread, spread) / 20)


def _listed(sounds: Sounds, store: Store) -> list[Cut]:
    return _read_list(store.url, sounds.cuts.key, sounds.audio.key)


@lru_cache(maxsize=8)
def _read_list(url: str, cuts: str, audio: str) -> list[Cut]:
    store = Store(url)
    return list(cuts_of(store.table(cuts), store.audio_files(AudioList(audio))))


@lru_cache(maxsize=64)  # of at most 30 s each
def _decoded(
    url: str, audio: AudioFile, channel: int | None, start: float, end: float, rate: int, steady: bool
) -> np.ndarray:
    with Store(url).open_audio(audio) as file:
        (samples,) = read_stretches(file, [(channel, start, end)], rate)
    return noise.without_silence(samples) if steady else samples

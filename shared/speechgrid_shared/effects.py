"""What a condition does to the sound, as plain data for jobs' parameters."""

from math import prod
from typing import Literal

import msgspec

from speechgrid_shared.jobs import AudioList, Input

Colour = Literal["white", "pink"]
CodecName = Literal["telephone", "gsm", "opus", "mp3"]


class Sounds(msgspec.Struct, frozen=True):
    """Recordings of noise, of talkers or of rooms."""

    cuts: Input
    audio: AudioList


class Speed(msgspec.Struct, frozen=True, tag=True):
    factor: float


class SimulatedRoom(msgspec.Struct, frozen=True, tag=True):
    decay: float  # seconds in which the reverberation falls by 60 dB


class MeasuredRoom(msgspec.Struct, frozen=True, tag=True):
    responses: Sounds


class ColouredNoise(msgspec.Struct, frozen=True, tag=True):
    colour: Colour
    snr: float  # dB


class RecordedNoise(msgspec.Struct, frozen=True, tag=True):
    clips: Sounds
    snr: float
    recoloured: bool = False  # for training, where a few clips must stand for all noise of their kind


class Babble(msgspec.Struct, frozen=True, tag=True):
    talkers: Sounds
    snr: float
    backwards: bool = False  # for training, which may then hear no test utterance even as noise


class Codec(msgspec.Struct, frozen=True, tag=True):
    name: CodecName
    bitrate: int | None = None  # bits per second


class Volume(msgspec.Struct, frozen=True, tag=True):
    spread: float  # dB either way, within which each recording's gain is drawn


Effect = Speed | SimulatedRoom | MeasuredRoom | ColouredNoise | RecordedNoise | Babble | Codec | Volume


class Effects(msgspec.Struct, frozen=True):
    """A chain of effects. What they draw depends on the recording and the side, and on nothing else."""

    chain: tuple[Effect, ...] = ()
    side: Literal["test", "train"] = "test"

    @property
    def speed(self) -> float:
        """A time in the clean audio, from the start of its utterance, is divided by this."""
        return prod(effect.factor for effect in self.chain if isinstance(effect, Speed))


CLEAN = Effects()

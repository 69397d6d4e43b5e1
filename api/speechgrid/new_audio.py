"""Files and arrays that a user hands to a trained model."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

import numpy as np
import soundfile

from speechgrid_shared.audio import INT16_SCALE, MAX_HOURS, RATES, read_stretches, sample_rate
from speechgrid_shared.errors import InputError, InputErrors

Audio: TypeAlias = str | os.PathLike[str] | np.ndarray

LONGEST_RECORDING = MAX_HOURS * 3600.0
LOUDEST = 16.0  # floats a little past 1 are clipping; these are on an integer's scale


class Recording(NamedTuple):
    name: str
    samples: np.ndarray  # mono, on the 16-bit scale


def read_recordings(
    audio: Audio | Iterable[Audio], given_rate: int | None, rate: int, longest: float
) -> list[Recording]:
    """`given_rate` is that of the arrays, `rate` is the model's, and `longest` is in seconds."""
    recordings, errors = [], []
    for place, each in enumerate([audio] if isinstance(audio, str | os.PathLike | np.ndarray) else audio):
        if not isinstance(each, str | os.PathLike | np.ndarray):
            raise InputError(
                f"audio is a path or a NumPy array, or a list of them, not {type(each).__name__}"
            )
        name = f"array {place + 1}" if isinstance(each, np.ndarray) else str(Path(each))
        try:
            with (
                _as_file(each, given_rate) if isinstance(each, np.ndarray) else Path(each).open("rb") as file
            ):
                recordings.append(Recording(name, _samples(file, rate, longest)))
        except InputError as error:
            errors.append(InputError(error.message, name))
        except OSError as error:
            errors.append(InputError(f"cannot be read: {error.strerror}", name))
    if errors or not recordings:
        raise InputErrors(errors or [InputError("name at least one file")])
    return recordings


def _as_file(samples: np.ndarray, rate: int | None) -> IO[bytes]:
    """So that an array is checked, mixed down and resampled exactly as a file is."""
    if rate is None or rate not in RATES:
        raise InputError(f"needs its sample_rate, from {RATES[0]} to {RATES[-1]} Hz")
    if samples.dtype == np.int16:
        samples = samples / INT16_SCALE
    if samples.dtype.kind != "f" or samples.ndim not in (1, 2) or np.abs(samples).max(initial=0) > LOUDEST:
        raise InputError("must hold int16 samples, or floats between -1 and 1, in one or two dimensions")
    if not samples.size:
        raise InputError("holds no sound")
    by_time = samples.T if samples.shape[0] < samples.shape[-1] else samples
    soundfile.write(file := io.BytesIO(), by_time.astype(np.float32), int(rate), "FLOAT", format="WAV")
    file.seek(0)
    return file


def _samples(file: IO[bytes], rate: int, longest: float) -> np.ndarray:
    if (own := sample_rate(file)) < rate:
        cause = f"is sampled at {own} Hz, and the model listens at {rate}"
        raise InputError(f"{cause}; train one with that 'sample_rate'")
    file.seek(0)
    (samples,) = read_stretches(file, [(None, 0, longest + 1)], rate)
    if not len(samples):
        raise InputError("holds no sound")
    if len(samples) > longest * rate:
        raise InputError(f"is longer than the {longest:,.0f} s that this model takes; cut it up")
    return samples

"""Files that a user hands to a trained model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from speechgrid_shared.audio import read_stretches, sample_rate
from speechgrid_shared.cuts import LONGEST_WORD
from speechgrid_shared.errors import InputError, InputErrors
from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.frames import static_frames
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences


def read_clips(files: Sequence[Path], front_end: FrontEnd, *, same_speaker: bool) -> Clips:
    """Each file holds one word."""
    frames, seconds, errors = [], [], []
    for file in files:
        try:
            samples = _samples(file, front_end.rate)
        except InputError as error:
            errors.append(InputError(error.message, file))
        except OSError as error:
            errors.append(InputError(f"cannot be read: {error.strerror}", file))
        else:
            frames.append(with_deltas(static_frames(samples, front_end), front_end.deltas))
            seconds.append(len(samples) / front_end.rate)
    if errors or not files:
        raise InputErrors(errors or [InputError("name at least one file")])
    names, blank = np.array(list(map(str, files))), np.full(len(files), "")
    speakers = blank if same_speaker else names
    return Clips(Sequences.of(frames), names, np.zeros(len(files)), np.array(seconds), speakers, blank)


def _samples(file: Path, rate: int) -> np.ndarray:
    with file.open("rb") as stream:
        if (own := sample_rate(stream)) < rate:
            cause = f"is sampled at {own} Hz, and the model listens at {rate}"
            raise InputError(f"{cause}; train one with that 'sample_rate'")
        stream.seek(0)
        (samples,) = read_stretches(stream, [(None, 0, LONGEST_WORD + 1)], rate)
    if len(samples) > LONGEST_WORD * rate:
        raise InputError(f"is longer than {LONGEST_WORD:.0f} s; each file should hold one word")
    return samples

"""MFCC by python_speech_features itself, for the reference engine."""

import numpy as np
import python_speech_features

from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features.cepstra import taper
from speechgrid_worker.features.mfcc import fft_size


def mfcc(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    return python_speech_features.mfcc(
        samples.astype(float) if len(samples) else np.zeros(1),
        front_end.rate,
        winlen=front_end.window,
        winstep=front_end.step,
        numcep=front_end.coefficients,
        nfft=fft_size(front_end),
        winfunc=lambda length: taper(front_end, length),
    )

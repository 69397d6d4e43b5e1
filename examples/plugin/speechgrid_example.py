"""A feature and a recogniser. pyproject.toml gives them the names that experiment files use."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_toeplitz

from speechgrid.plugin import Arrays, Clips, FrontEnd, InputError, Recogniser

LPC_ORDER = 14


def lpc_cepstra(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Log energy, then the cepstra of each frame's all-pole model."""
    window, step = front_end.window_samples, front_end.step_samples
    length = (front_end.frames_in(len(samples)) - 1) * step + window
    padded = np.pad(samples.astype(float), (0, max(0, length - len(samples))))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::step]
    taper = np.hamming(window) if front_end.taper == "hamming" else 1
    correlations = np.fft.irfft(np.abs(np.fft.rfft(frames * taper, 2 * window)) ** 2)[:, : LPC_ORDER + 1]
    correlations[:, 0] = correlations[:, 0] * 1.0001 + 1  # a little noise, so that silence can be solved
    filters = np.array([[1, *-solve_toeplitz(lags[:-1], lags[1:])] for lags in correlations])
    cepstra = np.fft.irfft(-np.log(np.abs(np.fft.rfft(filters, 256))))
    return np.column_stack([np.log(correlations[:, 0]), cepstra[:, 1 : front_end.coefficients]])


class NearestMean(Recogniser):
    """Samples each clip at a few even points, and ranks words by the distance to their mean."""

    def train(self, examples: Clips) -> Arrays:
        outlines, words = self._outlines(examples), np.unique(examples.word)
        return {"words": words, "means": np.array([outlines[examples.word == w].mean(axis=0) for w in words])}

    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        outlines, means = self._outlines(clips), dict(zip(model["words"], model["means"], strict=True))
        scores = np.full((len(clips), len(vocabulary)), -np.inf)  # for words never heard
        for column, word in enumerate(vocabulary):
            if word in means:
                scores[:, column] = -((outlines - means[word]) ** 2).sum(axis=1) / 2
        return scores

    def _outlines(self, clips: Clips) -> np.ndarray:
        points = self.settings.get("points", "5")  # options are text, as the user typed them
        if not points.isdecimal() or int(points) < 1:
            raise InputError(f"'points' must be a whole number from 1, not '{points}'")
        places = (np.arange(int(points)) + 0.5) / int(points)
        return np.array([frames[(places * len(frames)).astype(int)].ravel() for frames in clips.sequences])

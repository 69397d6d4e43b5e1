"""Synthetic speech: each third of a phone is a point in space, and each speaker distorts that space."""

from typing import ClassVar, NamedTuple

import numpy as np
import pytest

from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.passes import train_in_passes


class Spoken(NamedTuple):
    clips: Clips
    spans: np.ndarray  # the first frame and the end frame of each word


class Language:
    lexicon: ClassVar = {
        "a": [["a"]],
        "bad": [["b", "a", "d"]],
        "bid": [["b", "i", "d"]],
        "dab": [["d", "a", "b"]],
        "sue": [["s", "u"]],
        "is": [["i", "s"], ["u", "s"]],  # the second is never said
    }

    def __init__(self, width=8):
        random = np.random.default_rng(0)
        self.points = {
            phone: random.normal(0, 2, width) + random.normal(0, 0.7, (3, width)) for phone in "abdisu"
        }
        self.width = width

    def speak(self, speaker, clips, distortion=0.1, words=5):
        random = np.random.default_rng(speaker)
        warp = np.eye(self.width) + distortion * random.normal(0, self.width**-0.5, (self.width, self.width))
        said = [random.choice(list(self.lexicon), words).tolist() for _ in range(clips)]
        rendered = [self._render(each, random) for each in said]
        points = [each for each, _ in rendered]
        data = Sequences.of((each + random.normal(0, 0.6, each.shape)) @ warp for each in points)
        energy = 10 + 6.0 * np.concatenate(points).any(axis=1) + random.random(len(data.frames))
        names, speakers = np.array([f"{speaker}-{at}" for at in range(clips)]), np.full(clips, str(speaker))
        texts = np.array(["\t".join(each) for each in said])
        made = Clips(data, names, np.zeros(clips), data.lengths / 100, speakers, texts, energy)
        return Spoken(made, np.concatenate([spans for _, spans in rendered]))

    def train(self, trainer, sets):
        return train_in_passes(trainer, len(trainer.schedule), lambda: enumerate(sets), {})

    def _render(self, words, random):
        frames, spans = [np.zeros(self.width)] * 12, []
        for word in words:
            start = len(frames)
            for point in np.vstack([self.points[phone] for phone in self.lexicon[word][0]]):
                frames += [point] * random.integers(2, 5)
            spans.append((start, len(frames)))
            frames += [np.zeros(self.width)] * random.choice([0, 0, 0, 10])
        return np.array(frames + [np.zeros(self.width)] * 12), spans


@pytest.fixture(scope="session")
def language():
    return Language()


@pytest.fixture(scope="session")
def wide_language():
    return Language(width=300)


@pytest.fixture(scope="session")
def padded():
    def pad(clips, frames):
        """With digital silence before each clip."""
        quiet = np.full(frames, np.log(np.finfo(float).eps))
        data = clips.sequences
        longer = Sequences.of(np.pad(each, [(frames, 0), (0, 0)]) for each in data)
        energy = np.concatenate([np.append(quiet, each) for each in Sequences(clips.energy, data.bounds)])
        return Clips(longer, **clips.columns(), energy=energy)

    return pad

"""Learning vector quantisation: prototypes are moved, in place, so that they make fewer errors."""

from itertools import pairwise

import numpy as np

from speechgrid_worker.models.decoders import Decoder, frame_fits, stretch_of
from speechgrid_worker.models.patterns import THIRDS, Neighbours, Patterns, nearest
from speechgrid_worker.models.sequences import Sequences

EPOCHS = 2
FIRST_STEP = 0.03  # a distance, where a frame lies about 1 from the mean of its kind; it falls to 0
FRAMES_PER_PROTOTYPE = 24  # in a batch; in a larger one the summed steps would overshoot
LARGEST_BATCH = 1024  # of single frames
LEAST_PULL = 0.02  # weaker ones are many, and move next to nothing
MARGIN = 20.0  # nats; a word teaches most while it lies within this of its rival
# These bound the time. Many prototypes get little training, and hardly need it.
MOST_DISTANCES, MOST_WORDS = 1e9, 6000


def train_on_frames(
    prototypes: Patterns, frames: np.ndarray, phones: np.ndarray, random: np.random.Generator
) -> None:
    """Raise the posterior of each frame's phone: it pulls its own prototypes, and pushes away its rivals'."""
    counts = np.bincount(prototypes.phones)
    order = _epochs(len(frames), random)[: _most_frames(prototypes)]
    size = min(FRAMES_PER_PROTOTYPE * len(prototypes.phones), LARGEST_BATCH)
    for first in range(0, len(order), size):
        batch, step = order[first : first + size], FIRST_STEP * (1 - first / len(order))
        [squares], [found] = _neighbours(frames[batch], prototypes, len(counts))
        fits = np.sqrt(np.abs(squares)) * -stretch_of(counts)[:, None, None]
        is_right = np.arange(len(counts))[:, None, None] == phones[batch]
        pulls = _posteriors(np.where(is_right, fits, -np.inf)) - _posteriors(fits)
        _, thirds, places = strong = np.nonzero(np.abs(pulls) > LEAST_PULL)
        _move(prototypes, found[strong], thirds, frames[batch[places]], step * pulls[strong])


def train_on_words(
    prototypes: Patterns,
    spoken: Sequences,
    words: np.ndarray,
    decoder: Decoder,
    phones: int,
    random: np.random.Generator,
) -> None:
    """Minimum classification error: frames pull along the right word's path, and push along its rival's."""
    counts = np.bincount(prototypes.phones, minlength=phones)
    order = _epochs(len(words), random)[:MOST_WORDS]
    order = order[np.cumsum(spoken.lengths[order]) <= _most_frames(prototypes)]
    done = 0
    for batch in spoken.take(order).blocks(FRAMES_PER_PROTOTYPE * len(prototypes.phones)):
        said, step = words[order[done : done + len(batch)]], FIRST_STEP * (1 - done / len(order))
        done += len(batch)
        [squares], [found] = _neighbours(batch.frames, prototypes, phones)
        fits = frame_fits(squares, counts)
        hypotheses = decoder.hypotheses(fits, batch.bounds)
        rivals, pulls = _rivals(decoder.nats * decoder.scores(hypotheses), said)
        clips = zip(pairwise(batch.bounds), hypotheses, said, rivals, pulls, strict=True)
        for (first, last), steps, right, rival, pull in clips:
            for word, length in ((right, step * pull), (rival, -step * pull)) if pull > LEAST_PULL else ():
                rows, its_phones, thirds = decoder.sources(fits[first:last], *decoder.path(steps, word))
                moved = found[its_phones, thirds, first + rows]
                _move(prototypes, moved, thirds, batch.frames[first + rows], length)


def _rivals(scores: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's best wrong word, and the slope of a sigmoid loss at its margin, which is 1 at a tie."""
    is_right = np.arange(scores.shape[1]) == words[:, None]
    wrong = np.where(is_right, -np.inf, scores)
    margins = scores[is_right] - wrong.max(axis=1)
    return wrong.argmax(axis=1), 1 - np.tanh(margins / MARGIN / 2) ** 2


def _move(
    prototypes: Patterns,
    moved: np.ndarray,
    thirds: np.ndarray,
    frames: np.ndarray,
    lengths: np.ndarray | float,
) -> None:
    """Towards the frames, or away if the length is negative. -1 stands for a phone with no prototype."""
    towards = frames - prototypes.vectors[moved, thirds]
    scales = lengths * (moved >= 0) / (np.linalg.norm(towards, axis=1) + 1e-3)
    np.add.at(prototypes.vectors, (moved, thirds), (towards * scales[:, None]).astype(np.float32))


def _neighbours(frames: np.ndarray, prototypes: Patterns, phones: int) -> Neighbours:
    one_model, no_clips = np.zeros((1, len(prototypes.phones)), np.float32), np.full(len(frames), -1)
    return nearest(frames, prototypes, phones, one_model, no_clips)


def _posteriors(fits: np.ndarray) -> np.ndarray:
    odds = np.exp(fits - fits.max(axis=(0, 1)))
    return odds / odds.sum(axis=(0, 1))


def _epochs(examples: int, random: np.random.Generator) -> np.ndarray:
    return np.concatenate([random.permutation(examples) for _ in range(EPOCHS)])


def _most_frames(prototypes: Patterns) -> int:
    return int(MOST_DISTANCES / (len(prototypes.phones) * THIRDS))

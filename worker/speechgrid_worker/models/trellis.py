"""Matching many clips against many chains of units: the one recursion behind every dictionary decoder.

A path through the trellis enters the next unit with a new frame, stays in a unit for one more frame, or
skips to the next unit on the same frame. Viterbi, DTW and edit distance differ only in what the moves score.
Clips of about one length run side by side in lanes, so the recursion vectorises, and chains that begin
alike share their rows.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel, larger
from speechgrid_worker.models.sequences import bounds_of

LANES = 64
FEW = 4  # so few clips run quicker one by one


class Moves(NamedTuple):
    """A move into a unit scores that unit's constant, plus a multiple of the unit's fit to the frame."""

    constants: np.ndarray  # float32; a row for each unit: enter, stay, skip
    multiples: np.ndarray  # float32: enter, stay, skip

    @classmethod
    def of(cls, units: int, constants: Sequence[float | np.ndarray], multiples: Sequence[float]) -> "Moves":
        columns = [np.broadcast_to(constant, units) for constant in constants]
        return cls(np.column_stack(columns).astype(np.float32), np.array(multiples, np.float32))


class Chains(NamedTuple):
    """Sorted, so that each shares as long a beginning as it can with the one before."""

    units: np.ndarray
    bounds: np.ndarray
    shared: np.ndarray
    words: np.ndarray  # the word that each chain spells

    @classmethod
    def of(cls, spellings: Sequence[Sequence[Sequence[int]]]) -> "Chains":
        """From each word's alternative spellings."""
        entries = sorted(
            {(tuple(units), word) for word, choices in enumerate(spellings) for units in choices}
        )
        chains = [units for units, _ in entries]
        shared = [_common(*pair) for pair in zip([(), *chains], chains, strict=False)]
        units = np.fromiter(chain.from_iterable(chains), np.int64)
        words = np.array([word for _, word in entries], np.int64)
        return cls(units, bounds_of(map(len, chains)), np.array(shared, np.int64), words)


class Batch(NamedTuple):
    """Up to LANES clips, frame by frame."""

    clips: np.ndarray
    lengths: np.ndarray
    rows: np.ndarray  # the frame at [time, lane]; a clip's last frame pads it

    def finish(self, tail: np.ndarray | None = None) -> np.ndarray:
        """The score of ending a word after each number of frames, given the fit of what may follow it."""
        time = np.arange(len(self.rows) + 1)[:, None]
        if tail is None:
            return np.where(time == self.lengths, 0, IMPOSSIBLE).astype(np.float32)
        heard = self.opening(tail)
        return np.where(
            time <= self.lengths,
            heard[self.lengths, np.arange(len(self.lengths))] - heard,
            np.float32(IMPOSSIBLE),
        )

    def opening(self, lead: np.ndarray | None = None) -> np.ndarray:
        """The score of starting a word after each number of frames, given the fit of what may precede it."""
        scores = np.zeros((len(self.rows) + 1, len(self.lengths)), np.float32)
        scores[1:] = IMPOSSIBLE if lead is None else np.cumsum(lead.reshape(self.rows.shape), axis=0)
        return scores


def batches(bounds: np.ndarray, width: int = LANES) -> Iterator[Batch]:
    """`width` is LANES or 1."""
    all_lengths = np.diff(bounds)
    order = np.argsort(all_lengths, kind="stable")
    for first in range(0, len(order), width):
        clips = order[first : first + width]
        lanes = np.resize(clips, width)
        lengths = all_lengths[lanes]
        yield Batch(
            clips, lengths, bounds[lanes] + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
        )


def word_scores(
    fits: np.ndarray, chains: Chains, moves: Moves, opening: np.ndarray, finish: np.ndarray, words: int
) -> np.ndarray:
    """The best score for each lane and word. `fits` has a row for each unit, laid out like Batch.rows."""
    scores = np.full((words, opening.shape[1]), IMPOSSIBLE, np.float32)
    _score_chains(
        fits, *chains, *moves, _rows(np.diff(chains.bounds).max(initial=0), opening), finish.ravel(), scores
    )
    return scores.T


def best_cells(
    fits: np.ndarray, units: np.ndarray, moves: Moves, lead: float | None
) -> tuple[float, np.ndarray, np.ndarray]:
    """The score of one clip's best path through one chain, and the frames and units whose fits it takes in.

    `lead` is the score of each frame before the first unit, if there may be any.
    """
    frames = fits.shape[1]
    opening = np.arange(frames + 1) * (IMPOSSIBLE / frames if lead is None else lead)
    rows = np.tile(opening.astype(np.float32), (len(units) + 1, 1))
    cells = _trace(np.ascontiguousarray(fits), units, *moves, rows)
    return rows[-1, -1], *cells


def _common(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    differences = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def _rows(depth: int, opening: np.ndarray) -> np.ndarray:
    rows = np.empty((depth + 1, opening.size), np.float32)
    rows[0] = opening.ravel()
    return rows


@kernel
def _extend(
    above: np.ndarray,
    row: np.ndarray,
    fit: np.ndarray,
    constants: np.ndarray,
    multiples: np.ndarray,
    lanes: int,
) -> None:
    """One unit's row of the trellis, from the row of the unit before it."""
    enter, stay, skip = constants[0], constants[1], constants[2]
    on_enter, on_stay, on_skip = multiples[0], multiples[1], multiples[2]
    for i in range(lanes):
        row[i] = IMPOSSIBLE if on_skip else above[i] + skip
    for i in range(len(fit)):
        entering = above[i] + enter + on_enter * fit[i]
        skipping = above[i + lanes] + skip + on_skip * fit[i]
        row[i + lanes] = max(max(entering, skipping), row[i] + (stay + on_stay * fit[i]))


@kernel
def _score_chains(
    fits: np.ndarray,
    units: np.ndarray,
    bounds: np.ndarray,
    shared: np.ndarray,
    words: np.ndarray,
    constants: np.ndarray,
    multiples: np.ndarray,
    rows: np.ndarray,
    finish: np.ndarray,
    scores: np.ndarray,
) -> None:
    lanes = scores.shape[1]
    for index in range(len(words)):
        length = bounds[index + 1] - bounds[index]
        for depth in range(shared[index], length):
            unit = units[bounds[index] + depth]
            if lanes == LANES:  # as a constant, it lets the loop vectorise
                _extend(rows[depth], rows[depth + 1], fits[unit], constants[unit], multiples, LANES)
            else:
                _extend(rows[depth], rows[depth + 1], fits[unit], constants[unit], multiples, 1)
        best = scores[words[index]]
        for first in range(0, len(finish), lanes):
            last, closing = rows[length, first:], finish[first:]
            for lane in range(len(best)):
                best[lane] = larger(best[lane], last[lane] + closing[lane])


@kernel
def _trace(
    fits: np.ndarray, units: np.ndarray, constants: np.ndarray, multiples: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for depth, unit in enumerate(units):
        _extend(rows[depth], rows[depth + 1], fits[unit], constants[unit], multiples, 1)
    depth, time, count = len(units), fits.shape[1], 0
    frames, taken = np.empty(depth + time, np.int64), np.empty(depth + time, np.int64)
    while depth > 0 and time > 0:
        unit = units[depth - 1]
        best, move = -np.float64(np.finfo(np.float32).max), 0
        for option, before in enumerate(
            (rows[depth - 1, time - 1], rows[depth, time - 1], rows[depth - 1, time])
        ):
            score = before + constants[unit, option] + multiples[option] * fits[unit, time - 1]
            if score > best:
                best, move = score, option
        frames[count], taken[count] = time - 1, unit
        count += multiples[move] != 0
        depth, time = depth - (move != 1), time - (move != 2)
    return frames[:count], taken[:count]

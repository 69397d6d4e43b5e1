"""sclite's alignment of plain word sequences, for many utterances at once.

sclite charges 4 for a substitution and 3 for an insertion or a deletion. The cheapest alignment is therefore
the one that gains most when a match gains 3, a substitution 1 and a gap nothing, and in that form a row of
the table is a running maximum, which NumPy computes. Ties decide how the errors split, so they go as in
sclite: tracing back from the end, a pair of words comes first, then an insertion, then a deletion.

Libraries of edit distance break ties otherwise, and loading Numba takes longer than most scoring does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

SUBSTITUTION, DELETION, INSERTION = range(3)
ROW_CELLS = 1 << 15  # of a batch, so that a row stays in the cache
BANDED_FROM = 256  # words
LOOK_AHEAD = 128  # cells of a batch that one turn of the trace-back reads


class Sequences(NamedTuple):
    """Each utterance's words, as a range of one array of word numbers."""

    codes: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def take(self, rows: np.ndarray) -> "Sequences":
        return Sequences(self.codes, self.starts[rows], self.lengths[rows])

    def padded(self) -> np.ndarray:
        """A row for each. What lies past an utterance's end never reaches its alignment."""
        return self.codes.take(self.starts[:, None] + np.arange(self.lengths.max()), mode="clip")


class Edits(NamedTuple):
    """Every error, in order of utterance and place."""

    row: np.ndarray
    kind: np.ndarray
    said: np.ndarray  # the number of reference words before it
    heard: np.ndarray  # the number of hypothesis words before it


def align(reference: Sequences, hypothesis: Sequences) -> Edits:
    # Words that agree at either end change no count, and most words are such.
    tail = _common_run(reference, hypothesis, backwards=True)
    reference, hypothesis = (each._replace(lengths=each.lengths - tail) for each in (reference, hypothesis))
    head = _common_run(reference, hypothesis, backwards=False)
    reference, hypothesis = (
        Sequences(each.codes, each.starts + head, each.lengths - head) for each in (reference, hypothesis)
    )

    found = [np.empty((4, 0), np.int64)]
    for rows in _batches(reference.lengths, hypothesis.lengths):
        member, kind, said, heard = _align_batch(reference.take(rows), hypothesis.take(rows))
        row = rows[member]
        found.append(np.stack([row, kind, said + head[row], heard + head[row]]))
    edits = np.concatenate(found, axis=1)[:, ::-1]
    return Edits(*edits[:, np.argsort(edits[0], kind="stable")])


def _common_run(first: Sequences, second: Sequences, *, backwards: bool) -> np.ndarray:
    shorter = np.minimum(first.lengths, second.lengths)
    begins = np.cumsum(shorter) - shorter
    steps = np.arange(shorter.sum())

    def words(each: Sequences) -> np.ndarray:
        if backwards:
            return each.codes[np.repeat(each.starts + each.lengths - 1 + begins, shorter) - steps]
        return each.codes[np.repeat(each.starts - begins, shorter) + steps]

    unequal = np.append(np.flatnonzero(words(first) != words(second)), len(steps))
    return np.minimum(unequal[np.searchsorted(unequal, begins)] - begins, shorter)


def _batches(heights: np.ndarray, widths: np.ndarray) -> Iterator[np.ndarray]:
    """The rows that have errors, in groups whose tables are of like shape."""
    height_class, width_class = (np.ceil(2 * np.log2(sizes + 1)) for sizes in (heights, widths))
    shapes = height_class * 100 + width_class
    for shape in np.unique(shapes[shapes > 0]):
        rows = np.flatnonzero(shapes == shape)
        size = max(1, ROW_CELLS // (widths[rows].max() + 1))
        yield from np.split(rows, range(size, len(rows), size))


def _band(reference: Sequences, hypothesis: Sequences) -> tuple[int, int]:
    """How far below and above the diagonal a best alignment can stray."""
    if min(reference.lengths.max(), hypothesis.lengths.max()) < BANDED_FROM:
        return reference.lengths.max(), hypothesis.lengths.max()
    sides = (
        [each.codes[start : start + length].tolist() for start, length in zip(*each[1:], strict=True)]
        for each in (reference, hypothesis)
    )
    # Levenshtein's alignment costs at most 4 an edit. The best costs no more, and pays 3 for each gap.
    gaps = np.array([Levenshtein.distance(*pair) for pair in zip(*sides, strict=True)]) * 4 // 3
    surplus = hypothesis.lengths - reference.lengths
    return int((gaps - surplus).max()) // 2 + 1, int((gaps + surplus).max()) // 2 + 1


def _align_batch(reference: Sequences, hypothesis: Sequences) -> np.ndarray:
    """The columns of `Edits`, with each utterance's errors from last to first."""
    said, heard = reference.padded(), hypothesis.padded()
    (count, height), width = said.shape, heard.shape[1]
    below, above = _band(reference, hypothesis)
    span = min(width, below + above)
    firsts = np.clip(np.arange(-1, height) - below, 0, width - span)  # the columns left of each row's band

    # Two bits a cell: whether pairing the words is best, and whether inserting is.
    moves = np.zeros((height + 1, 2, count, span // 8 + 1), np.uint8)
    flags = np.zeros((2, count, 8 * moves.shape[-1]), bool)
    gains = np.zeros((count, width + 1), np.int32)
    for row, first in enumerate(firsts[1:].tolist()):
        band = gains[:, first : first + span + 1]
        matches = heard[:, first : first + span] == said[:, row, None]
        paired = band[:, :-1] + (matches.view(np.int8) * np.int8(2) + np.int8(1))
        np.maximum(paired, band[:, 1:], out=band[:, 1:])
        np.maximum.accumulate(band, axis=1, out=band)
        np.equal(band[:, 1:], paired, out=flags[0, :, :span])
        np.equal(band[:, 1:], band[:, :-1], out=flags[1, :, :span])
        moves[row + 1] = np.packbits(flags, bitorder="little").reshape(moves.shape[1:])
    moves[0, 1] = 255
    return _trace_back(moves, firsts, reference, hypothesis)


def _trace_back(
    moves: np.ndarray, firsts: np.ndarray, reference: Sequences, hypothesis: Sequences
) -> np.ndarray:
    """Each turn takes every utterance up its diagonal, as far as the first gap or the look-ahead's end."""
    member, row, column = np.arange(len(reference.lengths)), reference.lengths, hypothesis.lengths
    ahead = np.arange(max(1, LOOK_AHEAD // len(member)))[:, None]
    steps = []
    while len(member):
        rows, columns = np.maximum(row - ahead, 0), np.maximum(column - ahead, 0)
        cell = (columns - 1 - firsts[rows]) % (8 * moves.shape[-1])  # outside the band, any will do
        pairs, inserts = (
            (moves[rows, move, member, cell >> 3] >> (cell & 7)) & (columns > 0) for move in (0, 1)
        )
        reached = (rows | columns) > 0
        if len(ahead) > 1:
            reached[1:] &= np.logical_and.accumulate(pairs[:-1])
        up, left = (pairs | (inserts ^ 1)) * reached, (pairs | inserts) * reached
        members = np.broadcast_to(member, reached.shape)
        steps.append([each[reached] for each in (members, pairs, inserts, rows - up, columns - left)])
        row, column = row - up.sum(axis=0), column - left.sum(axis=0)
        going = np.flatnonzero(row | column)
        member, row, column = member[going], row[going], column[going]

    member, pairs, inserts, row, column = map(np.concatenate, zip(*steps, strict=True))
    kind = np.where(pairs, SUBSTITUTION, np.where(inserts, INSERTION, DELETION))
    wrong = pairs == 0
    paired = np.flatnonzero(pairs)
    said = reference.codes[reference.starts[member[paired]] + row[paired]]
    wrong[paired] = said != hypothesis.codes[hypothesis.starts[member[paired]] + column[paired]]
    return np.stack([member, kind, row, column])[:, wrong]

"""Which phones each letter of a dictionary's entries stands for, learnt by expectation maximisation."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.models.sequences import bounds_of

ROUNDS = 8
MOST_PHONES = 6  # of one letter, in any script
MOST_LETTERS = 64  # longer entries are not learnt from
UNEVEN = 0.1  # a letter with no phone, or each further phone, starts out so much less likely

Entry = tuple[Sequence[str], tuple[str, ...]]  # letters and phones


def cut_into_graphones(entries: Sequence[Entry]) -> list[list[str]]:
    """Entries with far more phones than letters, such as abbreviations, are left out."""
    entries = [entry for entry in entries if len(entry[0]) <= MOST_LETTERS]
    if not entries:
        return []
    usual = np.quantile([len(phones) / len(letters) for letters, phones in entries], 0.95)
    widest = int(np.clip(np.ceil(usual + 0.5), 2, MOST_PHONES))
    entries = [(letters, phones) for letters, phones in entries if len(phones) <= widest * len(letters)]
    if not entries:
        return []

    alphabet: dict[str, int] = defaultdict(count().__next__)
    runs: dict[tuple[str, ...], int] = defaultdict(count().__next__)
    spelt = np.fromiter((alphabet[letter] for letters, _ in entries for letter in letters), np.int64)
    ending = np.fromiter(  # the runs of each length that end at each place of each entry
        (
            runs[phones[end - length : end]] if length <= end else -1
            for _, phones in entries
            for end in range(len(phones) + 1)
            for length in range(widest + 1)
        ),
        np.int64,
    ).reshape(-1, widest + 1)
    shapes = np.array([(len(letters), len(phones) + 1) for letters, phones in entries])
    cells, pairs = _number_graphones(spelt, ending, shapes, len(runs))
    letter, run = np.divmod(pairs, len(runs))

    weights = UNEVEN ** np.abs(np.array([len(phones) for phones in runs])[run] - 1.0)
    for _ in range(ROUNDS):
        counts = _expected_counts(cells, shapes, weights) + 1e-6
        weights = counts / np.bincount(letter, counts)[letter]
    best = _best_cuts(cells, shapes, weights)

    symbols, sounds = list(alphabet), list(runs)
    names = {
        each: "\t".join([symbols[letter[each]], *sounds[run[each]]]) for each in np.unique(best).tolist()
    }
    graphones, bounds = [names[each] for each in best.tolist()], bounds_of(shapes[:, 0]).tolist()
    return [graphones[first:last] for first, last in pairwise(bounds)]


@kernel
def _number_graphones(
    spelt: np.ndarray, ending: np.ndarray, shapes: np.ndarray, runs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The graphone, or -1, of each letter with each run of its entry; and each graphone's letter and run."""
    cells = np.full(((shapes[:, 0] * shapes[:, 1]).sum(), ending.shape[1]), -1, np.int32)
    numbers = {-1: -1}
    row = first_letter = first_end = 0
    for letters, ends in shapes:
        for letter in spelt[first_letter : first_letter + letters]:
            for end in range(ends):
                for length in range(min(end + 1, ending.shape[1])):
                    pair = letter * runs + ending[first_end + end, length]
                    cells[row, length] = numbers.setdefault(pair, len(numbers) - 1)
                row += 1
        first_letter, first_end = first_letter + letters, first_end + ends
    return cells, np.array(list(numbers.keys()))[1:]


@kernel
def _forward(grid: np.ndarray, weights: np.ndarray, summed: bool) -> np.ndarray:
    """The weight of all ways, or of the best, in which so many letters give so many phones."""
    forward = np.zeros((grid.shape[0] + 1, grid.shape[1]))
    forward[0, 0] = 1
    for letter, end, length in np.ndindex(grid.shape):
        if length <= end:
            way, so_far = (
                forward[letter, end - length] * weights[grid[letter, end, length]],
                forward[letter + 1, end],
            )
            forward[letter + 1, end] = so_far + way if summed else max(so_far, way)
    return forward


@kernel
def _expected_counts(cells: np.ndarray, shapes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts, row = np.zeros(len(weights)), 0
    for letters, ends in shapes:
        grid = cells[row : row + letters * ends].reshape(letters, ends, -1)
        forward, backward = _forward(grid, weights, True), np.zeros((letters + 1, ends))
        backward[-1, -1] = 1 / max(forward[-1, -1], 1e-300)
        for letter in range(letters - 1, -1, -1):
            for end in range(ends):
                for length in range(min(end + 1, grid.shape[2])):
                    graphone = grid[letter, end, length]
                    onward = weights[graphone] * backward[letter + 1, end]
                    backward[letter, end - length] += onward
                    counts[graphone] += forward[letter, end - length] * onward
        row += letters * ends
    return counts


@kernel
def _best_cuts(cells: np.ndarray, shapes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The graphone of every letter."""
    best, row, first = np.empty(shapes[:, 0].sum(), np.int64), 0, 0
    for letters, ends in shapes:
        grid = cells[row : row + letters * ends].reshape(letters, ends, -1)
        forward, end = _forward(grid, weights, False), ends - 1
        for letter in range(letters - 1, -1, -1):
            top, taken = -1.0, 0
            for length in range(min(end + 1, grid.shape[2])):
                way = forward[letter, end - length] * weights[grid[letter, end, length]]
                if way > top * (1 + 1e-9):  # so that ties, as of doubled letters, always fall the same way
                    top, taken = way, length
            best[first + letter] = grid[letter, end, taken]
            end -= taken
        row, first = row + letters * ends, first + letters
    return best

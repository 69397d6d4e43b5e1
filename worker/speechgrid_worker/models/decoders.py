"""Word decoders over phoneme hypotheses: DTW, and the modified weighted Levenshtein distance (MWLD)."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from speechgrid_worker.models.patterns import THIRDS
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of
from speechgrid_worker.models.trellis import LANES, Chains, Moves, batches, best_cells, word_scores

NATS_PER_DISTANCE = 20.0
CROWDING = 1 / 30  # the power of a phone's pattern count by which its distances are stretched
WORST_FIT = -25.0  # nats; also the fit of a phone that has no pattern
# Nats for each move. Entering pays, or a short word would match a long one by passing over its brief sounds.
DTW_MOVES = (1.0, 0.0, -1.0)
MWLD_SOFTNESS = 0.06  # the power that flattens likelihoods, so that runners-up still count
MWLD_CONTINUATION = 0.15

Spellings = Sequence[Sequence[Sequence[int]]]  # each word's pronunciations, as phone indices


def stretch_of(counts: np.ndarray) -> np.ndarray:
    """Each phone's nats per distance. A frequent phone has some pattern near any frame, so it pays more."""
    return (np.maximum(counts, 1) ** CROWDING * NATS_PER_DISTANCE).astype(np.float32)


def frame_fits(squares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Log-likelihoods, with each frame's best at 0: [frame, phone, third]."""
    fits = np.sqrt(np.abs(squares)) * -stretch_of(counts)[:, None, None]
    fits -= fits.max(axis=(0, 1))
    return np.ascontiguousarray(np.maximum(fits, WORST_FIT, out=fits).transpose(2, 0, 1))


class Decoder(ABC):
    """Cuts a word into steps, gives each step a hypothesis for every unit, and ranks the dictionary."""

    moves: Moves
    lead: float | None  # the score of a step before the word's first unit, if there may be any
    nats: float  # about how many nats of likelihood one point of score is worth

    def __init__(self, spellings: Spellings):
        self._units = [[self._units_of(phones) for phones in ways] for ways in spellings]
        self._chains = Chains.of(self._units)

    @abstractmethod
    def hypotheses(self, fits: np.ndarray, bounds: np.ndarray) -> Sequences:
        """From the frames' fits to a row of hypotheses for each step."""

    @abstractmethod
    def sources(self, fits: np.ndarray, steps: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, ...]:
        """The frames, phones and thirds of one word's fits that made these hypotheses."""

    @abstractmethod
    def _units_of(self, phones: Sequence[int]) -> list[int]: ...

    def scores(self, hypotheses: Sequences) -> np.ndarray:
        scores = np.empty((len(hypotheses), len(self._units)), np.float32)
        for batch in batches(hypotheses.bounds):
            fits = np.ascontiguousarray(hypotheses.frames[batch.rows.ravel()].T)
            opening = batch.opening(
                None if self.lead is None else np.full(len(batch.rows) * LANES, self.lead)
            )
            lanes = word_scores(fits, self._chains, self.moves, opening, batch.finish(), len(self._units))
            scores[batch.clips] = lanes[: len(batch.clips)]
        return scores

    def path(self, hypotheses: np.ndarray, word: int) -> tuple[np.ndarray, np.ndarray]:
        """The steps and units by which one clip best reads as a word."""
        paths = (
            best_cells(hypotheses.T, np.array(units), self.moves, self.lead) for units in self._units[word]
        )
        return max(paths, key=lambda path: path[0])[1:]

    def phone_rank(self, hypotheses: np.ndarray, word: int, phones: int) -> float:
        """Along the word's path, the mean rank of its phones among all the phones."""
        steps, units = self.path(hypotheses, word)
        by_phone = hypotheses[steps].reshape(len(steps), phones, -1).max(axis=2, initial=WORST_FIT)
        own = by_phone[np.arange(len(steps)), units * phones // hypotheses.shape[1]]
        return float((by_phone >= own[:, None]).sum() / len(steps)) if len(steps) else float(phones)


class Dtw(Decoder):
    """A step is a frame, and a unit is a third of a phone."""

    def __init__(self, spellings: Spellings, phones: int):
        super().__init__(spellings)
        self.moves, self.lead, self.nats = Moves.of(phones * THIRDS, DTW_MOVES, (1, 1, 1)), None, 1.0

    def hypotheses(self, fits: np.ndarray, bounds: np.ndarray) -> Sequences:
        return Sequences(fits.reshape(len(fits), -1), bounds)

    def sources(self, fits: np.ndarray, steps: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, ...]:
        return steps, *np.divmod(units, THIRDS)

    def _units_of(self, phones: Sequence[int]) -> list[int]:
        return [phone * THIRDS + third for phone in phones for third in range(THIRDS)]


class Mwld(Decoder):
    """A step is a segment, a unit is a phone, and a hypothesis is a likelihood from 0 to 1 for the best.

    A likely hypothesis takes `substitution_reduction` units off the cost of reading the segment as that
    phone. It also takes a small share off inserting the segment after that phone, as phones outlast segments.
    """

    def __init__(self, spellings: Spellings, phones: int, constants: Mapping[str, float], frame_step: float):
        super().__init__(spellings)
        unit, insertion = constants["replacement"], constants["insertion"]
        full, reduction = constants["substitution_coefficient"], constants["substitution_reduction"]
        costs = (-unit * full, -insertion, -constants["deletion"])
        refunds = (
            unit * reduction,
            insertion * MWLD_CONTINUATION,
            unit * constants["deletion_reduction"],
        )
        self.moves, self.lead, self.nats = Moves.of(phones, costs, refunds), -insertion, 600.0
        self._segment = max(1, round(constants["segment"] / frame_step))

    def hypotheses(self, fits: np.ndarray, bounds: np.ndarray) -> Sequences:
        counts = -(-np.diff(bounds) // self._segment)
        segments = bounds_of(counts)
        starts = (
            bounds[:-1].repeat(counts)
            + (np.arange(segments[-1]) - segments[:-1].repeat(counts)) * self._segment
        )
        by_phone = np.maximum.reduce([fits[:, :, third] for third in range(THIRDS)])
        means = np.add.reduceat(by_phone, starts) / np.diff(starts, append=len(fits))[:, None]
        likelihoods = np.exp(MWLD_SOFTNESS * (means - means.max(axis=1, keepdims=True)))
        return Sequences(likelihoods.astype(np.float32), segments)

    def sources(self, fits: np.ndarray, steps: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, ...]:
        edges = np.append(np.arange(0, len(fits), self._segment), len(fits))
        frames, phones = rows_of(edges, steps), units.repeat(np.diff(edges)[steps])
        return frames, phones, fits[frames, phones].argmax(axis=1)

    def _units_of(self, phones: Sequence[int]) -> list[int]:
        return list(phones)

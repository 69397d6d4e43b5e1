"""The forced aligner: speaker-adapted monophones on static cepstra, with posterior-mean boundaries."""

import numpy as np

from speechgrid_shared.continuous import Step, aligner_schedule
from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous.boundaries import expected_starts, phone_ranks
from speechgrid_worker.continuous.model import ContinuousModel
from speechgrid_worker.models.alignment import align_adapting, mistranscribed, retimed, segments, unaligned
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.training import map_adapted
from speechgrid_worker.systems.continuous import ContinuousHmm

# The mixtures adapt to the clips' own transcripts for the timings, but not for judging those transcripts.
MAP_ROUNDS = 2


class Aligner(ContinuousHmm):
    def align(self, model: Arrays, clips: Clips) -> Arrays:
        """Which clips failed, and rows of [clip, label, start, end] for the words and phones of the others.

        Times are fractional frames. A word's confidence is 1 if no phone fits any of its frames better than
        the aligned one, and 0 at chance.
        """
        current = ContinuousModel.from_arrays(model)
        acoustic, (plain, times) = current.acoustic, current.features(clips, self.normalise)
        found, adapted = align_adapting(acoustic, plain, self._spoken(plain), rounds=2)
        failed, data, own_model = mistranscribed(found, plain), adapted.sequences, acoustic
        for _ in range(MAP_ROUNDS):
            trusted = np.where(failed.repeat(data.lengths), -1, found.contexts)
            own_model = map_adapted(acoustic, adapted, trusted, passes=3)
            found = self._align(own_model, adapted)
        failed |= unaligned(found.contexts, plain)
        words, phones = (
            rows[~failed[rows[:, 0]]] for rows in segments(acoustic.inventory, found, data.bounds)
        )

        # After a pause, a frame counts as speech once the very end of its window holds some.
        overlap = self.settings["window"] / self.settings["step"] - 1
        starts, ends, ranks = np.zeros((3, len(data.frames)))
        for clip in np.flatnonzero(~failed):
            own = slice(data.bounds[clip], data.bounds[clip + 1])
            frames, contexts = data.frames[own], found.contexts[own]
            expected = expected_starts(own_model, own_model.mixtures.log_densities(frames), contexts)
            expected[1:-1] += overlap * ((found.words[own][:-1] < 0) & (found.words[own][1:] >= 0))
            starts[own], ends[own] = _restored(expected, times[own])
            ranks[own] = phone_ranks(acoustic, acoustic.mixtures.log_densities(frames), contexts)

        sums = np.diff(np.append(0, np.cumsum(ranks))[data.bounds[words[:, :1]] + words[:, 2:]]).ravel()
        return {
            "failed": failed,
            "units": acoustic.inventory.names,
            "words": retimed(words, data.bounds, starts, ends),
            "phones": retimed(phones, data.bounds, starts, ends),
            "confidences": np.maximum(sums, 0) / (words[:, 3] - words[:, 2]),
        }

    def _schedule(self) -> list[Step]:
        return aligner_schedule(self.settings)

    def _reach(self, width: int) -> int:
        return 0


def _restored(expected: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When what each frame begins starts, and when what it closes ends, with digital silence put back.

    A boundary at such a silence stays on its edges.
    """
    boundaries = np.arange(len(expected))
    gaps = np.append(np.diff(times, prepend=times[0]) > 1, False)
    expected = np.where(gaps, boundaries, expected)
    after = np.clip(np.floor(expected[:-1]).astype(int), 0, len(times) - 1)
    before = np.clip(np.ceil(expected[1:]).astype(int) - 1, 0, len(times) - 1)
    return expected[:-1] + times[after] - after, expected[1:] + times[before] - before

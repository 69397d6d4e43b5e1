"""A left-to-right GMM-HMM for each word. Pass 0 finds how long the words are, and so their states."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass, word_schedule
from speechgrid_worker.models import training
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.systems.hmm import GmmHmm

# A word has this many states times the root of its usual frames: long words shrink the most when hurried.
STATES_PER_ROOT_FRAME = 1.8


class WordHmm(GmmHmm):
    fmllr_rounds, self_training_rounds = 3, 2

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        if number > 0:
            return super().accumulate(number, model, clips, state)
        seen = Counter(zip(clips.word.tolist(), clips.sequences.lengths.tolist(), strict=True))
        return _histogram(seen, np.array(clips.sequences.frames.shape[1])), {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        if number > 0:
            return super().combine(number, statistics)
        seen: Counter[tuple[str, int]] = Counter()
        for part in statistics:
            pairs = zip(part["words"].tolist(), part["lengths"].tolist(), strict=True)
            seen.update(dict(zip(pairs, part["counts"].tolist(), strict=True)))
        return _histogram(seen, part["width"])

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        if number > 0:
            return super().update(number, model, statistics)
        states = {}
        for word, rows in groups_of(statistics["words"]).items():
            usual = np.median(statistics["lengths"][rows].repeat(statistics["counts"][rows]))
            states[word] = self.settings["states"] or int(STATES_PER_ROOT_FRAME * np.sqrt(usual))
        return training.untrained(Inventory.of(states), int(statistics["width"])).to_arrays()

    def _schedule(self) -> dict[int, Pass]:
        return dict(enumerate(word_schedule(self.settings), start=1))

    def _lexicon(self, words: Iterable[str]) -> Lexicon:
        return {word: [[word]] for word in words}


def _histogram(seen: Counter[tuple[str, int]], width: np.ndarray) -> Arrays:
    """How many clips there are of each word and length."""
    words, lengths = map(np.array, zip(*seen, strict=True))
    return {"words": words, "lengths": lengths, "counts": np.array(list(seen.values())), "width": width}

"""A left-to-right GMM-HMM for each word. Pass 0 finds how long the words are, and so their states."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass, word_schedule
from speechgrid_worker.features.normalise import PRIOR, prior_of
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.loudness import audible, spoken_lengths
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.systems.hmm import VOCABULARY_SIZE, GmmHmm
from speechgrid_worker.systems.variety import effective_size

# A word has this many states times the root of its spoken frames: long words shrink the most when hurried.
STATES_PER_ROOT_FRAME = 2.0


class WordHmm(GmmHmm):
    fmllr_rounds, self_training_rounds = 3, 2
    independent_leads = True

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        if number > 0:
            return super().accumulate(number, model, clips, state)
        clips = audible(clips)
        seen = Counter(zip(clips.word.tolist(), spoken_lengths(clips).tolist(), strict=True))
        width = np.array(clips.sequences.frames.shape[1])
        return {**_histogram(seen), "width": width, PRIOR: prior_of(clips, self.normalise)}, {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        if number > 0:
            return super().combine(number, statistics)
        seen: Counter[tuple[str, int]] = Counter()
        priors = []
        for part in statistics:
            pairs = zip(part["words"].tolist(), part["lengths"].tolist(), strict=True)
            seen.update(dict(zip(pairs, part["counts"].tolist(), strict=True)))
            priors.append(part[PRIOR])
        return {**_histogram(seen), "width": part["width"], PRIOR: np.sum(priors, axis=0)}

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        if number > 0:
            return {**super().update(number, model, statistics), VOCABULARY_SIZE: model[VOCABULARY_SIZE]}
        states = {}
        for word, rows in groups_of(statistics["words"]).items():
            usual = np.median(statistics["lengths"][rows].repeat(statistics["counts"][rows]))
            states[word] = self.settings["states"] or int(STATES_PER_ROOT_FRAME * np.sqrt(usual))
        flat = training.untrained(Inventory.of(states), int(statistics["width"]))
        size = effective_size(statistics["words"].repeat(statistics["counts"]))
        return {**flat.to_arrays(), PRIOR: statistics[PRIOR], VOCABULARY_SIZE: np.array(size)}

    def _vocabulary_size(self, model: Arrays, acoustic: AcousticModel) -> float:
        return float(model[VOCABULARY_SIZE])

    def _check(self, acoustic: AcousticModel, statistics: Arrays) -> None:
        inventory = acoustic.inventory
        frames = np.add.reduceat(
            acoustic.mixtures.per_state(statistics["moments"][:, 0]), inventory.bounds[:-1]
        )
        for unit in range(FIRST_SPEECH_STATE, len(frames)):
            if not frames[unit]:
                word, states = inventory.names[unit], np.diff(inventory.bounds)[unit]
                raise InputError(
                    f"no training clip of '{word}' aligns: its model has {states} states, and a clip needs "
                    "a frame of sound for each; lower 'states'"
                )

    def _schedule(self) -> dict[int, Pass]:
        return dict(enumerate(word_schedule(self.settings), start=1))

    def _lexicon(self, words: Iterable[str]) -> Lexicon:
        return {word: [[word]] for word in words}


def _histogram(seen: Counter[tuple[str, int]]) -> Arrays:
    """How many clips there are of each word and length."""
    words, lengths = map(np.array, zip(*seen, strict=True))
    return {"words": words, "lengths": lengths, "counts": np.array(list(seen.values()))}

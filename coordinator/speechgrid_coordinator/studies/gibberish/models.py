"""The jobs that gather a task's words, train its models and score the words."""

from collections.abc import Mapping
from functools import cache

from speechgrid_coordinator.cuts.cut_set import speaker_sets
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.training import FAN_IN, projection_of, spread_training
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Gather, Speech
from speechgrid_shared.kinds.recognition import ScoreWords
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.plugins import WORDS_HMM
from speechgrid_shared.subsets import Subset

SECONDS_PER_GAUSSIAN_FRAME = 3e-9
SET_SECONDS = 900.0  # of a task's training words in one job
MOST_SHARDS = 100  # that one job gathers them from
MOST_SETS = 8  # in one job of a pass; with one each, a large corpus would be held up by dispatching


class TaskWords:
    """One task's words in their roles. `seconds` are those of its training words."""

    def __init__(
        self, settings: Gibberish, name: str, roles: dict[str, Subset], seconds: float, frames: Frames
    ):
        self._settings, self._name, self._roles, self._seconds, self._frames = (
            settings,
            name,
            roles,
            seconds,
            frames,
        )
        self._projection = projection_of(frames, roles["train"], name)
        self._gathered = cache(self._gather)

    def scored(
        self, model: Mapping[str, int], test: Frames, label: str, test_label: str
    ) -> tuple[Job, list[Job]]:
        """The job whose arrays are the model, and those that score the words. For one set, they are one."""
        settings, sets = self._settings, self._gathered(self._frames)
        method = settings.model_dump(include={"engine", "topology", "iterations", "variance_floor"}) | dict(
            model
        )
        frames = self._seconds / self._frames.front_end.step
        each_pass = frames * model["states"] * (model["mixtures"] + 10) * SECONDS_PER_GAUSSIAN_FRAME
        cost = each_pass * settings.iterations
        if len(sets) == 1:
            trained = Job(ScoreWords(sets[0], method), stage="train and score", label=label, cost=cost)
            if test is self._frames:
                return trained, [trained]
        else:
            together = min(MOST_SETS, len(sets) // FAN_IN) or 1
            training = [
                Speech([*sets[first : first + together]], Subset(role="train"))
                for first in range(0, len(sets), together)
            ]
            trained = spread_training(
                SystemSpec(WORDS_HMM, method), 1 + settings.iterations, training, label, cost
            )
        return trained, [
            Job(
                ScoreWords(words, method, trained),
                stage="score",
                label=test_label,
                cost=each_pass / len(sets),
            )
            for words in self._gathered(test)
        ]

    def _gather(self, test: Frames) -> list[Job]:
        """In sets of whole speakers. hmmlearn can only take all the words at once."""
        frames, corpus = self._frames, self._frames.corpus
        least = corpus.seconds * min(SET_SECONDS / self._seconds, MOST_SHARDS / len(corpus.shards))
        whole = self._settings.engine == "hmmlearn" or least >= corpus.seconds
        jobs = []
        for own in [range(len(corpus.shards))] if whole else speaker_sets(corpus.seconds_by_shard, least):
            shards: list[Input] = [frames.shards[place] for place in own]
            tested: list[Input] | None = None if test is frames else [test.shards[place] for place in own]
            gather = Gather(shards, tested, self._projection, self._roles, frames.features.normalise)
            jobs.append(Job(gather, label=self._name, cost=0.005 * len(own)))
        return jobs

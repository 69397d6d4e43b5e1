"""The jobs that gather a task's words, train its models and score the words."""

from collections.abc import Mapping
from functools import cache
from math import ceil

from speechgrid_coordinator.cuts.cut_set import speaker_sets
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.training import projection_of, spread_training
from speechgrid_shared.cuts import evenly
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Gather, Speech
from speechgrid_shared.kinds.recognition import ScoreWords
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.plugins import WORDS_HMM
from speechgrid_shared.subsets import Subset

SECONDS_PER_GAUSSIAN_FRAME = 2e-9
WHOLE_SECONDS, SET_SECONDS = 900.0, 300.0  # of a task's training words: the most that stay whole, and a set
MOST_SHARDS = 100  # that one job gathers them from
# A pass has a job for each tenth of a second of its cost, since more would only wait to be dispatched.
JOB_SECONDS, MOST_JOBS, MOST_SETS = 0.1, 48, 24


class TaskWords:
    """One task's words in their roles. `seconds` are those of its training words."""

    def __init__(
        self, settings: Gibberish, name: str, roles: dict[str, Subset], seconds: float, frames: Frames
    ):
        self._settings, self._name, self._roles = settings, name, roles
        self._seconds, self._frames = seconds, frames
        self.projection = projection_of(frames, roles["train"], name)
        self._gathered = cache(self._gather)

    def scored(
        self, model: Mapping[str, int], test: Frames, label: str, test_label: str
    ) -> tuple[Job, list[Job]]:
        """The job whose arrays are the model, and those that score the words. For one set, they are one."""
        settings, sets = self._settings, self._gathered(self._frames)
        method = settings.model_dump(include={"engine", "topology", "iterations", "variance_floor"})
        method.update(model)
        frames = self._seconds / self._frames.front_end.step
        each_pass = frames * model["states"] * (model["mixtures"] + 10) * SECONDS_PER_GAUSSIAN_FRAME
        cost, jobs = each_pass * settings.iterations, min(ceil(each_pass / JOB_SECONDS), MOST_JOBS)
        if len(sets) == 1:
            trained = Job(ScoreWords(sets, method), stage="train and score", label=label, cost=cost)
            if test is self._frames:
                return trained, [trained]
        else:
            training = [Speech(own, Subset(role="train")) for own in _shared_out(sets, jobs)]
            system = SystemSpec(WORDS_HMM, method)
            trained = spread_training(system, 1 + settings.iterations, training, label, cost)
        scores = [ScoreWords(own, method, trained) for own in _shared_out(self._gathered(test), jobs)]
        return trained, [Job(each, stage="score", label=test_label, cost=each_pass / jobs) for each in scores]

    def _gather(self, test: Frames) -> list[Input]:
        """In sets of whole speakers. hmmlearn can only take all the words at once."""
        frames, corpus = self._frames, self._frames.corpus
        share = min(SET_SECONDS / self._seconds, MOST_SHARDS / len(corpus.shards))
        small = self._seconds <= WHOLE_SECONDS and len(corpus.shards) <= MOST_SHARDS
        sets = [list(range(len(corpus.shards)))]
        if not (small or self._settings.engine == "hmmlearn"):
            sets = speaker_sets(corpus.seconds_by_shard, share * corpus.seconds)
        jobs: list[Input] = []
        for own in sets:
            shards: list[Input] = [frames.shards[place] for place in own]
            tested: list[Input] | None = None if test is frames else [test.shards[place] for place in own]
            gather = Gather(shards, tested, self.projection, self._roles, frames.features.normalise)
            jobs.append(Job(gather, label=self._name, cost=0.005 * len(own)))
        return jobs


def _shared_out(sets: list[Input], jobs: int) -> list[list[Input]]:
    return evenly(sets, min(len(sets), max(jobs, ceil(len(sets) / MOST_SETS))))

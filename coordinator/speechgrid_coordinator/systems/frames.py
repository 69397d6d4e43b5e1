"""The jobs that turn a corpus into frames, and the sets of those that other jobs take."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from pydantic import Field

from speechgrid_coordinator.cuts.cut_set import CutSet, Shard, speaker_sets
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.systems.features import EMBEDDING, Features
from speechgrid_coordinator.systems.weights import converted
from speechgrid_shared.cuts import Unit
from speechgrid_shared.effects import CLEAN, Effects
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Bundle
from speechgrid_shared.kinds.features import Embed, ExtractFeatures, SliceFrames, Speech
from speechgrid_shared.kinds.pretrained import ModelName
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING, Subset

# Each set costs a pass one model and its statistics, which grow with the corpus. So sets grow too.
SET_SECONDS, LONGEST_SET, SETS = 600.0, 1350.0, 48
EMBEDDING_REAL_TIME_FACTOR = 0.04


class EmbeddingFeatures(Features):
    """Features of kind embedding, once their model has been found."""

    weights: Any = Field(exclude=True)  # as `converted` gives them


def with_rate(features: Features, *corpora: CutSet) -> Features:
    """At the lowest of the corpora's rates, all their recordings have the same band of frequencies."""
    rate = features.sample_rate or min(corpus.rate for corpus in corpora)
    return features.model_copy(update={"sample_rate": rate})


def prepared(features: Features, store: Store, *corpora: CutSet) -> Plan[Features]:
    """With all that the corpora, or a pretrained model, decide."""
    if features.kind != EMBEDDING:
        return with_rate(features, *corpora)
    assert features.model and features.layer is not None
    model = yield from converted(
        ModelName(features.model, "embedding"), "int8", store, ["features"], [features.layer]
    )
    decided: dict[str, Any] = {"sample_rate": model.rate, "step": model.step, "weights": model}
    return EmbeddingFeatures.model_construct(**dict(features) | decided)


def front_end_of(features: Features) -> FrontEnd:
    assert features.sample_rate, "with_rate settles this"
    settings = features.model_dump(include=set(FrontEnd._fields))
    return FrontEnd(rate=features.sample_rate, **settings)


class Frames:
    """The features of a corpus's words, sentences or utterances. Only the shards that a job needs are run."""

    def __init__(
        self,
        corpus: CutSet,
        features: Features,
        unit: Unit,
        effects: Effects = CLEAN,
        words: Iterable[str] | None = None,
    ):
        """If the unit is words, `words` may name the only ones that will be asked for."""
        self.corpus, self.features, self.front_end = corpus, features, front_end_of(features)
        self.unit, self.effects = unit, effects
        self._words = None if words is None else tuple(sorted(set(words)))
        self.projection: Job | None = None  # onto principal components, which wide frames need
        if corpus.isolated:
            unit = "words"  # all units are then the same cuts, and share their jobs
        self.shards = [self._job(shard, unit, number) for number, shard in enumerate(corpus.shards, 1)]

    def speech(self, shards: Iterable[int], subset: Subset = EVERYTHING) -> Speech:
        return Speech([self.shards[place] for place in shards], self.corpus.within(subset), self.projection)

    def seconds(self, shards: Iterable[int]) -> float:
        return sum(self.corpus.shards[place].summary.seconds for place in shards)

    def through(self, projection: Job | None) -> "Frames":
        if projection is None:
            return self
        _ = self.bundle  # made once, and shared by the copies
        projected = copy(self)
        projected.projection = projection
        return projected

    def sources(self) -> dict[str, str | None]:
        """The keys of what it takes, beside the settings, to make such frames of new audio."""
        weights = self.features.weights.job.key if isinstance(self.features, EmbeddingFeatures) else None
        return {"weights": weights, "projection": self.projection.key if self.projection else None}

    @cached_property
    def sets(self) -> Sequence[list[int]]:
        least = max(SET_SECONDS, min(self.corpus.seconds / SETS, LONGEST_SET))
        return speaker_sets(self.corpus.seconds_by_shard, least)

    @cached_property
    def bundle(self) -> Job:
        return Job(Bundle([[self.shards[place] for place in own] for own in self.sets]), cost=0)

    def _job(self, shard: Shard, unit: Unit, number: int) -> Job:
        features, seconds = self.features, shard.summary.seconds
        label = f"{features.kind} of {self.corpus.name}, shard {number}"
        if not isinstance(features, EmbeddingFeatures):
            extract = ExtractFeatures(
                shard.cuts, shard.audio, unit, self.front_end, self.effects, self._words
            )
            return Job(extract, label=label, cost=seconds / 1000)
        assert features.layer is not None
        embed = Embed(
            shard.cuts,
            shard.audio,
            features.weights.job,
            features.layer,
            self.effects,
            features.weights.needs,
        )
        whole = Job(embed, stage="features", label=label, cost=seconds * EMBEDDING_REAL_TIME_FACTOR)
        return Job(
            SliceFrames(whole, shard.cuts, unit, self.front_end, self.effects.speed), label=label, cost=0.02
        )

"""The jobs that turn a corpus into frames, and the sets of those that other jobs take."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from speechgrid_coordinator.cuts.cut_set import CutSet, speaker_sets
from speechgrid_coordinator.systems.features import Features
from speechgrid_shared.cuts import Unit
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Bundle
from speechgrid_shared.kinds.features import ExtractFeatures, Speech
from speechgrid_shared.subsets import EVERYTHING, Subset

SET_SECONDS = 600.0


def with_rate(features: Features, *corpora: CutSet) -> Features:
    """At the lowest of the corpora's rates, all their recordings have the same band of frequencies."""
    rate = features.sample_rate or min(corpus.rate for corpus in corpora)
    return features.model_copy(update={"sample_rate": rate})


def front_end_of(features: Features) -> FrontEnd:
    assert features.sample_rate, "with_rate settles this"
    settings = features.model_dump(include=set(FrontEnd._fields))
    return FrontEnd(rate=features.sample_rate, **settings)


class Frames:
    """The features of a corpus's words, sentences or utterances. Only the shards that a job needs are run."""

    def __init__(self, corpus: CutSet, features: Features, unit: Unit):
        self.corpus, self.features, self.front_end = corpus, features, front_end_of(features)
        if corpus.isolated:
            unit = "words"  # all three are then the same cuts, and share their jobs
        self.shards = [
            Job(
                ExtractFeatures(shard.cuts, shard.audio, unit, self.front_end),
                label=f"{features.kind} of {corpus.name}, shard {number}",
                cost=shard.summary.seconds / 1000,
            )
            for number, shard in enumerate(corpus.shards, 1)
        ]

    def speech(self, shards: Iterable[int], subset: Subset = EVERYTHING) -> Speech:
        return Speech([self.shards[place] for place in shards], self.corpus.within(subset))

    def seconds(self, shards: Iterable[int]) -> float:
        return sum(self.corpus.shards[place].summary.seconds for place in shards)

    @cached_property
    def sets(self) -> Sequence[list[int]]:
        return speaker_sets(self.corpus.seconds_by_shard, SET_SECONDS)

    @cached_property
    def bundle(self) -> Job:
        return Job(Bundle([[self.shards[place] for place in own] for own in self.sets]), cost=0)

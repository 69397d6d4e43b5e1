"""The jobs that turn cuts into frames."""

import msgspec

from speechgrid_shared import plugins
from speechgrid_shared.cuts import Unit
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import AudioList, Input, Needs, Params
from speechgrid_shared.subsets import Side, Subset


class ExtractFeatures(Params, frozen=True):
    """A shard's words, sentences or utterances as a table of cuts, and their frames without deltas."""

    kind = "features"
    version = 3
    handler = "speechgrid_worker.handlers.features:extract"
    libraries = ("soundfile", "soxr", "av", "PyWavelets")

    cuts: Input
    audio: AudioList
    unit: Unit
    front_end: FrontEnd

    def needs(self) -> Needs:
        return Needs(packages=plugins.packages("features", self.front_end.kind))


class Speech(msgspec.Struct, frozen=True):
    """The frames of a subset of some shards of features, which a job holds and normalises together."""

    shards: list[Input]
    subset: Subset = Subset()


class Gather(Params, frozen=True):
    """A few words out of many shards, as one. Each role is normalised apart, and named in a column."""

    kind = "gather"
    version = 2
    handler = "speechgrid_worker.handlers.features:gather"

    shards: list[Input]
    words: tuple[str, ...]
    sides: tuple[Side, ...]  # of the words
    gibberish: tuple[str, ...]
    gibberish_from: Subset
    normalise: str

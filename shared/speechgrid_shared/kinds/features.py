"""The jobs that turn cuts into frames."""

import msgspec

from speechgrid_shared import plugins
from speechgrid_shared.cuts import Unit
from speechgrid_shared.effects import CLEAN, Effects
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import AudioList, Input, Needs, Params
from speechgrid_shared.subsets import Subset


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
    effects: Effects = CLEAN
    words: tuple[str, ...] | None = None  # if the unit is words, only these are wanted

    def needs(self) -> Needs:
        return Needs(packages=plugins.packages("features", self.front_end.kind))


class Embed(Params, frozen=True):
    """A pretrained model's frames of a shard's whole utterances."""

    kind = "embed"
    version = 2
    handler = "speechgrid_worker.handlers.features:embed"
    libraries = ("soundfile", "soxr", "av")

    cuts: Input
    audio: AudioList
    model: Input
    layer: int
    effects: Effects
    wants: Needs

    def needs(self) -> Needs:
        return self.wants


class SliceFrames(Params, frozen=True):
    """A shard of features, whose frames are stretches of those that `Embed` made."""

    kind = "slice"
    version = 1
    handler = "speechgrid_worker.handlers.features:slice_frames"
    forwards = True

    whole: Input
    cuts: Input
    unit: Unit
    front_end: FrontEnd
    speed: float


class Speech(msgspec.Struct, frozen=True):
    """The frames of a subset of some shards of features, which a job holds and normalises together."""

    shards: list[Input]
    subset: Subset = Subset()
    projection: Input | None = None  # onto principal components, before deltas are added


class Gather(Params, frozen=True):
    """A few words out of many shards, as one. Each role is normalised apart, and named in a column."""

    kind = "gather"
    version = 2
    handler = "speechgrid_worker.handlers.features:gather"

    shards: list[Input]
    test_shards: list[Input] | None  # the same under the test's condition, if that differs
    projection: Input | None
    roles: dict[str, Subset]
    normalise: str

"""The jobs that train a system: all its passes in one, or each pass spread over many."""

from typing import Any

import msgspec

from speechgrid_shared import plugins
from speechgrid_shared.jobs import Input, Needs, Params
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.subsets import Subset


class SystemSpec(msgspec.Struct, frozen=True):
    """What a worker makes a system from."""

    name: str
    settings: dict[str, Any]
    normalise: str = "none"
    lexicon: Input | None = None
    files: dict[str, str] = {}  # the digest of each file that the settings name


class SystemJob(Params, frozen=True):
    libraries = ("scipy",)

    system: SystemSpec

    def needs(self) -> Needs:
        return Needs(packages=plugins.packages("recognisers", self.system.name))


class Train(SystemJob, frozen=True):
    kind = "train"
    version = 6
    handler = "speechgrid_worker.handlers.training:train"

    passes: int
    sets: Input  # a bundle of features, with a group for each set
    subset: Subset
    projection: Input | None = None
    start: Input | None = None  # the model that the first pass is given


class Accumulate(SystemJob, frozen=True):
    """One set's statistics in one pass."""

    kind = "accumulate"
    version = Train.version
    handler = "speechgrid_worker.handlers.training:accumulate"

    number: int
    model: Input | None
    speech: Speech
    before: Input | None  # this set's job of the pass before


class Combine(SystemJob, frozen=True):
    """A node in the tree that adds a pass's statistics up."""

    kind = "combine"
    version = Train.version
    handler = "speechgrid_worker.handlers.training:combine"

    number: int
    statistics: list[Input]


class Update(SystemJob, frozen=True):
    """The root of that tree, which gives the next model."""

    kind = "update"
    version = Train.version
    handler = "speechgrid_worker.handlers.training:update"

    number: int
    model: Input | None
    statistics: list[Input]

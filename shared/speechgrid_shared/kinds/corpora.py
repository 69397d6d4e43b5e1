"""The jobs that read a corpus into shards of cuts, and split those."""

import os
from typing import Any, Literal

import msgspec

from speechgrid_shared.jobs import Input, Needs, Params
from speechgrid_shared.subsets import Subset

Values = dict[str, list[str]]  # each field's accepted values


def new_nonce() -> str:
    """For a job that reads the user's files. They may have changed, so every run looks again."""
    return os.urandom(8).hex()


class _Local(Params, frozen=True):
    """It reads the user's own files, and a plan waits for its answer."""

    planning = True

    def needs(self) -> Needs:
        return Needs(local=True)


class ListCorpus(_Local, frozen=True):
    """Walk a corpus, and deal its files into parts."""

    kind = "list"
    version = 1
    handler = "speechgrid_coordinator.cuts.scan_jobs:list_corpus"

    settings: dict[str, Any]
    dictionary: str | None  # to read it with, if it has none of its own
    nonce: str


class ScanPart(Params, frozen=True):
    """Read one part's labels and audio into shards of cuts. A change to a reader raises the version."""

    kind = "scan"
    version = 1
    handler = "speechgrid_coordinator.cuts.scan_jobs:scan_part"
    libraries = ("speechgrid", "soundfile", "av")
    planning = True

    part: Input
    stamp: str  # of its files, by which a worker tells that it sees the very same ones
    nonce: str = ""  # in place of a stamp

    def needs(self) -> Needs:
        return Needs(local=not self.stamp)


class SettleCorpus(_Local, frozen=True):
    """Check what no one part can tell, and sum the parts up."""

    kind = "settle"
    version = 1
    handler = "speechgrid_coordinator.cuts.scan_jobs:settle_corpus"

    name: str
    listing: Input
    parts: list[Input]


class ListSounds(_Local, frozen=True):
    """A folder of noise or of impulse responses, as `effects.Sounds` for each side."""

    kind = "sounds"
    version = 1
    handler = "speechgrid_coordinator.sweeps.sound_files:list_sounds"

    path: str
    what: Literal["noise", "responses"]
    halved: bool  # between the test and training sides
    nonce: str


class Bundle(Params, frozen=True):
    """Groups of results under one key, so that a job on a whole corpus is as quick to plan as any other."""

    kind = "bundle"
    version = 1
    handler = "speechgrid_shared.bundles:bundle"
    planning = True
    forwards = True

    groups: list[list[Input]]


class Chosen(msgspec.Struct, frozen=True, tag=True):
    """One fold, which tests the cuts that have these values."""

    test: Values


class LeaveOneOut(msgspec.Struct, frozen=True, tag=True):
    field: str


class Folds(msgspec.Struct, frozen=True, tag=True):
    """Speakers or recordings are dealt out at random. If there is one speaker, it is the recordings."""

    by: Literal["speaker", "recording"]
    count: int
    seed: int
    exactly: bool = False  # whether too few speakers for this count are an error


class Holdout(msgspec.Struct, frozen=True, tag=True):
    """One fold, in which each of these roles gets a share of the speakers, recordings or words."""

    by: Literal["speaker", "recording", "word"]
    roles: tuple[Literal["test", "dev"], ...]
    share: float
    seed: int


class Apart(msgspec.Struct, frozen=True, tag=True):
    """One fold, which is tested on the items of other corpora."""

    tested: list[Input]


class Sample(msgspec.Struct, frozen=True, tag=True):
    """One fold, which trains on this much and tests nothing. A draw's smaller samples lie in its larger."""

    unit: Literal["speakers", "minutes"]
    size: float
    seed: int
    draw: int


Rule = Chosen | LeaveOneOut | Folds | Holdout | Apart | Sample


class ListItems(Params, frozen=True):
    """What a split needs to know of some shards, which is little, so that one job can split them all."""

    kind = "items"
    version = 1
    handler = "speechgrid_coordinator.splits.items:list_items"
    planning = True

    shards: list[Input]
    first: int  # the first shard's place in its corpus
    within: Subset
    words: tuple[str, ...] | None
    counted: tuple[str, ...]
    by_word: bool


class Split(Params, frozen=True):
    """Make the table that `subsets.Side` reads, and a summary of each fold."""

    kind = "split"
    version = 2
    handler = "speechgrid_coordinator.splits.splitter:split"
    planning = True

    items: list[Input]
    by_word: bool  # whether they are words, and not utterances
    rule: Rule
    train: Values | None
    adapt: Values | None


class Pronounce(Params, frozen=True):
    """A lexicon from the phone timings of some cuts."""

    kind = "pronounce"
    version = 1
    handler = "speechgrid_worker.handlers.pronouncing:pronounce"
    planning = True

    shards: Input  # a bundle
    subset: Subset

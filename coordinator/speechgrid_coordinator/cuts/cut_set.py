"""Shards of cuts, and the sets of them that jobs take."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple, TypeVar

import msgspec

from speechgrid_shared.cuts import SPEAKER_SECONDS, Cut, Summary, evenly, shards_of
from speechgrid_shared.effects import Sounds
from speechgrid_shared.jobs import AudioList, Input, Job
from speechgrid_shared.kinds.corpora import Bundle
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset

T = TypeVar("T")
Seconds = Mapping[int, Mapping[str, float]]  # by the shard's place, and then by speaker


class Shard(NamedTuple):
    cuts: Input
    audio: AudioList
    summary: Summary


@dataclass(frozen=True)
class CutSet:
    name: str
    shards: Sequence[Shard]  # a speaker's are neighbours
    rate: int  # the sample rate that suits it
    words: Mapping[str, int] = field(default_factory=dict)  # how often each is said
    sexes: Mapping[str, str] = field(default_factory=dict)  # by speaker, where they are known
    fields: Sequence[str] = ()
    left_out: int = 0  # bad recordings that the user chose to skip
    dictionary: str | None = None  # its own pronunciations
    encoding: str = "utf-8"
    own_phones: bool = False  # whether it has phone timings in a phone set other than ARPAbet
    phone_timed: bool = False  # whether every cut has phone timings
    whole: bool = True  # no filter and no fault leaves any of its utterances out
    notes: Sequence[str] = ()  # of what reading it passed over
    only: tuple[str, ...] | None = None  # its speakers, if the shards hold others too

    @cached_property
    def bundle(self) -> Job:
        return Job(Bundle([[shard.cuts for shard in self.shards]]), cost=0)

    @cached_property
    def seconds_by_shard(self) -> Seconds:
        return {place: shard.summary.speakers for place, shard in enumerate(self.shards)}

    @cached_property
    def speakers(self) -> list[str]:
        return sorted({speaker for shard in self.shards for speaker in shard.summary.speakers})

    @cached_property
    def size(self) -> int:
        return sum(shard.summary.cuts for shard in self.shards)

    @cached_property
    def seconds(self) -> float:
        return sum(shard.summary.seconds for shard in self.shards)

    @cached_property
    def isolated(self) -> bool:
        """Whether each cut is one word, with no timings that say where in it the word lies."""
        return all(shard.summary.isolated for shard in self.shards)

    @property
    def running(self) -> bool:
        """Whether any cut has several words."""
        return sum(self.words.values()) > self.size

    @property
    def untimed(self) -> bool:
        return any(shard.summary.untimed for shard in self.shards)

    def counts(self) -> dict[str, int | float]:
        return {
            "speakers": len(self.speakers),
            "recordings": self.size,
            "minutes": round(self.seconds / 60, 1),
            "bad recordings left out": self.left_out,
        }

    def of_speakers(self, speakers: Collection[str]) -> "CutSet":
        """The same shards, so that their features are shared with the whole corpus."""
        shards = [
            shard._replace(summary=msgspec.structs.replace(shard.summary, speakers=own))
            for shard in self.shards
            if (
                own := {name: seconds for name, seconds in shard.summary.speakers.items() if name in speakers}
            )
        ]
        return replace(self, shards=shards, only=tuple(sorted(speakers)))

    def within(self, subset: Subset) -> Subset:
        return msgspec.structs.replace(subset, speakers=self.only)

    def of_cuts(self, cuts: Iterable[Cut], store: Store) -> "CutSet":
        """New shards of a few cuts that a plan has picked."""
        return replace(self, shards=give_shards(cuts, store), only=None)

    def read(self, store: Store, *, phones: bool = False) -> Iterator[Cut]:
        """One shard is in memory at a time."""
        from speechgrid_shared.cut_table import cuts_of

        for shard in self.shards:
            cuts = cuts_of(store.table(shard.cuts.key), store.audio_files(shard.audio), phones=phones)
            yield from (cut for cut in cuts if cut.speaker in shard.summary.speakers)

    def sources(self) -> list[tuple[str, str]]:
        """The keys from which `outcome.audio_paths` finds a recording's file."""
        return [(shard.cuts.key, shard.audio.key) for shard in self.shards]


def as_summary(value: object) -> dict[str, Any]:
    """As plain JSON, in which an input is its key."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=lambda source: source.key))


def from_summary(kind: type[T], source: Input, store: Store) -> T:
    return msgspec.convert(store.summary(source.key), kind, dec_hook=lambda made, key: made(key))


def give_shards(cuts: Iterable[Cut], store: Store) -> list[Shard]:
    from speechgrid_shared.cut_table import as_result

    return [
        Shard(store.give(as_result(own)), store.give_audio(cut.audio for cut in own), Summary.of(own))
        for own in shards_of(cuts)
    ]


def give_sounds(cuts: Iterable[Cut], store: Store) -> Sounds:
    from speechgrid_shared.cut_table import as_table

    listed = list(cuts)
    return Sounds(store.give(Result(table=as_table(listed))), store.give_audio(cut.audio for cut in listed))


def speaker_sets(seconds: Seconds, least: float) -> list[list[int]]:
    """Sets of shards of whole speakers, each just over a size, so that no job grows with the corpus."""
    sets: list[list[int]] = []
    size = least
    for block in _blocks(seconds):
        total = sum(sum(seconds[shard].values()) for shard in block)
        parts = min(len(block), ceil(total / SPEAKER_SECONDS) or 1)
        if parts > 1:
            sets += evenly(block, parts)
            size = least
        elif size >= least:
            sets.append(block)
            size = total
        else:
            sets[-1] += block
            size += total
    return sets


def _blocks(seconds: Seconds) -> list[list[int]]:
    """Runs of shards that share a speaker."""
    blocks: list[list[int]] = []
    for shard in sorted(seconds):
        if blocks and seconds[blocks[-1][-1]].keys() & seconds[shard].keys():
            blocks[-1].append(shard)
        else:
            blocks.append([shard])
    return blocks

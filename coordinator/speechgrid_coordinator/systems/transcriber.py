"""What a study needs to know of a system that transcribes running speech."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.settings import Settings
from speechgrid_shared.effects import CLEAN, Effects
from speechgrid_shared.jobs import Input, Job, Needs
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.kinds.transcription import Transcribe
from speechgrid_shared.scoring.normaliser import Normaliser
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset


class Data(NamedTuple):
    """A corpus, less what shares audio with the corpora that it must be kept apart from."""

    corpus: CutSet
    subset: Subset
    seconds: float
    speakers: int


@dataclass(frozen=True)
class Bench:
    """All that an experiment gives its systems."""

    test: CutSet
    train: Data | None
    dev: Data | None
    normaliser: Normaliser
    dictionary: Path | None
    store: Store
    units: Literal["words", "phones"] = "words"  # what the corpora's words are
    test_effects: Effects = CLEAN
    train_effects: Effects = CLEAN  # on `dev` too
    models: int = 1  # how many the experiment trains


class Hypotheses(NamedTuple):
    shards: Sequence[int]  # of the test corpus
    table: Input


@dataclass(frozen=True)
class Transcribed:
    """A system's jobs. The methods are for when they have all ended well."""

    hypotheses: Sequence[Hypotheses]
    adapts: bool = False  # its tables also hold the hypotheses from before adaptation
    model: Job | None = None  # whose arrays are a model that the experiment trained
    about_model: Mapping[str, Any] = field(default_factory=dict)  # what is needed to use that model again
    awaited: Sequence[Job] = ()  # other jobs whose results `figures` and `notes` read
    remarks: Sequence[str] = ()

    @property
    def jobs(self) -> list[Job]:
        """Those whose results are read afterwards."""
        made = [*(each.table for each in self.hypotheses), self.model, *self.awaited]
        return [job for job in made if isinstance(job, Job)]

    def figures(self, store: Store) -> dict[str, float]:
        """What is shown beside its error rate."""
        costs = [store.summary(each.table.key) for each in self.hypotheses if isinstance(each.table, Job)]
        if not costs:
            return {}
        cpu, audio = (sum(cost[name] for cost in costs) for name in ("cpu_seconds", "audio_seconds"))
        figures = {"real_time_factor": cpu / audio, "memory_mb": max(cost["memory_mb"] for cost in costs)}
        return figures | ({"size_mb": costs[0]["size_mb"]} if costs[0]["size_mb"] else {})

    def notes(self, store: Store) -> list[str]:
        return list(self.remarks)


class Transcriber(Settings):
    """A subclass's fields are the keys of its block under `systems`."""

    trains: ClassVar[bool] = False
    listens: ClassVar[bool] = True  # whether it is given the audio, so that conditions can apply

    @abstractmethod
    def transcribe(self, name: str, bench: Bench) -> Plan[Transcribed]:
        """Yield only the jobs that planning needs: the study runs the others, beside other systems'."""


def listening(
    name: str, bench: Bench, system: SystemSpec, model: Job | None, needs: Needs, real_time_factor: float
) -> Transcribed:
    """The jobs of a system that takes audio: one for each shard."""
    jobs = (
        Job(
            Transcribe(system, model, shard.cuts, shard.audio, bench.test_effects, needs),
            label=name,
            cost=shard.summary.seconds * real_time_factor,
        )
        for shard in bench.test.shards
    )
    return Transcribed([Hypotheses([place], job) for place, job in enumerate(jobs)])

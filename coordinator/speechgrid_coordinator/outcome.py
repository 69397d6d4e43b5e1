"""What a study's plan leaves behind: enough to make its tables again from the store."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

T = TypeVar("T")

# A plan yields jobs in waves, and is resumed when each job of a wave, with its inputs, has ended either way.
Plan = Generator[Sequence[Job], None, T]
Labels = dict[str, str | int | float | bool]


@dataclass(frozen=True)
class Cell:
    """One job's table of per-word scores. Cells with equal labels are parts of one whole."""

    labels: Labels
    scores: str  # the job's key
    model: str | None = None  # the key of the job whose arrays are the trained model


@dataclass(frozen=True)
class Outcome:
    cells: list[Cell]
    counts: dict[str, int | float] = field(default_factory=dict)  # of the data: speakers, words, ...
    notes: list[str] = field(default_factory=list)  # sentences that a reader of the tables needs
    audio: dict[str, str] = field(default_factory=dict)  # each tested recording's file
    details: dict[str, Any] = field(default_factory=dict)  # plain JSON, for the study's own summary


class Unfinished(Exception):
    """A plan cannot go on, because a job whose result it needs has failed."""


def audio_paths(outcome: Outcome, store: Store, recordings: Collection[str]) -> dict[str, str]:
    """The audio file of each of these tested recordings."""
    return {name: outcome.audio[name] for name in recordings if name in outcome.audio}

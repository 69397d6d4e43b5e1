"""What a study's plan leaves behind: enough to make its tables again from the store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from speechgrid_coordinator.grid.plans import Failure
from speechgrid_shared.jobs import AudioList, Job
from speechgrid_shared.store import Damaged, Store

Labels = dict[str, str | int | float | bool]


@dataclass(frozen=True)
class Cell:
    """One job's table of scores. Cells with equal labels are parts of one whole."""

    labels: Labels
    scores: str  # the job's key
    model: str | None = None  # the key of the job whose arrays are the trained model


@dataclass(frozen=True)
class Outcome:
    cells: list[Cell]
    counts: dict[str, int | float] = field(default_factory=dict)  # of the data: speakers, words, ...
    notes: list[str] = field(default_factory=list)  # sentences that a reader of the tables needs
    audio: dict[str, str] = field(default_factory=dict)  # in format 1, each tested recording's file
    details: dict[str, Any] = field(default_factory=dict)  # plain JSON, for the study's own summary
    sources: Sequence[Sequence[str]] = ()  # for each tested shard, the keys of its cuts and its audio list


def audio_paths(outcome: Outcome, store: Store, recordings: Collection[str]) -> dict[str, str]:
    """The audio file of each of these tested recordings."""
    paths = {name: outcome.audio[name] for name in recordings if name in outcome.audio}
    wanted = set(recordings) - paths.keys()
    for cuts, audio in outcome.sources:
        if not wanted:
            break
        try:
            table = store.table(cuts)
            digests = dict(zip(table["id"].to_pylist(), table["file"].to_pylist(), strict=True))
            if found := wanted.intersection(digests):
                files = store.audio_files(AudioList(audio))
                paths |= {name: files[digests[name]].path for name in found}
                wanted -= found
        except Damaged:  # the report does without the sound
            continue
    return paths


def causes_of(jobs: Sequence[Job], failures: Sequence[Failure]) -> dict[str, str]:
    """For each of these jobs that has no result, the message of the failure that it goes back to."""
    causes: dict[str, str] = {failure.key: failure.message for failure in failures}
    unvisited = list(jobs) if failures else []
    while unvisited:
        job = unvisited[-1]
        if job.key not in causes:
            if waiting := [source for source in job.inputs if source.key not in causes]:
                unvisited += waiting
                continue
            causes[job.key] = next(filter(None, (causes[source.key] for source in job.inputs)), "")
        unvisited.pop()
    return {job.key: causes[job.key] for job in jobs if causes.get(job.key)}

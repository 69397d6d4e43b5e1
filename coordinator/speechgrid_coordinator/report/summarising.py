"""An experiment's findings: its study's summary, with the groups, sweeps and notes of any study."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pkgutil import resolve_name

from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.report.groups import with_groups, with_speaker_fields
from speechgrid_coordinator.report.record import ExperimentRecord
from speechgrid_coordinator.report.sweeps import swept
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.studies.registry import STUDIES
from speechgrid_shared.store import Damaged, Store

MISSING = (
    "Some results are not in the store, so what would be averaged or picked over them is marked missing. "
    "Submitting again runs only those jobs."
)
MOST_FAILURES = 10
ROUTINE = re.compile("raised to the floor|Gaussians saw no frames")


def findings_of(experiment: ExperimentRecord, store: Store) -> Findings:
    """`.tidy` holds the pandas tables, by the names of their CSV files."""
    outcome = experiment.outcome
    if outcome is None:
        return Findings(notes=[f"No results: {experiment.problem or 'a job that it needs has failed'}"])

    def summarise(point: Outcome) -> Findings:
        findings = resolve_name(STUDIES[experiment.kind].summarise)(point, store)
        return with_groups(with_speaker_fields(findings, store), point.details.get("by") or {}, store)

    keys = list(dict.fromkeys(cell.scores for cell in outcome.cells))
    try:
        findings = swept(outcome, summarise)
    except Damaged:
        store.has_each(keys, thoroughly=True)  # whatever is damaged then counts as missing
        findings = swept(outcome, summarise)

    present = dict(zip(keys, store.has_each(keys, thoroughly=False), strict=True))
    absent = [cell for cell in outcome.cells if not present[cell.scores]]
    failures = list(_failures(absent, outcome))
    remarks = _remarks(outcome, store)
    notes = [*findings.notes, *outcome.notes, *_warnings(remarks)]
    return replace(findings, failures=failures, remarks=remarks, notes=notes)


def _remarks(outcome: Outcome, store: Store) -> list[str]:
    """What the jobs floored, dropped or repaired, each with the labels that its cells share."""

    def remarks(key: str) -> list[str]:
        return store.receipt(key).remarks if store.has(key) else []

    pairs = [(key, cell) for cell in outcome.cells for key in (cell.model, cell.scores) if key]
    keys = list(dict.fromkeys(key for key, _ in pairs))
    by_key = dict(zip(keys, store.files.each(remarks, keys), strict=True))
    made = grouped(((remark, cell) for key, cell in pairs for remark in by_key[key]), lambda pair: pair[0])
    return [f"{remark} ({_shared([cell for _, cell in its])})" for remark, its in made.items()]


def _warnings(remarks: Sequence[str]) -> list[str]:
    """One of each kind that changes how a number should be read: all but routine repairs."""
    telling = (remark for remark in remarks if remark.startswith("Left out") or not ROUTINE.search(remark))
    kinds = grouped(telling, lambda remark: re.sub(r"\d[\d,.]*", "", remark.rpartition(" (")[0]))
    return [
        first[0].upper() + first[1:] + (f". The report has {len(rest):,} more like it." if rest else ".")
        for first, *rest in kinds.values()
    ]


def _failures(absent: Sequence[Cell], outcome: Outcome) -> Iterator[str]:
    causes = outcome.details.get("failures") or {}
    by_cause = grouped((cell for cell in absent if cell.scores in causes), lambda cell: causes[cell.scores])
    if absent:
        yield MISSING
    for cause, cells in list(by_cause.items())[:MOST_FAILURES]:
        yield f"Failed ({_shared(cells)}): {cause}"
    if len(by_cause) > MOST_FAILURES:
        yield f"{len(by_cause) - MOST_FAILURES:,} more jobs failed; `coordinator logs` has their causes."


def _shared(cells: Sequence[Cell]) -> str:
    shared = [
        f"{name} {value}"
        for name, value in cells[0].labels.items()
        if value != "" and name != "chosen" and all(cell.labels.get(name) == value for cell in cells)
    ]
    return ", ".join(shared) or "several cells"

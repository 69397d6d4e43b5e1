"""Publishing a run: tables in the terminal, a folder for each experiment, and one report."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from coordinator.output.findings import Findings
from coordinator.output.record import ExperimentRecord, RunRecord
from shared.store import Store

if TYPE_CHECKING:
    from rich.console import Console


def preload() -> None:
    """Import what publishing needs. Call it from a thread while the workers compute."""
    import_module("coordinator.analysis.scores")


def findings_of(experiment: ExperimentRecord, store: Store) -> Findings:
    """`.tidy` holds the pandas tables, by the names of their CSV files."""
    from coordinator.studies.registry import STUDIES

    if experiment.outcome is None:
        return Findings(notes=[f"No results: {experiment.problem or 'a job that it needs failed'}"])
    findings = resolve_name(STUDIES[experiment.kind].summarise)(experiment.outcome, store)
    return replace(findings, notes=[*experiment.outcome.notes, *findings.notes])


def publish(
    record: RunRecord, store: Store, out: Path, console: "Console | None" = None
) -> dict[str, Findings]:
    """Print and write everything, and return each experiment's findings. A quiet console only writes."""
    from rich.console import Console

    from coordinator.output import terminal
    from coordinator.output.formats import as_csv

    found = {experiment.name: findings_of(experiment, store) for experiment in record.experiments}
    for name, findings in found.items():
        terminal.show(console or Console(), name, findings)
        (out / name).mkdir(parents=True, exist_ok=True)
        for stem, frame in findings.tidy.items():
            (out / name / f"{stem}.csv").write_text(as_csv(frame), encoding="utf-8")
    return found

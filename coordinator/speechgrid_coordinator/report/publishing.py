"""Publishing a run: tables in the terminal, a folder for each experiment, and one report."""

import json
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from rich.console import Console

from speechgrid_coordinator.exhibits.drawing import as_png
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.report import terminal
from speechgrid_coordinator.report.folder import Content, write_folder
from speechgrid_coordinator.report.formats import files_of
from speechgrid_coordinator.report.page import REPORT, Section, as_html
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_coordinator.studies.registry import STUDIES
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store

SLOW_IMPORTS = (
    "speechgrid_coordinator.statistics.scores",
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
    "jinja2",
)
MISSING = (
    "Some results are not in the store, so what would be averaged or picked over them is marked missing. "
    "Submitting again runs only those jobs."
)


def preload() -> None:
    """Import what publishing needs. Call it from a thread while the workers compute."""
    for module in SLOW_IMPORTS:
        import_module(module)


def findings_of(experiment: ExperimentRecord, store: Store) -> Findings:
    """`.tidy` holds the pandas tables, by the names of their CSV files."""
    if experiment.outcome is None:
        return Findings(notes=[f"No results: {experiment.problem or 'a job that it needs has failed'}"])
    findings: Findings = resolve_name(STUDIES[experiment.kind].summarise)(experiment.outcome, store)
    return replace(findings, notes=[*([] if findings.complete else [MISSING]), *experiment.outcome.notes])


def publish(
    record: RunRecord, store: Store, out: Path, console: Console | None = None
) -> dict[str, Findings]:
    """Write and print everything, and return each experiment's findings. A quiet console only writes."""
    sections, moved = [], []
    for experiment in record.experiments:
        sections.append(section := _section(experiment, store))
        moved += write_folder(folder_in(out, experiment.name), _files(section, record))
    subtitle = f"Run {record.id}, finished {datetime.fromisoformat(record.finished):%Y-%m-%d %H:%M %Z}."
    page = as_html(
        "speechgrid report", subtitle, sections, {"versions": record.versions, "corpora": record.corpora}
    )
    moved += write_folder(out, {REPORT: page}, ledger=".report.json")

    # Last, so that a closed pipe costs no file.
    console = console or Console()
    for section in sections:
        terminal.show(console, section.name, section.findings)
        if section.remarks:
            terminal.say(console, "The report lists what the jobs floored, dropped or repaired.", "dim")
    terminal.point_to(console, out / REPORT, moved)
    return {section.name: section.findings for section in sections}


def folder_in(out: Path, name: str) -> Path:
    """Names from a shared store are no more to be trusted than those in a file."""
    if Path(name).name != name or name in ("", ".."):
        raise InputError(f"'{name}' cannot be the name of an output folder")
    return out / name


def _section(experiment: ExperimentRecord, store: Store) -> Section:
    from speechgrid_coordinator.statistics.scores import remarks_of

    outcome, findings = experiment.outcome or Outcome([]), findings_of(experiment, store)
    return Section(
        experiment.name,
        experiment.kind,
        findings,
        pictures={figure.name: as_png(figure) for figure in findings.figures},
        audio=outcome.audio,
        remarks=remarks_of(outcome, store),
        facts={"counts": outcome.counts, "settings": experiment.settings},
    )


def _files(section: Section, run: RunRecord) -> dict[str, Content]:
    provenance = {
        "run": run.id,
        **section.facts,
        "corpora": run.corpora,
        "notes": section.findings.notes,
        "remarks": section.remarks,
        "versions": run.versions,
    }
    return {
        **files_of(section.findings),
        **{f"{name}.png": picture for name, picture in section.pictures.items()},
        "settings.json": json.dumps(provenance, indent=2, ensure_ascii=False) + "\n",
    }

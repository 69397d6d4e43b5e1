"""Publishing a run: tables in the terminal, a folder for each experiment, and one report."""

import json
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from speechgrid_coordinator.exhibits.drawing import rendered
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.report import terminal
from speechgrid_coordinator.report.folder import Content, write_folder
from speechgrid_coordinator.report.formats import files_of
from speechgrid_coordinator.report.page import REPORT, Section, as_html
from speechgrid_shared.errors import InputError

if TYPE_CHECKING:
    from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
    from speechgrid_shared.store import Store

SLOW_IMPORTS = (
    "speechgrid_coordinator.report.summarising",
    "matplotlib.figure",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "speechgrid_shared.audio",
    "jinja2",
)


def preload() -> None:
    """Import what publishing needs. Call it from a thread while the workers compute."""
    for module in SLOW_IMPORTS:
        import_module(module)


def publish(
    record: "RunRecord", store: "Store", out: Path, console: Console | None = None, dask: str | None = None
) -> dict[str, Findings]:
    """Write and print everything, and return each experiment's findings. A quiet console only writes.

    `dask` is the address of a dask.distributed scheduler, whose workers then read the store and aggregate.
    """
    from speechgrid_coordinator.statistics.scores import on_cluster

    sections, moved = [], []
    with on_cluster(dask, store):
        for experiment in record.experiments:
            folder, section = folder_in(out, experiment.name), _section(experiment, store)
            figures = {figure.name: rendered(figure) for figure in section.findings.figures}
            moved += write_folder(folder, _files(section, figures, record))
            sections.append(
                replace(section, pictures={name: files["png"] for name, files in figures.items()})
            )
    subtitle = f"Run {record.id}, finished {datetime.fromisoformat(record.finished):%Y-%m-%d %H:%M %Z}."
    page = as_html(
        "speechgrid report", subtitle, sections, {"versions": record.versions, "corpora": record.corpora}
    )
    moved += write_folder(out, {REPORT: page}, ledger=".report.json")

    # Last, so that a closed pipe costs no file.
    console = console or Console()
    for section in sections:
        terminal.show(console, section.name, section.findings)
    terminal.point_to(console, out / REPORT, moved)
    return {section.name: section.findings for section in sections}


def folder_in(out: Path, name: str) -> Path:
    """Names from a shared store are no more to be trusted than those in a file."""
    if Path(name).name != name or name in ("", ".."):
        raise InputError(f"'{name}' cannot be the name of an output folder")
    return out / name


def _section(experiment: "ExperimentRecord", store: "Store") -> Section:
    from speechgrid_coordinator.outcome import Outcome, audio_paths
    from speechgrid_coordinator.report.summarising import findings_of

    outcome, findings = experiment.outcome or Outcome([]), findings_of(experiment, store)
    heard = {mistake.recording for mistake in findings.mistakes} | {
        each.recording for each in findings.alignments
    }
    audio = audio_paths(outcome, store, heard)
    facts = {"counts": outcome.counts, "settings": experiment.settings}
    return Section(experiment.name, experiment.kind, findings, audio=audio, facts=facts)


def _files(section: Section, figures: dict[str, dict[str, bytes]], run: "RunRecord") -> dict[str, Content]:
    provenance = {
        "run": run.id,
        **section.facts,
        "corpora": run.corpora,
        "headline": section.findings.headline,
        "notes": [*section.findings.failures, *section.findings.notes],
        "remarks": section.findings.remarks,
        "versions": run.versions,
    }
    return {
        **files_of(section.findings, section.name),
        **{f"{name}.{suffix}": file for name, files in figures.items() for suffix, file in files.items()},
        "settings.json": json.dumps(provenance, indent=2, ensure_ascii=False) + "\n",
    }

"""Publishing a comparison of two runs, or of two experiments."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console

from speechgrid_coordinator.exhibits.findings import Findings, Table
from speechgrid_coordinator.report import terminal
from speechgrid_coordinator.report.folder import Content, write_folder
from speechgrid_coordinator.report.formats import files_of
from speechgrid_coordinator.report.page import REPORT, Section, as_html, flattened
from speechgrid_coordinator.report.pairing import compared, joint_name, pair_names
from speechgrid_coordinator.report.publishing import folder_in
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord, recorded_run
from speechgrid_coordinator.report.summarising import findings_of
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store


def to_compare(first: str | None, second: str | None, store: Store) -> tuple[RunRecord, RunRecord]:
    """Each name is a run's, an experiment's in the latest run, or RUN/EXPERIMENT."""

    def named(name: str | None, age: int) -> RunRecord:
        if name is None:
            return recorded_run(store, None, age)
        run, _, experiment = name.rpartition("/")
        record = recorded_run(store, run or None)
        chosen = [each for each in record.experiments if each.name == experiment]
        if chosen:
            return replace(record, id=f"{record.id}-{experiment}", experiments=chosen)
        if run:
            held = ", ".join(each.name for each in record.experiments)
            raise InputError(f"run {record.id} has no experiment '{experiment}'; it has {held}")
        return recorded_run(store, name)

    return named(first, age=1), named(second, age=0)


def publish_comparison(
    first: RunRecord, second: RunRecord, store: Store, out: Path, console: Console
) -> bool:
    """Returns whether every pair of experiments had all its results."""
    firsts, seconds = ({e.name: e for e in run.experiments} for run in (first, second))
    pairs = [(firsts[a], seconds[b]) for a, b in pair_names(list(firsts), list(seconds))]
    pairs = [(a, b) for a, b in pairs if a.kind == b.kind]
    if not pairs:
        held = (", ".join(f"{e.name} ({e.kind})" for e in run.experiments) for run in (first, second))
        raise InputError(
            "the two share no experiment of one kind: the first has {}; the second has {}".format(*held)
        )

    contexts = [{"corpora": run.corpora, "versions": run.versions} for run in (first, second)]
    sections = []
    files: dict[str, Content] = {}
    for a, b in pairs:
        findings = _side_by_side(a, b, store)
        changes = _changes(a.settings | contexts[0], b.settings | contexts[1])
        findings = replace(findings, exhibits=[*changes, *findings.exhibits])
        sections.append(Section(joint_name(a.name, b.name), a.kind, findings))
        files |= {
            f"{folder_in(out, a.name).name}-{name}": content
            for name, content in files_of(findings, a.name).items()
        }

    subtitle = f"First: {first.id}. Second: {second.id}."
    for which, run, side in (("first", first, 0), ("second", second, 1)):
        if alone := [e.name for e in run.experiments if all(e is not pair[side] for pair in pairs)]:
            subtitle += f" Only in the {which}: {', '.join(alone)}."
    facts = {"First run": contexts[0], "Second run": contexts[1]}
    files[REPORT] = as_html("speechgrid comparison", subtitle, sections, facts)
    folder = folder_in(out, f"{first.id}-vs-{second.id}")
    moved = write_folder(folder, files)
    for section in sections:
        terminal.show(console, section.name, section.findings)
    terminal.say(console, f"\n{subtitle}")
    terminal.point_to(console, folder / REPORT, moved)
    return all(section.findings.complete for section in sections)


def _side_by_side(first: ExperimentRecord, second: ExperimentRecord, store: Store) -> Findings:
    for which, experiment in (("first", first), ("second", second)):
        if experiment.outcome is None:
            return Findings(notes=[f"The {which} run has no results: {experiment.problem}"])
    return compared(findings_of(first, store), findings_of(second, store), store)


def _changes(*settings: Mapping[str, Any]) -> list[Table]:
    first, second = map(flattened, settings)
    rows = [[key, first.get(key, ""), second.get(key, "")] for key in first | second]
    changed = [row for row in rows if row[1] != row[2]]
    caption = "Settings and versions that are not the same. A blank was not set."
    table = Table("changes", "What differs", caption, ["Setting", "First", "Second"], changed)
    return [table] if changed else []

"""Any study's sweeps over conditions and amounts of training data: a summary at each point, joined."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa

from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.report.curves import CONDITIONS, SIZES, Point, with_curve
from speechgrid_coordinator.statistics.scores import grouped, label_frame


def swept(outcome: Outcome, summarise: Callable[[Outcome], Findings]) -> Findings:
    """The baseline's findings, with every point's tidy rows, and a table and a curve for each sweep."""
    cells = grouped(outcome.cells, lambda cell: Point.of(cell.labels))
    sweeps = [sweep for sweep in (CONDITIONS, SIZES) if any(map(sweep.name_of, cells))]
    if not sweeps:
        return summarise(outcome)
    found = {point: summarise(replace(outcome, cells=[*map(_unswept, its)])) for point, its in cells.items()}

    first_sound = next(iter(found)).sound
    baseline = max((p for p in found if p.sound == first_sound), key=lambda point: point.train_minutes)
    names = [name for sweep in sweeps for name in sweep.labels]
    labels = label_frame([point._asdict() for point in found])[names]
    findings = _joined(found, labels, baseline)
    for sweep in reversed(sweeps):
        findings = with_curve(findings, sweep, found, labels, baseline)
    return findings


def _unswept(cell: Cell) -> Cell:
    return replace(
        cell, labels={name: cell.labels[name] for name in cell.labels if name not in Point._fields}
    )


def _joined(found: Mapping[Point, Findings], labels: pd.DataFrame, baseline: Point) -> Findings:
    """`labels` has a row for each point."""

    def table(name: str) -> pd.DataFrame:
        parts = {at: each.tidy[name] for at, each in enumerate(found.values()) if name in each.tidy}
        rows = pd.concat(parts).droplevel(1)
        sides = (labels.loc[rows.index], rows)
        return pd.concat([side.reset_index(drop=True) for side in sides], axis=1)

    def pieces(name: str) -> Iterator[pa.Table]:
        for row, findings in zip(labels.to_dict("records"), found.values(), strict=True):
            for piece in findings.per_word[name]():
                for at, (label, value) in enumerate(row.items()):
                    piece = piece.add_column(at, label, pa.repeat(value, len(piece)))
                yield piece

    base, scope = found[baseline], f"This is for the baseline ({baseline.name})."
    names = dict.fromkeys(name for findings in found.values() for name in findings.tidy)
    return replace(
        base,
        tidy={name: table(name) for name in names},
        exhibits=[replace(exhibit, caption=f"{exhibit.caption} {scope}") for exhibit in base.exhibits],
        headline=[f"The baseline is “{baseline.name}”.", *base.headline],
        notes=list(dict.fromkeys(note for findings in found.values() for note in findings.notes)),
        per_word={name: partial(pieces, name) for name in base.per_word},
        contenders=[
            contender._replace(name=f"{contender.name} ({point.name})")
            for point, findings in found.items()
            for contender in findings.contenders
        ],
    )

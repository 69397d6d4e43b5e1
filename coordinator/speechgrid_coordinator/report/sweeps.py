"""Any study's sweeps over conditions and amounts of training data: a summary at each point, then curves."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from speechgrid_coordinator.exhibits.drawing import (
    SYSTEM_COLOURS,
    Canvas,
    curve,
    legend,
    panels,
    plain_log,
    size_for,
)
from speechgrid_coordinator.exhibits.entries import HOLM, P, ends, p_value, quoted, starred, verdict
from speechgrid_coordinator.exhibits.findings import Figure, Findings, Table
from speechgrid_coordinator.exhibits.measures import (
    MOST_ROWS_IN_TERMINAL,
    gap_entry,
    unit_of,
    value_columns,
    value_entry,
)
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.evaluation import Measure, corrected, difference
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import grouped, label_frame


class Point(NamedTuple):
    """The labels that sweeps add to a cell. "" stands for none."""

    condition: Any = ""
    snr: Any = ""
    train_speakers: Any = ""
    train_minutes: Any = ""

    @property
    def sound(self) -> str:
        return self.condition if self.snr == "" else f"{self.condition} at {self.snr:g} dB"

    @property
    def size(self) -> str:
        if self.train_minutes == "":
            return ""
        speakers = f"{self.train_speakers:g} speaker{'' if self.train_speakers == 1 else 's'}"
        return f"{speakers}, {self.train_minutes:,.1f} minutes"

    @property
    def name(self) -> str:
        return "; ".join(filter(None, (self.sound, self.size)))


class Sweep(NamedTuple):
    name: str  # of its files
    labels: tuple[str, str]
    varies: str
    title: str


CONDITIONS = Sweep("conditions", ("condition", "snr"), "Condition", "in each condition")
SIZES = Sweep(
    "learning-curve",
    ("train_speakers", "train_minutes"),
    "Training data",
    "against the amount of training data",
)


def swept(outcome: Outcome, summarise: Callable[[Outcome], Findings]) -> Findings:
    """The baseline's findings, with every point's tidy rows, and a table and a curve for each sweep."""
    sweeps = [
        sweep
        for sweep in (CONDITIONS, SIZES)
        if any(sweep.labels[0] in cell.labels for cell in outcome.cells)
    ]
    if not sweeps:
        return summarise(outcome)
    by_point = grouped(
        outcome.cells, lambda cell: Point(*(cell.labels.get(name, "") for name in Point._fields))
    )
    found = {}
    for point, cells in by_point.items():
        own = [
            replace(cell, labels={k: v for k, v in cell.labels.items() if k not in Point._fields})
            for cell in cells
        ]
        found[point] = summarise(replace(outcome, cells=own))

    first = next(iter(found))
    baseline = max(
        (point for point in found if point.sound == first.sound), key=lambda point: point.train_minutes
    )
    labels = label_frame([point._asdict() for point in found])[
        [name for sweep in sweeps for name in sweep.labels]
    ]
    findings = _joined(found, labels, baseline)
    for sweep in reversed(sweeps):
        findings = _with_sweep(findings, sweep, found, labels, baseline)
    return findings


def _joined(found: Mapping[Point, Findings], labels: pd.DataFrame, baseline: Point) -> Findings:
    rows = labels.to_dict("records")
    names = dict.fromkeys(name for findings in found.values() for name in findings.tidy)

    def table(name: str) -> pd.DataFrame:
        parts = {
            at: findings.tidy[name] for at, findings in enumerate(found.values()) if name in findings.tidy
        }
        joined = pd.concat(parts).droplevel(1)
        return pd.concat(
            [labels.loc[joined.index].reset_index(drop=True), joined.reset_index(drop=True)], axis=1
        )

    def pieces(name: str) -> Iterator[pa.Table]:
        for row, findings in zip(rows, found.values(), strict=True):
            for piece in findings.per_word[name]():
                for at, (label, value) in enumerate(row.items()):
                    piece = piece.add_column(at, label, pa.repeat(value, len(piece)))
                yield piece

    base, scope = found[baseline], f"This is for the baseline ({baseline.name})."
    return replace(
        base,
        tidy={name: table(name) for name in names},
        exhibits=[replace(exhibit, caption=f"{exhibit.caption} {scope}") for exhibit in base.exhibits],
        headline=[f"The baseline is {baseline.name}.", *base.headline],
        notes=list(dict.fromkeys(note for findings in found.values() for note in findings.notes)),
        per_word={name: partial(pieces, name) for name in base.per_word},
        contenders=[
            contender._replace(name=f"{contender.name} ({point.name})")
            for point, findings in found.items()
            for contender in findings.contenders
        ],
    )


def _with_sweep(
    findings: Findings, sweep: Sweep, found: Mapping[Point, Findings], labels: pd.DataFrame, baseline: Point
) -> Findings:
    """Each point is tested against the one that differs from it only in being this sweep's baseline."""
    if findings.metric is None:
        return findings
    measure = findings.metric.measures[0]
    evaluations = {(point, each.name): each.evaluation for point in found for each in found[point].contenders}
    places = dict(zip(found, labels.to_dict("records"), strict=True))
    systems = list(dict.fromkeys(name for _, name in evaluations))
    order = sorted(found, key=lambda point: point.train_minutes) if sweep is SIZES else list(found)

    rows = []
    for system, point in (
        (system, point) for system in systems for point in order if (point, system) in evaluations
    ):
        rival = point._replace(**{label: getattr(baseline, label) for label in sweep.labels})
        evaluation = evaluations[point, system]
        row = {
            "system": system,
            **places[point],
            **evaluation.row,
            "point": point,
            "on_curve": rival == baseline,
        }
        if rival != point and (rival, system) in evaluations:
            row |= difference(evaluation, evaluations[rival, system], measure.name) | {"is_test": True}
        rows.append(row)
    tests = [row for row in rows if "is_test" in row]
    for row, test in zip(
        tests, corrected(tests, ["system"], family=["system"]).to_dict("records"), strict=True
    ):
        row |= {"p_holm": test["p_holm"], "significant": test["significant"]}
    rows = [{"significant": False} | row for row in rows]

    values = value_columns(measure, rows)
    columns = ["system", *labels, *values, *ends(*values), "difference", *ends("difference")]
    tidy = pd.DataFrame(rows, columns=[*columns, "unit", "p", "p_holm", "significant", "missing"])
    intervals = caption_of(evaluation.sample for evaluation in evaluations.values())
    against = baseline.sound if sweep is CONDITIONS else baseline.size
    table = Table(
        sweep.name,
        f"{measure.title} {sweep.title}",
        f"{measure.title}{unit_of(measure)}, and its difference from the baseline ({against}) on the same "
        f"test words. {intervals} {HOLM}",
        ["System", sweep.varies, *values.values(), "Difference", P],
        [
            [
                row["system"],
                row["point"].name,
                *(value_entry(measure, row, column) for column in values),
                starred(gap_entry(measure, row), row),
                p_value(row),
            ]
            for row in rows
        ],
        headline=len(rows) <= MOST_ROWS_IN_TERMINAL,
    )
    lines = grouped((row for row in rows if row["on_curve"]), lambda row: row["system"])
    return replace(
        findings,
        tidy=findings.tidy | {sweep.name: tidy},
        exhibits=[table, _figure(sweep, measure, lines, table.title), *findings.exhibits],
        headline=[*findings.headline, *_largest_change(measure, (row for row in rows if row["on_curve"]))],
    )


def _largest_change(measure: Measure, rows: Iterable[Mapping[str, Any]]) -> list[str]:
    row = max(
        (row for row in rows if "difference" in row), key=lambda row: abs(row["difference"]), default=None
    )
    if row is None:
        return []
    value = quoted(value_entry(measure, row, measure.name), "%" if measure.percent else "")
    return [
        f"The largest change is with {row['point'].name}, where {row['system']} has {value}: "
        f"{gap_entry(measure, row).value}{' points' if measure.percent else ''} from the baseline, "
        f"{verdict(row)}."
    ]


def _figure(
    sweep: Sweep, measure: Measure, lines: Mapping[str, Sequence[Mapping[str, Any]]], title: str
) -> Figure:
    points = list(dict.fromkeys(row["point"] for rows in lines.values() for row in rows))
    shown = list(zip(lines, SYSTEM_COLOURS, strict=False))

    def draw(canvas: Canvas) -> None:
        x = "Minutes of training speech" if sweep is SIZES else ""
        [axes] = panels(canvas, [""], x, measure.title + (" (%)" if measure.percent else ""))
        for at, (system, colour) in enumerate(shown):
            # Only the signal-to-noise ratios of one condition are joined. Systems stand slightly apart.
            for part in grouped(lines[system], lambda row: row["point"].condition).values():
                aside = 0.06 * (at - (len(shown) - 1) / 2)
                places = [
                    r["point"].train_minutes if sweep is SIZES else points.index(r["point"]) + aside
                    for r in part
                ]
                curve(
                    axes,
                    places,
                    part,
                    measure.name,
                    100 if measure.percent else 1,
                    color=colour,
                    label=system,
                )
        if sweep is SIZES:
            plain_log(axes, "x")
            axes.set_xticks(
                [point.train_minutes for point in points], [f"{p.train_minutes:,.1f}" for p in points]
            )
        else:
            axes.set_xticks(range(len(points)), [point.sound.replace(" at ", "\n") for point in points])
        legend(canvas)

    caption = f"{title}, on the same test words. Bands and bars are 95% intervals."
    if len(shown) < len(lines):
        caption += f" These are the first {len(shown)} of {len(lines)} systems."
    return Figure(sweep.name, title, caption, draw, size_for(1))

"""A sweep's summary: each system's main measure at each point, tested against the baseline, and its curve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from speechgrid_coordinator.exhibits.drawing import (
    SYSTEM_COLOURS,
    Canvas,
    curve,
    legend,
    panels,
    plain_log,
    size_for,
)
from speechgrid_coordinator.exhibits.entries import HOLM, P, Row, ends, p_value, quoted, starred, verdict
from speechgrid_coordinator.exhibits.findings import Figure, Findings, Table
from speechgrid_coordinator.exhibits.measures import (
    MOST_ROWS_IN_TERMINAL,
    gap_entry,
    gap_phrase,
    value_columns,
    value_entry,
)
from speechgrid_coordinator.outcome import Labels
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.metric import Measure
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import grouped

ASIDE = 0.06  # systems stand this far apart on an axis of conditions


class Point(NamedTuple):
    """The labels that sweeps add to a cell. "" stands for none."""

    condition: Any
    snr: Any
    train_speakers: Any
    train_minutes: Any

    @classmethod
    def of(cls, labels: Labels) -> "Point":
        return cls(*(labels.get(name, "") for name in cls._fields))

    @property
    def sound(self) -> str:
        return str(self.condition) if self.snr == "" else f"{self.condition} at {self.snr:g} dB"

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
    heading: str
    title: str

    def name_of(self, point: Point) -> str:
        return point.sound if self is CONDITIONS else point.size

    def rival(self, point: Point, baseline: Point) -> Point:
        """The point that differs from this one only in being the sweep's baseline."""
        return point._replace(**{label: getattr(baseline, label) for label in self.labels})


CONDITIONS = Sweep("conditions", ("condition", "snr"), "Condition", "in each condition")
SIZES = Sweep(
    "learning-curve", ("train_speakers", "train_minutes"), "Training data", "by amount of training data"
)


def with_curve(
    findings: Findings, sweep: Sweep, found: Mapping[Point, Findings], labels: pd.DataFrame, baseline: Point
) -> Findings:
    if findings.metric is None:
        return findings
    measure = findings.metric.measures[0]
    systems: dict[str, dict[Point, Evaluation]] = {}
    for point in sorted(found, key=lambda point: point.train_minutes) if sweep is SIZES else found:
        for contender in found[point].contenders:
            systems.setdefault(contender.name, {})[point] = contender.evaluation
    labels_at = dict(zip(found, labels.to_dict("records"), strict=True))
    rows = [
        {"system": system, "point": point, **labels_at[point], **row}
        for system, evaluations in systems.items()
        for point, row in _tested(evaluations, sweep, baseline, measure).items()
    ]

    values = value_columns(measure, rows)
    columns = ["system", *labels, *values, *ends(*values), "difference", *ends("difference")]
    tidy = pd.DataFrame(rows, columns=[*columns, "unit", "p", "p_holm", "significant", "missing"])
    intervals = caption_of(each.sample for evaluations in systems.values() for each in evaluations.values())
    on_curve = [row for row in rows if sweep.rival(row["point"], baseline) == baseline]
    exhibits: list[Table | Figure] = [
        _table(sweep, measure, rows, baseline, intervals),
        _figure(sweep, measure, on_curve),
    ]
    return replace(
        findings,
        tidy=findings.tidy | {sweep.name: tidy},
        exhibits=exhibits + findings.exhibits,
        headline=findings.headline + _largest_change(sweep, measure, on_curve),
    )


def _tested(
    evaluations: Mapping[Point, Evaluation], sweep: Sweep, baseline: Point, measure: Measure
) -> dict[Point, dict[str, Any]]:
    """One system's rows, with Holm's correction among its tests."""
    rows = {point: evaluation.row | {"significant": False} for point, evaluation in evaluations.items()}
    tests = {
        point: difference(evaluations[point], evaluations[rival], measure.name)
        for point in evaluations
        if (rival := sweep.rival(point, baseline)) != point and rival in evaluations
    }
    verdicts = corrected(
        [test | {"sweep": sweep.name} for test in tests.values()], ["sweep"], family=["sweep"]
    )
    for (point, test), judged in zip(tests.items(), verdicts.to_dict("records"), strict=True):
        rows[point] |= test | {"p_holm": judged["p_holm"], "significant": judged["significant"]}
    return rows


def _table(sweep: Sweep, measure: Measure, rows: Sequence[Row], baseline: Point, intervals: str) -> Table:
    values = value_columns(measure, rows)
    return Table(
        sweep.name,
        f"{measure.title} {sweep.title}",
        f"{measure.title}, in {measure.unit}, and its difference from the baseline "
        f"({sweep.name_of(baseline)}) on the same test words. {intervals} {HOLM}",
        ["System", sweep.heading, *values.values(), "Difference", P],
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


def _largest_change(sweep: Sweep, measure: Measure, rows: Sequence[Row]) -> list[str]:
    tested = [row for row in rows if "difference" in row]
    if not tested:
        return []
    row = max(tested, key=lambda row: abs(row["difference"]))
    value = quoted(value_entry(measure, row, measure.name), "%" if measure.percent else "")
    return [
        f"The largest change is with {sweep.name_of(row['point'])}, where {row['system']} has {value}: "
        f"{gap_phrase(measure, row)} from the baseline, {verdict(row)}."
    ]


def _figure(sweep: Sweep, measure: Measure, rows: Sequence[Row]) -> Figure:
    points = list(dict.fromkeys(row["point"] for row in rows))
    lines = grouped(rows, lambda row: row["system"])
    colours = dict(zip(lines, SYSTEM_COLOURS, strict=False))

    def place(row: Row) -> float:
        if sweep is SIZES:
            return float(row["point"].train_minutes)
        return points.index(row["point"]) + ASIDE * (
            list(colours).index(row["system"]) - (len(colours) - 1) / 2
        )

    def draw(canvas: Canvas) -> None:
        x = "Minutes of training speech" if sweep is SIZES else ""
        [axes] = panels(canvas, [""], x, measure.title + (" (%)" if measure.percent else ""))
        scale = 100 if measure.percent else 1
        for system, colour in colours.items():
            # Only the signal-to-noise ratios of one condition are joined.
            for part in grouped(lines[system], lambda row: row["point"].condition).values():
                curve(axes, [*map(place, part)], part, measure.name, scale, color=colour, label=system)
        if sweep is SIZES:
            plain_log(axes, "x")
            ticks = {point.train_minutes: f"{point.train_minutes:,.1f}" for point in points}
        else:
            ticks = {at: point.sound.replace(" at ", "\n") for at, point in enumerate(points)}
        axes.set_xticks(list(ticks), list(ticks.values()), size=min(9, 90 / len(ticks)))
        legend(canvas)

    title = f"{measure.title} {sweep.title}"
    caption = f"{title}, on the same test words. Bands and bars are 95% intervals."
    if len(colours) < len(lines):
        caption += f" These are the first {len(colours)} of {len(lines)} systems."
    return Figure(sweep.name, title, caption, draw, size_for(1))

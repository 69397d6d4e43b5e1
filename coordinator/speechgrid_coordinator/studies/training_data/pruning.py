"""Can patterns be pruned without loss? Accuracy at each share, and how far the formulae agree."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.drawing import (
    GREY,
    PRUNING_COLOURS,
    Canvas,
    curve,
    legend,
    panels,
    plain_log,
    size_for,
)
from speechgrid_coordinator.exhibits.entries import BLANK, percent
from speechgrid_coordinator.exhibits.findings import Entry, Figure, Table
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.studies.training_data.figures import ACCURACY, MOST_METHODS
from speechgrid_coordinator.studies.training_data.setups import NEGATIVE, NONE, RANDOM, Setup
from speechgrid_coordinator.studies.training_data.tables import MARKS, Context, Rows, Tests, marks, titled

ROW = [name for name in Setup._fields if name != "pruning"]
COUNTS = ["patterns", "unused", "removed", "removed_by_both"]


def overlaps(outcome: Outcome) -> pd.DataFrame:
    """A row for each model, share and pair of formulae. Counts are means over draws and targets."""
    by_cell = outcome.details.get("overlaps", {})
    counted = [cell.labels | pair for cell in outcome.cells for pair in by_cell.get(cell.scores, ())]
    every = pd.DataFrame(counted, columns=[*ROW, "first", "second", *COUNTS])
    means = every.groupby([*ROW, "first", "second"], sort=False).mean().reset_index()
    kept = means["patterns"] - means["removed"]
    kept_by_one = means["removed"] - means["removed_by_both"]
    return means.assign(
        removed_overlap=means["removed_by_both"] / means["removed"], kept_overlap=1 - kept_by_one / kept
    )


def exhibits(overlap: pd.DataFrame, tests: Tests, context: Context) -> Iterator[Table | Figure]:
    """For each method, in the scenario with the most speech: the last row but one of Table 1."""
    scenarios = [
        versions
        for setups in grouped(context.rows, lambda setup: setup.method).values()
        for versions in list(grouped(setups, lambda setup: setup.scenario).values())[-2:][:1]
        if any(setup.pruning != NONE for setup in versions)
    ]
    if not scenarios:
        return
    shown = scenarios[:MOST_METHODS]
    others = f"These are the first {len(shown)} of {len(scenarios)} methods. " * (len(shown) < len(scenarios))
    yield Figure(
        "pruning",
        "Accuracy against the share of patterns kept",
        "What removing patterns costs in the scenario with the most speech. A rule is useful only where "
        f"it lies above random, whose 95% interval is the band. Accuracy is on {context.task}. "
        f"{others}{context.legend(setup for versions in shown for setup in versions)}",
        partial(_curves, context.rows, shown),
        size_for(len(shown)),
    )
    for versions in scenarios:
        if len({setup.share for setup in versions if setup.share}) > 1:
            yield _sweep(versions, tests, context)
    if body := [row for versions in scenarios for row in _agreement(overlap, versions[0].unpruned)]:
        yield Table(
            "overlap",
            f"How far the formulae agree: {scenarios[0][0].scenario}",
            "Of the patterns that one formula removes or keeps, the share that another removes or keeps too, "
            "in %, from the least alike pair to the most. Unrelated choices would agree on the share "
            "removed, and on the share kept. Unused patterns took part in no winning hypothesis, so every "
            f"formula draws the same lots among them. {context.legend(each[0] for each in scenarios)}",
            ["Method", "Removed (%)", "Unused (%)", "Removed by both (%)", "Kept by both (%)"],
            body,
            headline=False,
        )


def _agreement(overlap: pd.DataFrame, model: Setup) -> Iterator[list[str | Entry]]:
    def span(shares: pd.Series) -> Entry:
        return (
            BLANK if shares.isna().all() else Entry(f"{100 * shares.min():.1f} to {100 * shares.max():.1f}")
        )

    names = [name for name in ROW if name != "share"]
    own = overlap[(overlap[names] == [getattr(model, name) for name in names]).all(axis=1)]
    for _, pairs in own.groupby("share"):
        first = pairs.iloc[0]
        yield [
            model.method,
            Entry(f"{100 * first['share']:g}"),
            Entry(f"{100 * first['unused'] / first['patterns']:.1f}"),
            span(pairs["removed_overlap"]),
            span(pairs["kept_overlap"]),
        ]


def _sweep(versions: Sequence[Setup], tests: Tests, context: Context) -> Table:
    def entry(setup: Setup) -> Entry:
        return percent(context.rows.get(setup, {}), "top1")._replace(mark=marks(setup, "top1", tests))

    swept, model = [setup for setup in versions if setup.share], versions[0].unpruned
    rules, shares = dict.fromkeys(setup.pruning for setup in swept), sorted({setup.share for setup in swept})
    body: list[list[str | Entry]] = [
        [f"{100 * share:g}%", *(entry(model._replace(pruning=rule, share=share)) for rule in rules)]
        for share in shares
    ]
    return Table(
        "pruning",
        f"Pruning, top-1: {model.scenario}, {model.method}",
        f"Of {context.task}, the share that come first, in %. Without pruning it is {entry(model).value}. "
        f"{MARKS} {context.legend(swept)} {context.intervals}",
        ["Removed", *map(titled, rules)],
        body,
        headline=False,
    )


def _curves(rows: Rows, scenarios: Sequence[list[Setup]], canvas: Canvas) -> None:
    rules = dict.fromkeys(setup.pruning for setup in rows if setup.pruning not in (NONE, RANDOM))
    colours = dict(zip(rules, cycle(PRUNING_COLOURS))) | {RANDOM: GREY}
    titles = [f"{setups[0].scenario}, {setups[0].method}" for setups in scenarios]
    grid = panels(canvas, titles, "Patterns kept (%)", ACCURACY)
    for axes, setups in zip(grid, scenarios, strict=True):
        by_rule = grouped(setups, lambda setup: setup.pruning)
        start = by_rule.pop(NONE, [])
        # Lines grow thinner, so that rules that score the same do not hide each other.
        for (rule, line), width in zip(by_rule.items(), np.linspace(3.2, 1, len(by_rule)), strict=True):
            style: dict[str, Any] = {"color": colours[rule], "label": rule, "linewidth": width}
            style |= {"linestyle": "--"} if rule == RANDOM else {"band": RANDOM not in by_rule}
            if rule == NEGATIVE:
                style |= {"linestyle": "none", "markersize": 7, "zorder": 3}
            else:
                line = sorted(start + line, key=lambda setup: setup.share)
            points = [rows[setup] for setup in line]
            curve(axes, [100 * (1 - point["removed"]) for point in points], points, "top1", 100, **style)
        if max(setup.share for setup in setups) >= 0.9:
            plain_log(axes, "x")
        axes.invert_xaxis()
    legend(canvas)

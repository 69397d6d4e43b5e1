"""Any study's measures as the tables of groups, sweeps and comparisons show them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from speechgrid_coordinator.exhibits.entries import Row, number, percent, points
from speechgrid_coordinator.exhibits.findings import Entry

if TYPE_CHECKING:
    from speechgrid_coordinator.statistics.metric import Measure

MOST_ROWS_IN_TERMINAL = 40


def value_columns(measure: "Measure", rows: Iterable[Row]) -> dict[str, str]:
    """With their headings. The unadapted value stands beside that of a system that adapts."""
    unadapted = f"{measure.name}_unadapted"
    return {measure.name: measure.title} | (
        {unadapted: "Unadapted"} if any(unadapted in row for row in rows) else {}
    )


def value_entry(measure: "Measure", row: Row, column: str) -> Entry:
    return percent(row, column) if measure.percent else number(row, column)


def gap_entry(measure: "Measure", test: Row) -> Entry:
    return points(test, "difference") if measure.percent else number(test, "difference")


def gap_phrase(measure: "Measure", test: Row) -> str:
    return f"{gap_entry(measure, test).value} {'points' if measure.percent else f'in {measure.unit}'}"

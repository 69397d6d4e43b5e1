"""Numbers as tables show them."""

from collections.abc import Callable, Mapping
from math import isnan
from typing import Any

from speechgrid_coordinator.exhibits.findings import Entry, Formula

Row = Mapping[Any, Any]

MISSING = Entry("missing")
BLANK = Entry("")
P = Formula("p", "p")
HOLM = "p has Holm's correction, and * marks p < 0.05."


def ends(*columns: str) -> list[str]:
    """The columns that hold these columns' intervals."""
    return [f"{column}_{end}" for column in columns for end in ("low", "high")]


def number(row: Row, column: str, *, interval: bool = True) -> Entry:
    """A tidy row's value, with the interval in its `_low` and `_high` columns if it has them."""
    return _entry(row, column, interval, "{:z.2f}".format, " to ")


def percent(row: Row, column: str, *, interval: bool = True) -> Entry:
    entry = _entry(row, column, interval, lambda share: f"{100 * share:.1f}", "–")
    return entry._replace(interval=entry.interval.replace("100.0", "100"))  # a column narrower


def points(row: Row, column: str) -> Entry:
    """A difference of shares."""
    return _entry(row, column, True, lambda share: f"{100 * share:+z.1f}", " to ")


def quoted(entry: Entry, unit: str = "%") -> str:
    """For a sentence."""
    interval = entry.interval.replace("–", " to ")
    return entry.value + unit + (f" (95% interval {interval})" if interval else "")


def count(row: Row, column: str) -> Entry:
    return _entry(row, column, False, "{:,.0f}".format, "")


def starred(entry: Entry, test: Row) -> Entry:
    return entry._replace(mark="*") if test["significant"] else entry


def p_value(test: Row) -> Entry:
    return _entry(test, "p_holm", False, lambda p: "<0.001" if p < 0.001 else f"{p:.3f}", "")


def verdict(test: Row) -> str:
    """How a sentence on a difference ends."""
    p = p_value(test).value
    if p in ("", MISSING.value):
        return "which cannot be tested"
    stated = "p < 0.001" if p.startswith("<") else f"p = {p}"
    return f"which is significant ({stated})" if test["significant"] else f"which may be chance ({stated})"


def _entry(row: Row, column: str, interval: bool, show: Callable[[float], str], joint: str) -> Entry:
    if _absent(row.get(column)):
        return MISSING if row.get("missing") else BLANK
    known = interval and not any(_absent(row.get(end)) for end in ends(column))
    return Entry(show(row[column]), joint.join(show(row[end]) for end in ends(column)) if known else "")


def _absent(value: float | None) -> bool:
    return value is None or isnan(value)

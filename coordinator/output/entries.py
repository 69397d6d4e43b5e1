"""Numbers as tables show them."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from coordinator.output.findings import Entry

Row = Mapping[Any, Any]

MISSING = Entry("missing")
BLANK = Entry("")


def number(row: Row, column: str, digits: int = 2, *, interval: bool = True) -> Entry:
    """A tidy row's value, with the interval in its `_low` and `_high` columns if it has them."""
    return _entry(row, column, interval, f"{{:.{digits}f}}".format, " to ")


def percent(row: Row, column: str, *, interval: bool = True) -> Entry:
    return _entry(row, column, interval, lambda share: f"{100 * share:.1f}", "–")


def points(row: Row, column: str) -> Entry:
    """A difference of shares."""
    return _entry(row, column, True, lambda share: f"{100 * share:+.1f}", " to ")


def count(row: Row, column: str) -> Entry:
    return _entry(row, column, False, "{:,.0f}".format, "")


def p_value(row: Row, column: str = "p_holm") -> Entry:
    return _entry(row, column, False, lambda p: "<0.001" if p < 0.001 else f"{p:.3f}", "")


def _entry(row: Row, column: str, interval: bool, show: Any, joint: str) -> Entry:
    if _absent(row.get(column)):
        return MISSING if row.get("missing") else BLANK
    ends = [row.get(f"{column}_low"), row.get(f"{column}_high")]
    known = interval and not any(map(_absent, ends))
    return Entry(show(row[column]), joint.join(map(show, ends)) if known else "")


def _absent(value: float | None) -> bool:
    return value is None or isnan(value)

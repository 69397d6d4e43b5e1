"""Tables in the terminal. Everything is passed as Text, which Rich never reads as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from speechgrid_coordinator.exhibits.findings import Entry, Findings, Table

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
NARROWEST_NAMES = 12


class Column(NamedTuple):
    heading: Text
    cells: Sequence[Text]
    width: int
    numeric: bool


def show(console: Console, name: str, findings: Findings) -> None:
    console.print()
    console.rule(_text(name, "bold"), align="left", style="dim")
    headlines = (table for table in findings.tables if table.headline)
    for caption, tables in groupby(headlines, lambda table: table.caption):
        for table in tables:
            say(console, f"\n{table.title}", "bold")
            for grid in _grids(table, console.width):
                console.print(grid)
        say(console, caption, "dim")
    for at, note in enumerate(findings.notes):
        say(console, note if at else f"\n{note}")


def say(console: Console, text: str, style: str = "") -> None:
    for line in text.split("\n"):
        console.print(_text(line, style))


def point_to(console: Console, report: Path, moved: Iterable[Path]) -> None:
    lines = [f"A file of yours was in the way, and is now {file}" for file in moved]
    for line in ["", *lines, f"Tables and figures: {report.parent}", f"Report: {report}"]:
        console.print(_text(line), soft_wrap=True)


def _grids(table: Table, room: int) -> Iterator[RichTable]:
    """The roomiest layout that fits: intervals go under their values first, and then headings wrap."""
    for beside, wrapped, gap in ((True, False, 2), (False, False, 2), (False, False, 1), (False, True, 1)):
        columns = [_column(table, at, beside, wrapped) for at in range(len(table.header))]
        if sum(column.width + gap for column in columns) - gap <= room:
            break

    # Names may wrap but numbers never do: those that do not fit go on in another grid.
    names = [column for column in columns if not column.numeric]
    room -= sum(min(column.width, NARROWEST_NAMES) + 1 for column in names) - 1
    blocks: list[list[Column]] = [[]]
    for column in (column for column in columns if column.numeric):
        if blocks[-1] and sum(each.width + 1 for each in [*blocks[-1], column]) > room:
            blocks.append([])
        blocks[-1].append(column)
    for block in blocks:
        grid = RichTable(box=box.SIMPLE_HEAD, padding=(0, gap - 1, 0, 0), pad_edge=False, show_edge=False)
        for column in names:
            grid.add_column(column.heading, overflow="fold")
        for column in block:
            grid.add_column(column.heading, justify="right", width=column.width)
        for row in zip(*(column.cells for column in names + block), strict=True):
            grid.add_row(*row)
        yield grid


def _column(table: Table, at: int, beside: bool, wrapped: bool) -> Column:
    contents = [row[at] for row in table.rows]
    longest_interval = max((len(cell.interval) for cell in contents if isinstance(cell, Entry)), default=0)

    def text(cell: str | Entry) -> Text:
        if isinstance(cell, str):
            return _text(cell)
        value = Text.assemble((cell.mark, "bold"), cell.value)
        if cell.interval:
            interval = f"({cell.interval})".rjust(longest_interval + 3) if beside else f"\n{cell.interval}"
            value.append(interval, "dim")
        return value

    cells, heading = [text(cell) for cell in contents], table.header[at]
    # A heading may break at a space, but not just before a minus sign.
    lines = re.split(" (?!−)", heading) if wrapped else [heading]
    lines += [line for cell in cells for line in cell.plain.split("\n")]
    return Column(_text(heading), cells, max(map(cell_len, lines)), table.numeric[at])


def _text(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", text), style)

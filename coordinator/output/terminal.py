"""Tables in the terminal. Everything is passed as Text, which Rich never reads as markup."""

import re
from collections.abc import Iterator
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from coordinator.output.findings import Entry, Findings, Table

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
NARROWEST_NAMES = 12


def show(console: Console, name: str, findings: Findings) -> None:
    console.print()
    console.rule(_text(name, "bold"), align="left", style="dim")
    for table in findings.tables:
        if table.headline:
            say(console, f"\n{table.title}", "bold")
            for grid in _grids(table, console.width):
                console.print(grid)
            say(console, table.caption, "dim")
    for at, note in enumerate(findings.notes):
        say(console, note if at else f"\n{note}")


def say(console: Console, text: str, style: str = "") -> None:
    for line in text.split("\n"):
        console.print(_text(line, style))


def point_to(console: Console, report: Path) -> None:
    console.print()
    console.print(_text(f"Tables and figures: {report.parent}"), soft_wrap=True)
    console.print(_text(f"Report: {report}"), soft_wrap=True)


def _grids(table: Table, room: int) -> Iterator[RichTable]:
    """Names may wrap but numbers never do: those that do not fit go on in another grid, under the names."""
    numeric = table.numeric
    cells = [[_cell(row[at]) for row in table.rows] for at in range(len(numeric))]
    widths = [
        max(map(cell_len, [*_pieces(heading), *(line for cell in column for line in cell.plain.split("\n"))]))
        for heading, column in zip(table.header, cells, strict=True)
    ]
    names = [at for at, is_number in enumerate(numeric) if not is_number]
    room_for_numbers = room - sum(min(widths[at], NARROWEST_NAMES) + 1 for at in names) + 1
    blocks: list[list[int]] = [[]]
    for at in (at for at, is_number in enumerate(numeric) if is_number):
        if blocks[-1] and sum(widths[column] + 1 for column in [*blocks[-1], at]) > room_for_numbers:
            blocks.append([])
        blocks[-1].append(at)

    for block in blocks:
        columns = sorted(names + block)
        padding = int(sum(widths[at] + 2 for at in columns) <= room)
        grid = RichTable(box=box.SIMPLE_HEAD, padding=(0, padding, 0, 0), pad_edge=False, show_edge=False)
        for at in columns:
            if numeric[at]:
                grid.add_column(_text(table.header[at]), justify="right", width=widths[at])
            else:
                grid.add_column(_text(table.header[at]), overflow="fold")
        for row in zip(*(cells[at] for at in columns), strict=True):
            grid.add_row(*row)
        yield grid


def _pieces(heading: str) -> list[str]:
    """A heading may break at a space, but not just before a minus sign."""
    return re.split(r" (?!−)", heading)


def _cell(cell: str | Entry) -> Text:
    if isinstance(cell, str):
        return _text(cell)
    value = Text.assemble((cell.mark, "bold"), cell.value)
    return Text.assemble(value, "\n", (cell.interval, "dim")) if cell.interval else value


def _text(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", text), style)

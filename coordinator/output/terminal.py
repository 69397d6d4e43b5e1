"""Tables in the terminal. Everything is passed as Text, which Rich never reads as markup."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from coordinator.output.findings import Entry, Findings, Table

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def show(console: Console, name: str, findings: Findings) -> None:
    console.print()
    console.rule(_text(name, "bold"), align="left", style="dim")
    for table in findings.exhibits:
        if isinstance(table, Table) and table.headline:
            console.print()
            console.print(_text(table.title, "bold"))
            console.print(_fitted(console, table))
            console.print(_text(table.caption, "dim"))
    if findings.notes:
        console.print()
    for note in findings.notes:
        console.print(_text(note))


def _fitted(console: Console, table: Table) -> RichTable:
    """With two spaces between columns if there is room, else with one."""
    roomy = _grid(table, gap=2)
    needed = console.measure(roomy, options=console.options.update_width(1000)).maximum
    return roomy if needed <= console.width else _grid(table, gap=1)


def _grid(table: Table, gap: int) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, padding=(0, gap - 1, 0, 0), pad_edge=False, show_edge=False)
    for at, (heading, numeric) in enumerate(zip(table.header, table.numeric, strict=True)):
        cells = [_cell(row[at]) for row in table.rows]
        lines = [*heading.split(), *(line for cell in cells for line in cell.plain.splitlines())]
        # Headings and names may wrap; numbers never do.
        width = max(map(len, lines)) if numeric else None
        grid.add_column(_text(heading), justify="right" if numeric else "left", width=width, overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_cell, row))
    return grid


def _cell(cell: str | Entry) -> Text:
    if isinstance(cell, str):
        return _text(cell)
    value = Text.assemble((cell.mark, "bold"), cell.value)
    return Text.assemble(value, "\n", (cell.interval, "dim")) if cell.interval else value


def _text(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", text), style)

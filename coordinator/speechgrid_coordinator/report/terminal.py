"""Tables in the terminal. Everything is passed as Text, which Rich never reads as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from speechgrid_coordinator.exhibits.findings import Alignment, Entry, Findings, Table, error_kind

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z“])")
NARROWEST_NAMES = 12
MOST_ALIGNMENTS = 3


class Column(NamedTuple):
    heading: Text
    cells: Sequence[Text]
    width: int
    numeric: bool


def show(console: Console, name: str, findings: Findings) -> None:
    console.print()
    console.rule(_text(name, "bold"), align="left", style="dim")
    if findings.headline:
        say(console, " ".join(findings.headline))
    said: set[str] = set()  # captions stand alone, but one screen needs each sentence only once
    for table in (table for table in findings.tables if table.headline):
        say(console, f"\n{table.title}", "bold")
        for grid in _grids(table, console.width):
            console.print(grid)
        first, *rest = SENTENCE_END.split(table.caption)
        say(console, " ".join([first, *(sentence for sentence in rest if sentence not in said)]), "dim")
        said.update(rest)
    for alignment in findings.alignments[:MOST_ALIGNMENTS]:
        say(console, f"\n{alignment.system}, {alignment.recording}: {alignment.summary}", "bold")
        for line in _aligned(alignment, console.width):
            console.print(line)
    for lines, style in ((findings.notes, ""), (findings.failures, "red")):
        if lines:
            say(console, "\n" + "\n".join(lines), style)


def say(console: Console, text: str, style: str = "") -> None:
    for line in text.split("\n"):
        console.print(_text(line, style))


def point_to(console: Console, report: Path, moved: Iterable[Path]) -> None:
    lines = [f"A file of yours was in the way, and is now {file}" for file in moved]
    for line in ["", *lines, f"Tables and figures: {report.parent}", f"Report: {report}"]:
        console.print(_text(line), soft_wrap=True)


def _aligned(alignment: Alignment, room: int) -> Iterator[Text]:
    """As sclite shows it: the reference, the hypothesis and the kind of each error, in columns."""
    starts = ("REF:", "HYP:", "    ")
    lines = [Text(start, "dim") for start in starts]
    for said, heard in alignment.pairs:
        cells = (said or "***", heard or "***", error_kind(said, heard))
        width = max(map(cell_len, cells))
        if cell_len(starts[0]) < lines[0].cell_len > room - width - 1:
            yield from lines
            lines = [Text(start, "dim") for start in starts]
        for line, cell in zip(lines, cells, strict=True):
            line.append(
                _text(" " + cell + " " * (width - cell_len(cell)), "not dim red" if cells[2] else "not dim")
            )
    yield from lines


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

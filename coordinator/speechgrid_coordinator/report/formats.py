"""Tables as CSV, Markdown and Parquet, in each of which the user's words stay text."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechgrid_coordinator.exhibits.findings import Entry, Findings, Table
from speechgrid_coordinator.report.folder import Content
from speechgrid_coordinator.report.latex import as_latex

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&$~#]")


def files_of(findings: Findings, label: str = "score") -> dict[str, Content]:
    """`label` begins the labels of its LaTeX tables."""
    files: dict[str, Content] = {f"{name}.csv": as_csv(frame) for name, frame in findings.tidy.items()}
    for name in dict.fromkeys(table.name for table in findings.tables):
        tables = [table for table in findings.tables if table.name == name]
        files[f"{name}.md"] = "\n".join(map(as_markdown, tables))
        files[f"{name}.tex"] = as_latex(tables, f"{label}-{name}")
    return files | {
        f"{name}.parquet": partial(_parquet, pieces) for name, pieces in findings.per_word.items()
    }


def _parquet(pieces: Callable[[], Iterable["pa.Table"]], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = iter(pieces())
    first = next(tables, pa.table({}))
    with path.open("wb") as file, pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table.select(first.column_names).cast(first.schema))


def as_csv(frame: "pd.DataFrame") -> str:
    """Text is quoted and numbers are not, which tells the word "007" from the number 7."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow(frame.columns)
    columns = [_csv_column(column) for _, column in frame.items()]
    buffer.writelines(f"{line}\n" for line in map(",".join, zip(*columns, strict=True)))
    return buffer.getvalue()


def _csv_column(column: "pd.Series") -> list[str]:
    """Each distinct value is formatted once, unless types are mixed: True equals 1."""
    if column.dtype == object:
        return list(map(_csv_cell, column))
    places, distinct = column.factorize(use_na_sentinel=False)
    cells = list(map(_csv_cell, distinct.tolist()))
    return [cells[place] for place in places.tolist()]


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        text = "'" + value if value.startswith(FORMULA_STARTS) else value
        return '"' + text.replace('"', '""') + '"'
    if value is None or (isinstance(value, float) and isnan(value)):
        return '""'
    if isinstance(value, float):
        # A gap turns a column of counts into floats.
        return str(int(value) if value.is_integer() else float(f"{value:.8g}"))
    return str(value)


def as_markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(content: str | Entry) -> str:
        if isinstance(content, str):
            return _markdown(content)
        return _markdown(content.value + content.mark + (content.interval and f" ({content.interval})"))

    lines = [
        f"## {_markdown(table.title)}",
        "",
        line(map(_markdown, table.header)),
        line("--:" if numeric else ":--" for numeric in table.numeric),
        *(line(map(cell, row)) for row in table.rows),
        "",
        _markdown(table.caption),
    ]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))

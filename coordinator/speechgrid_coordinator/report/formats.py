"""Tables as CSV, Markdown, LaTeX and Parquet, in each of which the user's words stay text."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from math import isnan
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from speechgrid_coordinator.exhibits.findings import Entry, Findings, Table
from speechgrid_coordinator.report.folder import Content

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&$~#]")
LATEX = str.maketrans(
    {
        **{special: "\\" + special for special in "&%$#_{}"},
        # After a row's \\, a bare [ or * would be read as its argument.
        **{special: "{" + special + "}" for special in "[]*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
        "×": r"$\times$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
    }
)
LATEX_LINES_A_PAGE = 40
LATEX_FLOAT = Template(r"""% Needs \usepackage{booktabs,graphicx}
\begin{table}
\centering\small
\caption{$caption}\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
\begin{tabular}{$columns}
\toprule
$header \\
\midrule
$body
\bottomrule
\end{tabular}}
\end{table}
""")


def files_of(findings: Findings) -> dict[str, Content]:
    files: dict[str, Content] = {f"{name}.csv": as_csv(frame) for name, frame in findings.tidy.items()}
    for name in dict.fromkeys(table.name for table in findings.tables):
        tables = [table for table in findings.tables if table.name == name]
        files[f"{name}.md"] = "\n".join(map(as_markdown, tables))
        files[f"{name}.tex"] = "\n".join(map(as_latex, tables))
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
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_field, row) for row in frame.itertuples(index=False))
    return buffer.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.startswith(FORMULA_STARTS) else value
    if isinstance(value, float):
        # A gap turns a column of counts into floats.
        return "" if isnan(value) else int(value) if value.is_integer() else float(f"{value:.8g}")
    return value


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


def as_latex(table: Table) -> str:
    """Floats that fit a page: intervals go on a line of their own, and a long table is continued."""

    def value(cell: str | Entry) -> str:
        return _latex(cell if isinstance(cell, str) else cell.mark + cell.value.replace("-", "−"))

    def interval(cell: str | Entry) -> str:
        text = "" if isinstance(cell, str) else cell.interval.replace("-", "−")
        return text and rf"{{\scriptsize {_latex(text)}}}"

    pages: list[list[str]] = [[]]
    for row in table.rows:
        if len(pages[-1]) >= LATEX_LINES_A_PAGE:
            pages.append([])
        lines = [list(map(value, row)), list(map(interval, row))]
        pages[-1] += [" & ".join(cells) + r" \\" for cells in lines if any(cells)]
    title = re.sub(r"^Table \d+[:,] (.)", lambda match: match[1].upper(), table.title)  # LaTeX numbers it
    return "\n".join(
        LATEX_FLOAT.substitute(
            caption=_latex(f"{title}, continued." if number else f"{title}. {table.caption}"),
            columns="".join("r" if numeric else "l" for numeric in table.numeric),
            header=" & ".join(map(_latex, table.header)),
            body="\n".join(page),
        )
        for number, page in enumerate(pages)
    )


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(LATEX)

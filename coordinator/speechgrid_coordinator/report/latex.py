"""Tables as LaTeX floats that compile with pdflatex, whatever the users' words are."""

import re
from collections.abc import Sequence
from string import Template
from unicodedata import normalize

from speechgrid_coordinator.exhibits.findings import Entry, Formula, Table

LINES_A_PAGE = 40
SPECIAL = {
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
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
    "−": "$-$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
}

IN_CAPTIONS = {"p < 0.05": "$p<0.05$", "p has": "$p$ has", "gap of d ": "gap of $d$ ", "e^d": "$e^d$"}
T1_ONLY = "ĄąĘęĮįǪǫŲųÐðÞþĐđŊŋ«»‹›„‚˛"  # LaTeX's default font encoding lacks them

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}\n"
UNICODE = r"""% pdflatex shows a character that it has no font for as its code point.
\ifdefined\Umathcode\ProvideTextCommandDefault{\orcodepoint}[2]{#1}\else
\ProvideTextCommandDefault{\orcodepoint}[2]{\ifcsname u8:\detokenize{#1}\endcsname#1\else{\tiny[U+#2]}\fi}\fi
"""
FLOAT = Template(r"""\begin{table}
\centering\small
\caption{$caption}$label\smallskip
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


def as_latex(tables: Sequence[Table], label: str) -> str:
    """The tables are labelled tab:LABEL, tab:LABEL-2 and so on."""
    label = re.sub(r"[^A-Za-z0-9-]", lambda match: "-" if match[0].isascii() else f"{ord(match[0]):x}", label)
    labels = (f"{label}-{number}" if number > 1 else label for number in range(1, len(tables) + 1))
    floats = "\n".join(map(_floats, tables, labels))
    return PREAMBLE + (UNICODE if r"\orcodepoint" in floats else "") + floats


def _floats(table: Table, label: str) -> str:
    """Floats that fit a page: intervals go on a line of their own, and a long table is continued."""
    pages: list[list[str]] = [[]]
    for row in table.rows:
        if len(pages[-1]) >= LINES_A_PAGE:
            pages.append([])
        lines = [list(map(_value, row)), list(map(_interval, row))]
        pages[-1] += [" & ".join(cells) + r" \\" for cells in lines if any(cells)]
    title = re.sub(r"^Table \d+[:,] (.)", lambda match: match[1].upper(), table.title)  # LaTeX numbers it
    return "\n".join(
        FLOAT.substitute(
            caption=_caption(f"{title}, continued." if number else f"{title}. {table.caption}"),
            label="" if number else rf"\label{{tab:{label}}}",
            columns="".join("r" if numeric else "l" for numeric in table.numeric),
            header=" & ".join(map(_value, table.header)),
            body="\n".join(page),
        )
        for number, page in enumerate(pages)
    )


def _value(cell: str | Entry) -> str:
    if isinstance(cell, Entry):
        return (cell.mark and rf"\textsuperscript{{{_escaped(cell.mark)}}}") + _numbers(cell.value)
    return f"${cell.tex}$" if isinstance(cell, Formula) else _text(cell)


def _interval(cell: str | Entry) -> str:
    return rf"{{\scriptsize {_numbers(cell.interval)}}}" if isinstance(cell, Entry) and cell.interval else ""


def _numbers(text: str) -> str:
    parts = re.split(r"([-+<]?\d[\d,]*\.?\d*)", text)
    return "".join(
        f"${part.replace(',', '{,}')}$" if at % 2 else _escaped(part) for at, part in enumerate(parts)
    )


def _caption(text: str) -> str:
    parts = re.split(rf"\b({'|'.join(map(re.escape, IN_CAPTIONS))})", " ".join(text.split()))
    return "".join(IN_CAPTIONS[part] if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _text(text: str) -> str:
    return _escaped(normalize("NFC", " ".join(text.split())))


def _escaped(text: str) -> str:
    return "".join(map(_character, text))


def _character(character: str) -> str:
    if character in SPECIAL:
        return SPECIAL[character]
    if character in T1_ONLY:
        return rf"{{\ifdefined\Umathcode\else\protect\fontencoding{{T1}}\protect\selectfont\fi {character}}}"
    if character.isascii():
        return character if character.isprintable() else " "
    return rf"\orcodepoint{{{character}}}{{{ord(character):04X}}}"

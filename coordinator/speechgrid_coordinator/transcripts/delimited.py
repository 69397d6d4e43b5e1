"""An utterance to a line: Kaldi's text, and TSV or CSV with or without a header."""

import re
from collections.abc import Iterator
from pathlib import Path

from speechgrid_coordinator.corpora.tables import headings, read_rows, split_rows
from speechgrid_coordinator.transcripts.columns import IDS, SPEAKERS, text_name, text_names
from speechgrid_coordinator.transcripts.records import Role, Transcripts, collect
from speechgrid_shared.errors import InputError

SAMPLE = 200  # lines that settle the separator
FEWEST_ALIKE = 3  # ids with a digit, beside which a first one without is taken for a title
ADD_HEADER = "add a header that names the columns id and text"


def read_headed(path: Path, role: Role, encoding: str) -> Transcripts | None:
    """Nothing if the file has no header."""
    for group in text_names(role):
        columns = {"id": IDS, "speaker": SPEAKERS, "scored": group}
        if names := headings(path, columns, ("id", "scored"), encoding):
            if any(name in group for name in names):
                text_name(headings(path, {"id": IDS}, ["id"], encoding), role, path)
                raise InputError("has two columns of text with one name", path)
            rows = read_rows(path, columns, ["id"], encoding)
            lines = ((line, row["id"], row.get("scored", ""), row.get("speaker", "")) for line, row in rows)
            return collect(path, lines)
    return None


def read_bare(path: Path, lines: list[tuple[int, str]]) -> Transcripts:
    separator = separator_of(path, lines)
    found = collect(path, ((number, *pair, "") for number, pair in pairs_of(path, lines, separator)))
    first, *others = found.texts or [""]
    numbered = len(others) >= FEWEST_ALIKE and all(re.search(r"\d", name) for name in others[-SAMPLE:])
    if first.lower() in IDS or (numbered and not re.search(r"\d", first)):
        problem = (
            f"'{first[:40]}' looks like a title or a heading, not an id; remove the line, or {ADD_HEADER}"
        )
        raise InputError(problem, path, lines[0][0])
    if separator is None and all(name.replace("'", "").isalpha() for name in found.texts):
        found.notes.append(
            f"The first word of each line of {path.name}, such as '{first}', was read as its id."
        )
    return found


def separator_of(path: Path, lines: list[tuple[int, str]]) -> str | None:
    """What follows the first cell. None stands for any white space."""
    sample = [line for _, line in lines[:SAMPLE]]
    suffix = path.suffix.lower()
    tabbed = ["\t" in line for line in sample if "\t" in line or " " in line]
    if any(tabbed) and (2 * sum(tabbed) > len(tabbed) or suffix == ".tsv"):
        return "\t"
    # A first cell may hold spaces only if it is quoted, or the file's name says that it is a table.
    cell = r'"[^"]*"|[^,;|]*' if suffix == ".csv" else r'"[^"]*"|[^\s,;|]*'
    marks = [found[1] for line in sample if (found := re.match(rf"(?:{cell}) *([,;|])", line))]
    return next((mark for mark in ",;|" if 2 * marks.count(mark) > len(sample)), None)


def pairs_of(
    path: Path, lines: list[tuple[int, str]], separator: str | None
) -> Iterator[tuple[int, tuple[str, str]]]:
    """The first cell of each line and the second, which may be empty."""
    if separator is None:
        for number, line in lines:
            first, *rest = line.split(None, 1)
            yield number, (first, "".join(rest))
        return
    for at, cells in split_rows([line for _, line in lines], separator, path):
        number = lines[at - 1][0]
        if len(cells) == 2:
            yield number, (cells[0], cells[1])
        elif any(cells[2:]):
            raise InputError(
                f"has more than two cells; quote a text that holds {separator!r}, or {ADD_HEADER}",
                path,
                number,
            )
        elif len(cells) == 1 and " " in cells[0] and not lines[at - 1][1].endswith(separator):
            raise InputError(f"has no {separator!r} after its first cell, as other lines have", path, number)
        else:
            yield number, (cells[0], "") if len(cells) == 1 else (cells[0], cells[1])

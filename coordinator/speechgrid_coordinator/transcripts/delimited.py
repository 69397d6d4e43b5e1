"""An utterance to a line: Kaldi's text, and TSV or CSV with or without a header."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from speechgrid_coordinator.corpora.tables import TITLE_LINES, Header, find_header, split_rows
from speechgrid_coordinator.transcripts.columns import IDS, SPEAKERS, text_name, text_names
from speechgrid_coordinator.transcripts.records import Line, Role, Transcripts, collect
from speechgrid_shared.errors import InputError

SAMPLE = 200  # lines that settle a file's format
LONGEST_HEADER = 5000  # characters
FEWEST_ALIKE = 3  # ids with a digit, beside which one without is suspect
DIGIT = re.compile(r"\d")
ADD_HEADER = "add a header that names the columns id and text"


def header_of(lines: list[str], role: Role) -> Header | None:
    texts = list(chain(*text_names(role)))
    known = {"id": IDS, "speaker": SPEAKERS}
    opening = [line if len(line) < LONGEST_HEADER else "" for line in lines[:TITLE_LINES]]
    found = find_header(opening, known | {"text": texts}, ("id", "text"))
    # Again, so that each column of text keeps its own name.
    named = found and find_header([lines[found.line - 1]], known | dict.fromkeys(texts, ()), ["id"])
    return found and named and named._replace(line=found.line)


def read_headed(path: Path, lines: list[str], header: Header, role: Role) -> Transcripts:
    names, title = header.names, lines[header.line - 1]
    wanted = ("id", text_name(names, role, path, header.line), "speaker")
    if twice := [name for name in wanted if names.count(name or "") > 1]:
        raise InputError(f"has two columns named '{twice[0]}'", path, header.line)
    name, text, speaker = (names.index(each) if each in names else len(names) for each in wanted)
    separator = None if header.separator == " " and text == len(names) - 1 else header.separator
    body = ["" if line == title or at < header.line else line for at, line in enumerate(lines)]

    def utterances() -> Iterator[Line]:
        for number, cells in rows_of(path, body, separator, len(names)):
            cells.append("")  # the speaker, if no column has it
            yield number, cells[name], cells[text], cells[speaker]

    return collect(path, utterances())


def read_bare(path: Path, lines: list[str]) -> Transcripts:
    separator = separator_of(path, lines)
    rows = rows_of(path, lines, separator, advice=f", or {ADD_HEADER}")
    found = collect(path, ((number, name, text, "") for number, (name, text) in rows))
    first, *others = list(islice(found.texts, SAMPLE)) or [""]
    if first.lower() in IDS or (_numbered(others) and not DIGIT.search(first)):
        problem = f"'{first[:40]}' looks like a title or a heading, not an id; remove it, or {ADD_HEADER}"
        raise InputError(problem, path, next(at for at, line in enumerate(lines, 1) if line))
    texts = [str(text) for text in islice(found.texts.values(), SAMPLE)]
    if (
        _numbered(texts)
        and " " not in "".join(texts)
        and not _numbered([first, *others])
        and " " in "".join(others)
    ):
        raise InputError(f"seems to have its ids in the second column; swap them, or {ADD_HEADER}", path)
    if separator is None and all(name.replace("'", "").isalpha() for name in found.texts):
        found.notes.append(
            f"The first word of each line of {path.name}, such as '{first}', was read as its id."
        )
    return found


def _numbered(names: list[str]) -> bool:
    return len(names) >= FEWEST_ALIKE and all(map(DIGIT.search, names))


def sample_of(lines: list[str]) -> list[str]:
    return list(islice(filter(None, lines), SAMPLE))


def separator_of(path: Path, lines: list[str]) -> str | None:
    """What follows the first cell. None stands for any white space."""
    sample, suffix = sample_of(lines), path.suffix.lower()
    tabbed = ["\t" in line.rstrip() for line in sample if len(line.split()) > 1]
    if 2 * sum(tabbed) > len(tabbed) or (suffix == ".tsv" and any("\t" in line for line in sample)):
        return "\t"
    # A first cell may hold spaces only if it is quoted, or the file's name says that it is a table.
    cell = r'"[^"]*"|[^,;|]*' if suffix in (".csv", ".tsv") else r'"[^"]*"|[^\s,;|]*'
    marks = [found[1] for line in sample if (found := re.match(rf"(?:{cell}) ?([,;|])", line))]
    return next((mark for mark in ",;|" if 2 * marks.count(mark) > len(sample)), None)


def rows_of(
    path: Path, lines: list[str], separator: str | None, width: int = 2, advice: str = ""
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its `width` cells, of which the last ones may be empty."""
    if separator is None:
        rows: Iterator = enumerate((line.strip().split(None, width - 1) for line in lines), 1)
    else:
        rows = split_rows(lines, separator, path)
    for number, cells in rows:
        if len(cells) != width:
            if any(cells[width:]):
                raise InputError(
                    f"has more than {width} cells; quote a text that holds {separator!r}{advice}",
                    path,
                    number,
                )
            if len(cells) == 1 and re.search('[ "]', cells[0]):
                raise InputError(
                    f"has no {separator!r} after its first cell, as other lines have", path, number
                )
            cells = (cells + [""] * width)[:width]
        if any(cells):
            yield number, cells

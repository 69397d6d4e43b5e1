"""CSV and TSV files as spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.files import read_text
from speechgrid_shared.errors import InputError

TITLE_LINES = 30  # how far down the header may be
SEPARATORS = "\t,;|"
AUDIO_HEADINGS = (
    *("path", "file", "filename", "file_name", "filepath", "file_path", "wav", "wav_path", "wav_file"),
    *("wav_filename", "audio_path", "audio_file", "audio_filename", "audio_filepath", "clip"),
)
TIME_COLUMNS = {
    "start": ("begin", "start_time", "onset", "tmin", "xmin"),
    "end": ("stop", "end_time", "tmax", "xmax"),
}

Columns = Mapping[str, Collection[str]]  # each of our names, and the headings that stand for it


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by our name for the column, or else by its heading; empty cells are absent


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def headings(
    path: Path, columns: Columns, required: Collection[str], encoding: str | None = None
) -> list[str]:
    """The names of a file's columns, or none if it lacks a required one."""
    header = find_header(read_text(path, encoding).split("\n", TITLE_LINES), columns, required)
    return header.names if header else []


def find_header(lines: list[str], columns: Columns, required: Collection[str]) -> Header | None:
    for number, line in enumerate(lines[:TITLE_LINES], 1):
        found = [Header(number, each, _names(line.split(each), columns)) for each in SEPARATORS]
        # Spaces separate only a header of known names: a title such as "Audio files" is no header.
        if len(spaced := _names(line.split(), columns)) > 1 and set(spaced) <= set(columns):
            found.append(Header(number, " ", spaced))
        if fitting := [header for header in found if set(required) <= set(header.names)]:
            return max(fitting, key=lambda header: len(header.names))
    return None


def _names(headings: list[str], columns: Columns) -> list[str]:
    names = [
        re.sub(r"(?:\(.*?\)|[\W_])+", " ", each.lower()[:200]).strip().replace(" ", "_") for each in headings
    ]
    for ours, spellings in columns.items():
        if known := [names.index(spelling) for spelling in (ours, *spellings) if spelling in names]:
            names[known[0]] = ours
    return names


def read_table(
    path: Path, columns: Columns, required: Collection[str], encoding: str | None = None
) -> Iterator[Row | InputError]:
    """The rows under the header, and in place of each faulty row its error."""
    lines = read_text(path, encoding).split("\n")
    header = find_header(lines, columns, required)
    if header is None:
        raise InputError(f"has no header with the columns {', '.join(required)}", path)
    if twice := [name for name in columns if header.names.count(name) > 1]:
        raise InputError(f"has two columns named '{twice[0]}'", path, header.line)
    for line, cells in split_rows(lines[header.line :], header.separator, path, header.line + 1):
        if any(cells[len(header.names) :]):
            problem = f"has more cells than the header; quote those that hold '{header.separator}'"
            yield InputError(problem, path, line)
        elif any(cells) and lines[line - 1] != lines[header.line - 1]:
            row = {name: cell for name, cell in zip(header.names, cells, strict=False) if name and cell}
            missing = [name for name in required if name not in row]
            yield InputError(f"has no {missing[0]}", path, line) if missing else Row(line, row)


def read_rows(
    path: Path, columns: Columns, required: Collection[str], encoding: str | None = None
) -> Iterator[Row]:
    """The rows of a table that is of no use with a faulty one."""
    for row in read_table(path, columns, required, encoding):
        if isinstance(row, InputError):
            raise row
        yield row


def split_rows(
    lines: list[str], separator: str, path: Path, first_line: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, with the number of the line on which it starts."""
    if separator in "\t|":
        # Programs write these unquoted, so a quotation mark that opens a sentence must not swallow rows.
        for number, line in enumerate(lines, first_line):
            yield number, [_unquoted(cell.strip()) for cell in line.split(separator)]
        return
    ended = (f"{line.strip()}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"has a stray or unclosed quotation mark ({error})", path, number) from None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' == cell[1:][-1:] else cell

"""Text files as people save them."""

import io
import json
import math
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from speechgrid_shared.errors import InputError

MAX_TEXT_BYTES = 500_000_000
HTK_ESCAPE = re.compile(r"((?:\\[0-3][0-7]{2})+)|\\(.)")
TOO_LARGE = f"is larger than {MAX_TEXT_BYTES // 10**6} MB, the limit for a text file"


Lines = list[tuple[int, str]]  # each with its number


def read_bytes(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read()


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("is not a file", path)
        if status.st_size > MAX_TEXT_BYTES:
            raise InputError(TOO_LARGE, path)
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """The text, with every line ending in a plain newline. A byte-order mark overrules `encoding`."""
    encoding = _encoding_of(data, encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        advice = "save it as UTF-8, or name its `encoding`, such as latin-1"
        raise InputError(f"is not {encoding.upper()} text; {advice}", path, line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(start: bytes, named: str | None) -> str:
    marked = json.detect_encoding(start)
    return named if named and marked == "utf-8" else marked


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line that holds more than separators, stripped, with its number."""
    with _opened(path) as file:
        encoding = _encoding_of(file.read(4), encoding)
        file.seek(0)
        try:
            for number, line in enumerate(map(str.strip, io.TextIOWrapper(file, encoding)), 1):
                if line.strip(",; \t"):
                    yield number, line
        except UnicodeError:
            read_text(path, encoding)  # which raises the same, and can name the line
            raise


def unescaped(name: str, path: Path, line: int, encoding: str | None) -> str:
    r"""HTK writes `'em` as `\'em`, and each byte outside ASCII in octal: `café` is `caf\303\251`."""

    def plain(escape: re.Match[str]) -> str:
        return escape[2] or decode(bytes(int(code, 8) for code in escape[1].split("\\")[1:]), path, encoding)

    try:
        return HTK_ESCAPE.sub(plain, name) if "\\" in name else name
    except InputError as error:
        raise InputError(error.message, path, line) from None


def split_columns(line: str, most: int = 0) -> list[str]:
    """The cells of a line that has no header. A comma within the first cell is a decimal comma."""
    first = line.split(maxsplit=1)[0]
    separator = ";" if ";" in first else "," if first.count(",") > 1 or first.endswith(",") else None
    return [cell.strip('" ') for cell in line.split(separator, most or -1)]


def parse_time(text: str, path: Path, line: int | None) -> float:
    """A number with a decimal point or comma, or minutes and seconds as in 1:05.2."""
    seconds = 0.0
    try:
        for part in text.replace(",", ".").split(":"):
            seconds = seconds * 60 + float(part)
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise InputError(f"'{text[:40]}' is not a time", path, line)
    return seconds

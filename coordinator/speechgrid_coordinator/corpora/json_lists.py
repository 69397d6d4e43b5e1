"""Lists of JSON objects: one on each line or all in an array, plain or gzipped."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from speechgrid_coordinator.corpora.files import MAX_TEXT_BYTES, TOO_LARGE, decode
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

MOST_EXAMINED = 200  # a corpus with more JSON files than this has one for each recording


def lists_with_key(tree: Tree, *keys: str) -> list[Path]:
    """The JSON files that begin with objects that have one of these keys, the shallowest first."""
    signature = re.compile(rf'"({"|".join(keys)})"\s*:'.encode())
    files = [file for file in tree.ending(".jsonl", ".json", ".gz") if ".json" in file.name.lower()]
    files.sort(key=lambda file: len(file.parts))

    def fits(file: Path) -> bool:
        return bool(signature.search(_content(file, 1 << 16).replace(b"\0", b"")))  # UTF-16 too

    return list(filter(fits, files)) if any(map(fits, files[:MOST_EXAMINED])) else []


def read_objects(file: Path, encoding: str) -> Iterator[tuple[int | None, dict[str, Any]]]:
    """Each object, with its line if it has one of its own."""
    data = _content(file, MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(TOO_LARGE, file)
    text = decode(data, file, encoding)
    whole = text.lstrip().startswith("[")
    for number, part in enumerate([text] if whole else text.split("\n"), 1):
        if not part.strip():
            continue
        try:
            items = json.loads(part) if whole else [json.loads(part)]
        except (ValueError, RecursionError) as error:
            line = number - 1 + getattr(error, "lineno", 1)
            raise InputError(f"is not valid JSON: {getattr(error, 'msg', error)}", file, line) from None
        for item in items:
            if not isinstance(item, dict):
                raise InputError("holds something other than JSON objects", file, None if whole else number)
            yield None if whole else number, item


def _content(file: Path, most: int) -> bytes:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            return stream.read(most)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", file) from None

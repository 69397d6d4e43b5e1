"""An output folder holds one run's files, and whatever the user put there."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from speechgrid_shared.errors import InputError

Content = str | bytes | Callable[[Path], None]


def write_folder(folder: Path, files: Mapping[str, Content], ledger: str = ".written.json") -> list[Path]:
    """Write the files and remove our earlier ones. Returns the user's files that had to be moved aside.

    The ledger has the digest of each file of ours. A file that differs from it has become the user's.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = _still_ours(folder, ledger)
        for name in ours.keys() - files.keys():
            (folder / name).unlink(missing_ok=True)
            del ours[name]
        try:
            moved = [_write(folder / name, content, ours) for name, content in files.items()]
        finally:  # after Ctrl-C too
            (folder / ledger).write_text(json.dumps(ours, indent=0, sort_keys=True))
    except OSError as error:
        raise InputError(f"results cannot be written here: {error.strerror}; see --out", folder) from None
    return [path for path in moved if path]


def _still_ours(folder: Path, ledger: str) -> dict[str, str]:
    try:
        written = dict(json.loads((folder / ledger).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    there = [path for path in folder.iterdir() if path.name in written and path.is_file()]
    return {path.name: written[path.name] for path in there if _digest(path) == written[path.name]}


def _write(path: Path, content: Content, ours: dict[str, str]) -> Path | None:
    """Whole or not at all."""
    partial, aside = path.with_name(f".{os.getpid()}.partial"), None
    try:
        if callable(content):
            content(partial)
        else:
            partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        digest = _digest(partial)
        if path.name not in ours and path.is_file() and _digest(path) != digest:
            names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
            aside = path.rename(next(name for name in names if not name.exists()))
        partial.replace(path)
        ours[path.name] = digest
    finally:
        partial.unlink(missing_ok=True)
    return aside


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

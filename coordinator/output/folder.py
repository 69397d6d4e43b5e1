"""An output folder that holds one run's files, and whatever the user put there."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path

from shared.errors import InputError

LEDGER = ".written.json"  # each file of ours, with its digest

Content = str | bytes | Callable[[Path], None]


def write_folder(folder: Path, files: Mapping[str, Content]) -> None:
    """Write the files, and remove those that we wrote before, unless someone has changed them since."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _ledger(folder)
        for path in folder.iterdir():
            if path.name in earlier and path.name not in files and _digest(path) == earlier[path.name]:
                path.unlink()
        written = {}
        try:
            for name, content in files.items():
                write_file(folder / name, content)
                written[name] = _digest(folder / name)
        finally:  # after Ctrl-C too, so that the next run knows every file for ours
            kept = {name: earlier[name] for name in files if name in earlier}
            write_file(folder / LEDGER, json.dumps(kept | written, indent=0))
    except OSError as error:
        raise InputError(f"results cannot be written here: {error.strerror}", folder) from None


def write_file(path: Path, content: Content) -> None:
    """Whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        if callable(content):
            content(partial)
        else:
            partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
    finally:
        partial.unlink(missing_ok=True)


def _ledger(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / LEDGER).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""A recogniser that an installed package adds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import Field

from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_shared.jobs import digest, file_digest


class PluginRecogniser(Recogniser):
    options: dict[str, str] = Field({})
    """Its settings, as text."""

    def worker_settings(self) -> dict[str, Any]:
        return dict(self.options)

    def files(self) -> dict[str, str]:
        return named_files(self.options.values())

    def adaptation_note(self, name: str, features: Features, *, labelled: bool) -> str:
        uses = " and ".join(self.unlabelled_uses(features))
        note = f"{name} is a plugin, which is given the test words together, without their labels."
        note += f" Before that, speechgrid uses them {uses}." if uses else ""
        return note + (" Its `adapt` is given the adaptation words, with their labels." if labelled else "")


def named_files(values: Iterable[object]) -> dict[str, str]:
    """The digest of each file or folder that a value names, as the plugin would find it."""
    digests = {}
    for value in map(str, values):
        try:
            path = Path(value).expanduser().resolve()
            if path.is_file():
                digests[value] = file_digest(path)
            elif path.is_dir() and not Path.cwd().is_relative_to(path):  # which would hold the results too
                files = sorted(file for file in path.rglob("*") if file.is_file())
                listing = [(str(file.relative_to(path)), file_digest(file)) for file in files]
                digests[value] = digest(repr(listing).encode())
        except (OSError, RuntimeError, ValueError):  # text that cannot be a path
            continue
    return digests

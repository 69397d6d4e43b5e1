"""The error that users see in place of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(Exception):
    """Something the user gave us is wrong. The message names the cause, and the place if it has one."""

    def __init__(self, message: str, file: str | PathLike[str] | None = None, line: int | None = None):
        place = ":".join(str(part) for part in (file, line) if part is not None)
        super().__init__(f"{place}: {message}" if place else message)
        self.message, self.file, self.line = message, file, line


class SettingError(InputError):
    """A setting that is well formed but does not suit the data. `keys` lead to it within its experiment."""

    def __init__(self, message: str, *keys: str | int):
        super().__init__(message)
        self.keys = keys


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The tail of a message that offers the nearest valid name, if one is near."""
    nearest = get_close_matches(name, list(valid), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""

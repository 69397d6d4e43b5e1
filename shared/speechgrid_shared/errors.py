"""The error that users see in place of a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from os import PathLike


class InputError(Exception):
    """Something the user gave us is wrong. The message names the cause, and the place if it has one."""

    def __init__(self, message: str, file: str | PathLike[str] | None = None, line: int | None = None):
        place = ":".join(str(part) for part in (file, line) if part is not None)
        super().__init__(f"{place}: {message}" if place else message)
        self.message, self.file, self.line = message, file, line


class InputErrors(InputError):
    """Several faults at once, one to a line, so that they can all be put right before the next try."""

    SHOWN = 50

    def __init__(self, errors: Sequence[InputError]):
        in_order = sorted(errors, key=lambda error: (str(error.file or ""), error.line or 0))
        lines = list(dict.fromkeys(map(str, in_order)))
        rest = [f"and {len(lines) - self.SHOWN} more"] if len(lines) > self.SHOWN else []
        super().__init__("\n".join(lines[: self.SHOWN] + rest))


class SettingError(InputError):
    """A setting that is well formed but does not suit the data. `keys` lead to it within its experiment."""

    def __init__(self, message: str, *keys: str | int):
        super().__init__(message)
        self.keys = keys


def nearest(name: str, valid: Iterable[str]) -> str | None:
    spellings = {option.casefold(): option for option in valid}
    matches = get_close_matches(name.casefold(), spellings, n=1)
    return spellings[matches[0]] if matches else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The tail of a message that offers the nearest valid name, if one is near."""
    match = nearest(name, valid)
    return f"; did you mean '{match}'?" if match else ""


def none_of(name: str, valid: Iterable[str], what: str) -> str:
    """A message for a name outside a short list: the nearest one, or else all of them."""
    options = list(valid)
    return f"unknown {what} '{name}'{suggestion(name, options) or '; expected ' + either(options)}"


def either(options: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))

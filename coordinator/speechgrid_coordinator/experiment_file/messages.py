"""Pydantic's errors in the words of an experiment file."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from speechgrid_coordinator.experiment_file.document import Key
from speechgrid_shared.errors import nearest, none_of

EXPECTED = {
    "bool": "yes or no",
    "dict": "a block of 'name: value' lines",
    "finite": "a finite number",
    "float": "a number",
    "int": "a whole number",
    "model": "a block of 'key: value' lines",
    "path": "a path",
    "string": "text",
}
BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
COMMAS = "; within [ ] and { } a comma separates items, so write 0.5 and not 0,5"


def explain(failure: ValidationError) -> Iterator[tuple[str, tuple[Key, ...]]]:
    """Each fault's message, and the keys that lead to it."""
    errors = failure.errors(include_url=False)
    misspelt = {
        (*error["loc"][:-1], nearest(str(error["loc"][-1]), error["input"].valid))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    for error in errors:
        if error["type"] != "missing" or error["loc"] not in misspelt:
            yield _message(error), error["loc"]


def _message(error: ErrorDetails) -> str:
    kind, given, context = error["type"], error["input"], error.get("ctx", {})
    if kind == "extra_forbidden":
        key = str(error["loc"][-1])
        return f"unknown key '{key}'{COMMAS}" if key[:1].isdigit() else none_of(key, given.valid, "key")
    if kind == "missing":
        return f"'{error['loc'][-1]}' is missing"
    if kind == "value_error":
        return str(context["error"])
    if kind == "too_short":
        return "is empty"
    if kind == "literal_error":
        if isinstance(given, str):
            return none_of(given, re.findall("'(.*?)'", context["expected"]), "choice")
        return f"expected {context['expected']}, not {_described(given)}"
    for bound in BOUNDS.keys() & context.keys():
        cut_at_comma = str(given) == "0" and bound == "gt" and isinstance(error["loc"][-1], int)
        return f"must be {BOUNDS[bound]} {context[bound]:g}, not {given}{COMMAS if cut_at_comma else ''}"
    if expected := EXPECTED.get(kind.partition("_")[0]):
        return f"expected {expected}, not {_described(given)}{_hint(kind, given)}"
    return error["msg"]


def _described(given: Any) -> str:
    return {list: "a list", dict: "a block", type(None): "nothing"}.get(type(given), f"'{given}'")


def _hint(kind: str, given: Any) -> str:
    if kind in ("int_parsing", "float_parsing") and re.fullmatch(r"[\d.]+([,; ]+[\d.]+)+", given):
        return "; write a list as [1, 2], and a number without separators"
    if kind == "string_type" and isinstance(given, dict):
        return '; put text that starts with { or holds a colon in "quotes"'
    return ""

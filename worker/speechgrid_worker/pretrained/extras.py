"""Optional libraries, and the message for when one is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from speechgrid_shared.errors import InputError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this model needs the extra '{extra}', as {error.name} is missing: pip install '.[{extra}]'"
        ) from None

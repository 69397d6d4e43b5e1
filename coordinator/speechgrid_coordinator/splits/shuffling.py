"""Seeded draws that no version of Python or NumPy can change."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def shuffled(items: Iterable[T], *seed: object) -> list[T]:
    """The distinct items, in an order that depends only on their text and the seed."""
    return sorted(set(items), key=lambda item: hashlib.sha256(repr((seed, item)).encode()).digest())

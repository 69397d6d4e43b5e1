"""Typed values that one planning job hands to the next through the store."""

from typing import TypeVar

import numpy as np

from speechgrid_coordinator.corpora.parts import packed, unpacked
from speechgrid_shared.jobs import Input
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

T = TypeVar("T")


def packed_result(value: object) -> Result:
    return Result({"packed": np.frombuffer(packed(value), np.uint8)})


def read_packed(source: Input, kind: type[T], store: Store) -> T:
    return unpacked(store.arrays(source.key)["packed"].tobytes(), kind)

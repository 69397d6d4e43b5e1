"""What a job handler is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

Arrays = Mapping[str, "np.ndarray"]


@dataclass(frozen=True)
class Task:
    """One job as its handler sees it, with nothing of stores or queues."""

    params: Mapping[str, Any]
    # The arrays of each input job. They are read when indexed, and not kept.
    inputs: Mapping[str, Sequence[Arrays]] = field(default_factory=dict)
    # Each call opens one of the job's audio files, wherever it is.
    audio: Sequence[Callable[[], AbstractContextManager[IO[bytes]]]] = ()


@dataclass(frozen=True)
class Result:
    arrays: Arrays = field(default_factory=dict)
    table: Mapping[str, Any] = field(default_factory=dict)  # columns with a row per word, kept as Parquet
    headline: Mapping[str, float] = field(default_factory=dict)  # a few figures for the dashboard
    remarks: Sequence[str] = ()  # what was floored, dropped or repaired, for the report


Handler = Callable[[Task], Result]

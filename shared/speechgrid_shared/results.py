"""What a job's handler gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

Arrays = Mapping[str, "np.ndarray"]
Tallies = Mapping[str, tuple[float, float]]  # the numerator and denominator of each ratio


@dataclass(frozen=True)
class Result:
    arrays: Arrays = field(default_factory=dict)
    table: "pa.Table | Mapping[str, Any] | None" = None  # a table or its columns, kept as Parquet
    summary: Mapping[str, Any] = field(default_factory=dict)  # small plain JSON, for plans
    remarks: Sequence[str] = ()  # what was floored, dropped or repaired, for the report
    keeps: Sequence[str] = ()  # the keys of given results that are part of this one
    # For the dashboard: a few figures, and ratios that add up over the jobs of one label.
    headline: Mapping[str, float] = field(default_factory=dict)
    tallies: Tallies = field(default_factory=dict)

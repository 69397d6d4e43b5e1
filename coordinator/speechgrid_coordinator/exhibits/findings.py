"""What a study's summary returns: its results, with nothing of the formats that they are written in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd
    import pyarrow as pa

    from speechgrid_coordinator.statistics.metric import Contender, Metric


class Entry(NamedTuple):
    """A number in a table, ready to read."""

    value: str
    interval: str = ""
    mark: str = ""


class Formula(str):
    """A heading that LaTeX sets as mathematics. Users' text is never one."""

    tex: str

    def __new__(cls, text: str, tex: str) -> "Formula":
        formula = super().__new__(cls, text)
        formula.tex = tex
        return formula


@dataclass(frozen=True)
class Table:
    name: str  # of its files, which tables of one name share
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Entry]]
    headline: bool = True  # shown in the terminal, and open in the report

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Entry) for row in self.rows) for at in range(len(self.header))]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    draw: Callable[["matplotlib.figure.Figure"], None]
    inches: tuple[float, float]


class Mistake(NamedTuple):
    """A word worth listening to."""

    recording: str
    start: float
    end: float
    speaker: str
    word: str
    verdict: str

    @classmethod
    def of(cls, word: Mapping[Any, Any], verdict: str) -> "Mistake":
        return cls(word["recording"], word["start"], word["end"], word["speaker"], word["word"], verdict)


class Alignment(NamedTuple):
    """An utterance worth reading beside what a system heard."""

    system: str
    recording: str
    speaker: str
    summary: str  # such as "7 errors in 20 words"
    pairs: Sequence[tuple[str, str]]  # said and heard, with "" where a side has no word
    start: float | None = None
    end: float | None = None


def error_kind(said: str, heard: str) -> str:
    """S for a substitution, D for a deletion, I for an insertion, and nothing for a correct word."""
    if said == heard:
        return ""
    return "S" if said and heard else "D" if said else "I"


@dataclass(frozen=True)
class Findings:
    tidy: dict[str, "pd.DataFrame"] = field(default_factory=dict)  # by file name; "table" is the main one
    exhibits: list[Table | Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # what is missing, and why
    remarks: list[str] = field(default_factory=list)  # all that the jobs floored, dropped or repaired
    headline: list[str] = field(default_factory=list)  # what was found, in a few sentences with figures
    mistakes: list[Mistake] = field(default_factory=list)
    mistakes_caption: str = ""
    alignments: list[Alignment] = field(default_factory=list)
    alignments_caption: str = ""
    # Per-word files by name. Each is made piece by piece as it is written, because it can be large.
    per_word: dict[str, Callable[[], Iterable["pa.Table"]]] = field(default_factory=dict)
    # What groups, sweeps and comparisons are made from.
    metric: "Metric | None" = None
    contenders: list["Contender"] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [exhibit for exhibit in self.exhibits if isinstance(exhibit, Table)]

    @property
    def figures(self) -> list[Figure]:
        return [exhibit for exhibit in self.exhibits if isinstance(exhibit, Figure)]

    @property
    def complete(self) -> bool:
        gaps = (frame["missing"].any() for frame in self.tidy.values() if "missing" in frame)
        return bool(self.tidy) and not self.failures and not any(gaps)

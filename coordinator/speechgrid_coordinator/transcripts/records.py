"""What a file of transcripts holds, whatever its format."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.markup import Marked, Text

Role = Literal["reference", "hypothesis"]
Line = tuple[int, str, Text, str]  # its number, and an utterance's id, text and speaker ("" if not given)


class Stretch(NamedTuple):
    """Where an utterance lies in a recording."""

    recording: str
    channel: str | None  # 1 or A, 2 or B. None stands for all.
    start: float
    end: float


class TimedWord(NamedTuple):
    start: float
    middle: float
    text: Marked


@dataclass(frozen=True)
class Transcripts:
    path: Path
    texts: dict[str, Text] = field(default_factory=dict)  # by id, in the file's order
    speakers: dict[str, str] = field(default_factory=dict)  # by id, where the file names them
    stretches: dict[str, Stretch] = field(default_factory=dict)  # by id, in STM and CTM
    ignored: list[Stretch] = field(default_factory=list)  # an STM's stretches that are not scored
    timed: dict[tuple[str, str], list[TimedWord]] = field(default_factory=dict)  # by recording and channel
    notes: list[str] = field(default_factory=list)


def collect(path: Path, lines: Iterable[Line]) -> Transcripts:
    found = Transcripts(path)
    numbers: dict[str, int] = {}
    for number, name, text, speaker in lines:
        if not name:
            raise InputError("has no id", path, number)
        if name in numbers:
            problem = f"the id '{name[:80]}' is also on line {numbers[name]}; each utterance needs its own"
            raise InputError(problem, path, number)
        numbers[name] = number
        found.texts[name] = text
        if speaker:
            found.speakers[name] = speaker
    return found

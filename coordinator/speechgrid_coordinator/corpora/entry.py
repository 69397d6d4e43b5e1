"""What a layout says about an utterance, before anything is checked against the audio."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import tokens


class Entry(NamedTuple):
    audio: Path
    source: Path  # the file, and the line, to name if the entry does not fit its audio
    line: int | None = None
    id: str = ""  # by default from the audio's name
    speaker: str = ""  # by default from the audio's folder
    recording: str = ""  # the layout's own name for the audio, by which a CTM file knows it
    start: float = 0.0
    end: float | None = None  # None runs to the end of the audio
    channel: int | None = None
    resampled: int | None = None  # the rate to which the layout would convert the audio
    words: tuple[str, ...] | None = None  # None if nothing says what was spoken
    text: str = ""  # the transcript as it was written
    transcript: Path | None = None  # a file that holds it, which is read with the labels
    word_spans: Sequence[Span] = ()
    phone_spans: Sequence[Span] = ()
    in_samples: bool = False  # whether the spans count samples, not seconds
    takes_turns: bool = False  # whether others speak in its pauses
    fields: Mapping[str, str] = {}
    unalignable: str = ""  # why an aligner rejected it, if one did
    model_timed: bool = False  # whether a model made its timings
    fault: InputError | None = None  # kept until the filters have run: an excluded recording may be bad


# A line too broken to be an entry is reported in its place, so that one pass finds every problem.
Entries = Iterator[Entry | InputError]


def transcribed(entry: Entry, text: str) -> Entry:
    if not text.strip():
        return entry._replace(fault=entry.fault or InputError("has no transcript", entry.source, entry.line))
    return entry._replace(words=tokens(text), text=" ".join(text.split()))

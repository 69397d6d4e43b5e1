"""A corpus as the studies see it, whatever its layout on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from speechgrid_shared.jobs import AudioFile

Pronunciation = tuple[str, ...]
Lexicon = Mapping[str, tuple[Pronunciation, ...]]  # the usual pronunciation first


class Span(NamedTuple):
    label: str
    start: float  # seconds from the start of the audio file
    end: float


@dataclass(frozen=True, slots=True)
class Utterance:
    """One speaker's stretch of one audio file: most often all of it."""

    id: str  # unique in its corpus, and the same wherever the corpus is kept
    speaker: str
    audio: AudioFile
    rate: int
    start: float
    end: float
    words: tuple[str, ...]  # normalised
    word_spans: tuple[Span, ...] = ()  # one for each word, or none if the corpus gives no timings
    phone_spans: tuple[Span, ...] = ()
    channel: int | None = None  # None mixes all channels down
    fields: Mapping[str, str] = field(default_factory=dict)  # sex ("f" or "m"), take, dialect, ...
    text: str = ""  # the transcript as it was written, if the corpus has one for just this utterance
    confidences: tuple[float, ...] = ()  # one for each word, or none
    unalignable: str = ""  # why an aligner rejected it, if one did
    model_timed: bool = False  # whether a model made its timings
    sound: str = ""  # a fingerprint that is equal for copies of the audio file

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Corpus:
    name: str
    layout: str
    utterances: tuple[Utterance, ...]  # never empty; sorted by speaker, then id
    left_out: int = 0  # bad recordings that the user chose to skip
    dictionary: Path | None = None  # its own pronunciations
    encoding: str = "utf-8"  # of its text files
    rate: int = 16000  # the sample rate that suits it

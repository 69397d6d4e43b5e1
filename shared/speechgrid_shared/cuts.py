"""The cut: one speaker's stretch of audio. Every stage takes and gives cuts, in shards of a few minutes."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from typing import Literal, NamedTuple, TypeVar

import msgspec

from speechgrid_shared.jobs import AudioFile

T = TypeVar("T")
Unit = Literal["all", "utterances", "sentences", "words"]

SENTENCE_SECONDS = 20.0  # a longer utterance is cut between words, where its timings say that they are
LONGEST_ALIGNED = 180.0  # seconds; aligning takes time and memory by the square of the length
LONGEST_WORD = 30.0  # seconds; decoding pads a batch of words to its longest
LONGEST_SHARD = 360.0  # seconds of one speaker
SPEAKER_SECONDS = 1200.0  # a speaker with more than this is normalised and adapted in parts


class Span(NamedTuple):
    label: str
    start: float  # seconds from the start of the audio file
    end: float


def between(spans: Sequence[Span], start: float, end: float) -> Sequence[Span]:
    """Those spans, of a list in order of time, whose middle lies in a stretch."""
    first, stop = (
        bisect_left(spans, 2 * time, key=lambda span: span.start + span.end) for time in (start, end)
    )
    return spans[first:stop]


@dataclass(frozen=True, slots=True)
class Cut:
    id: str  # of the utterance, which its words and sentences share; the same wherever the corpus is kept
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
    sound: str = ""  # a fingerprint of the file's samples, which its copies share
    text: str = ""  # the transcript as it was written, where the corpus has one
    unalignable: str = ""  # why forced alignment rejected it
    model_timed: bool = False  # whether its timings come from forced alignment
    confidences: tuple[float, ...] = ()  # the aligner's, one for each word

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def needs_aligning(self) -> bool:
        return len(self.words) > 1 and not self.word_spans and not self.unalignable

    def part(self, start: float, end: float, words: Sequence[str]) -> "Cut":
        return Cut(  # `dataclasses.replace` takes thrice as long, and this is done for every word
            self.id,
            self.speaker,
            self.audio,
            self.rate,
            start,
            end,
            tuple(words),
            channel=self.channel,
            fields=self.fields,
            sound=self.sound,
            unalignable=self.unalignable,
            model_timed=self.model_timed,
        )

    def divided(self, unit: Unit, vocabulary: Container[str] | None = None) -> list["Cut"]:
        """All of it, its words whose places are known, or its stretches that are short enough to align.

        With a vocabulary, its other words are left out.
        """
        if unit == "all":
            return [self]
        if unit == "words":
            spans = [span for span in self.word_spans if vocabulary is None or span.label in vocabulary]
            if self.word_spans or len(self.words) != 1:
                return [self.part(start, end, [word]) for word, start, end in spans]
            return [self] if vocabulary is None or self.words[0] in vocabulary else []
        pieces = self._sentences() if unit == "sentences" else [self]
        return [piece for piece in pieces if piece.words and piece.seconds <= LONGEST_ALIGNED]

    def _sentences(self) -> Iterator["Cut"]:
        start, first, spans = self.start, 0, self.word_spans
        for index in range(1, len(spans)):
            pause = (spans[index - 1].end + spans[index].start) / 2
            if pause - start > SENTENCE_SECONDS and self.end - pause > SENTENCE_SECONDS / 4:
                yield self.part(start, pause, self.words[first:index])
                start, first = pause, index
        yield self.part(start, self.end, self.words[first:])


class Summary(msgspec.Struct, frozen=True):
    """All that the coordinator holds of a shard of cuts."""

    cuts: int
    speakers: dict[str, float]  # each one's seconds
    isolated: bool  # each cut is one word, and has no timings
    untimed: int  # cuts that need aligning
    model_timed: int
    unalignable: dict[str, str]  # the cause, by id

    @classmethod
    def of(cls, cuts: Sequence[Cut]) -> "Summary":
        return cls(
            len(cuts),
            seconds_by_speaker(cuts),
            all(len(cut.words) == 1 and not cut.word_spans for cut in cuts),
            sum(cut.needs_aligning for cut in cuts),
            sum(cut.model_timed for cut in cuts),
            {cut.id: cut.unalignable for cut in cuts if cut.unalignable},
        )

    @property
    def seconds(self) -> float:
        return sum(self.speakers.values())


def seconds_by_speaker(cuts: Iterable[Cut]) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for cut in cuts:
        seconds[cut.speaker] = seconds.get(cut.speaker, 0.0) + cut.seconds
    return seconds


def evenly(items: list[T], parts: int) -> list[list[T]]:
    """Runs of neighbours, whose lengths differ by one at most."""
    return [items[at * len(items) // parts : (at + 1) * len(items) // parts] for at in range(parts)]


def shards_of(cuts: Iterable[Cut]) -> Iterator[list[Cut]]:
    """Whole speakers, or even parts of a long one, whose words the order of the digests mixes."""
    shard: list[Cut] = []
    ordered = sorted(cuts, key=lambda cut: (cut.speaker, cut.audio.digest, cut.start, cut.id))
    for _, group in groupby(ordered, lambda cut: cut.speaker):
        own = list(group)
        parts = min(len(own), ceil(_seconds(own) / LONGEST_SHARD))
        if parts > 1 or _seconds(shard) >= LONGEST_SHARD / 3:
            yield from filter(None, [shard])
            shard = []
        if parts > 1:
            yield from evenly(own, parts)
        else:
            shard += own
    yield from filter(None, [shard])


def _seconds(cuts: Iterable[Cut]) -> float:
    return sum(cut.seconds for cut in cuts)

"""What every label format is read into."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import POSITION, is_annotation, is_silence, tokens

CHANNELS = {"1": 0, "a": 0, "2": 1, "b": 1}  # as CTM names them
LONGEST_MEAN_PHONE = 0.17  # seconds: phones average about 0.08, and words 0.3


class Track(NamedTuple):
    """One speaker's, or one channel's, labels in one recording. Words are as written."""

    file: Path
    speaker: str = ""
    words: Sequence[Span] = ()
    phones: Sequence[Span] = ()
    phrases: Sequence[Span] = ()  # timed stretches of transcript
    transcript: str | None = None
    side: str = ""  # a CTM's name for the channel
    tier: str = ""  # the name of a TextGrid's only tier, which may be its speaker's
    extent: tuple[float, float] | None = None  # of a TextGrid that does not start at 0

    @property
    def channel(self) -> int | None:
        return int(self.side) - 1 if self.side in tuple("3456789") else CHANNELS.get(self.side.lower())

    def shifted(self, seconds: float) -> "Track":
        words, phones, phrases = (
            [Span(label, round(start + seconds, 6), round(end + seconds, 6)) for label, start, end in spans]
            for spans in (self.words, self.phones, self.phrases)
        )
        return self._replace(words=words, phones=phones, phrases=phrases)


def checked_span(label: str, start: float, end: float, file: Path, line: int) -> Span:
    if end < start:
        raise InputError(backwards(label, start, end), file, line)
    return Span(label, start, end)


def backwards(label: str, start: float, end: float) -> str:
    return f"'{label[:40]}' ends at {end:g}, before its start at {start:g}"


def spans_from(rows: Iterable[tuple[str, float, float]]) -> list[Span]:
    """Three times as fast as calling Span, which counts in corpora with millions of phones."""
    return list(map(tuple.__new__, repeat(Span), rows))


def spoken(spans: Sequence[Span]) -> list[Span]:
    silences = set(filter(is_silence, set(map(itemgetter(0), spans))))
    return [span for span in spans if span.end > span.start and span.label not in silences]


def as_words(spans: Sequence[Span]) -> list[Span]:
    """Those that may be words. Pauses such as `sil` stay until `Spelling` has asked the dictionary."""
    return [span for span in spans if span.end > span.start and not is_annotation(span.label)]


def holds_phrases(spans: Sequence[Span]) -> bool:
    """A tier of words may hold `new york` now and then, but not in every fourth label."""
    labels = list(map(itemgetter(0), spans))
    if len("".join(labels).split()) < 2:
        return False
    several = sum(len(label.split()) > 1 and len(tokens(label)) > 1 for label in labels)
    return 4 * several > len(spoken(spans))


def holds_phones(spans: Sequence[Span]) -> bool:
    """For labels that do not say what they are: phones have Kaldi's marks, or short names and times."""
    return (bool(spans) and all(POSITION.search(span.label) for span in spans)) or (
        len(spans) > 1
        and all(len(span.label.partition("_")[0]) <= 4 for span in spans)
        and sum(span.end - span.start for span in spans) < LONGEST_MEAN_PHONE * len(spans)
    )


def word_track(spans: Sequence[Span], file: Path, speaker: str = "") -> Track:
    if holds_phrases(spans):
        return Track(file, speaker, phrases=as_words(spoken(spans)))
    return Track(file, speaker, words=as_words(spans))


def unnamed_track(spans: Sequence[Span], file: Path, speaker: str = "") -> Track:
    if holds_phones(phones := spoken(spans)):
        return Track(file, speaker, phones=phones)
    return word_track(spans, file, speaker)

"""What every label format is read into."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.text import is_silence, normalise_word, without_variant
from speechgrid_shared.errors import InputError

LONGEST_MEAN_PHONE = 0.17  # seconds: phones average about 0.08, and words 0.3


class Track(NamedTuple):
    """One speaker's, or one channel's, labels in one recording."""

    file: Path
    speaker: str = ""
    words: Sequence[Span] = ()
    phones: Sequence[Span] = ()
    phrases: Sequence[Span] = ()  # timed stretches of transcript
    transcript: str | None = None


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
    return spans_from(
        (word, start, end) for label, start, end in spans if (word := _word(label)) and end > start
    )


@lru_cache(maxsize=1 << 18)
def _word(label: str) -> str:
    return "" if is_silence(label) else normalise_word(without_variant(label))


def holds_phrases(spans: Sequence[Span]) -> bool:
    return sum(len(span.label.split()) for span in spans) > 1.5 * len(spans)


def holds_phones(spans: Sequence[Span]) -> bool:
    """For labels that do not say what they are: phones are short in both spelling and time."""
    return (
        len(spans) > 1
        and all(len(span.label.partition("_")[0]) <= 4 for span in spans)
        and sum(span.end - span.start for span in spans) < LONGEST_MEAN_PHONE * len(spans)
    )


def unnamed_track(spans: Sequence[Span], file: Path, speaker: str = "") -> Track:
    spans = spoken(spans)
    if holds_phrases(spans):
        return Track(file, speaker, phrases=spans)
    if holds_phones(spans):
        return Track(file, speaker, phones=spans)
    return Track(file, speaker, words=as_words(spans))

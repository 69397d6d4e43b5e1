"""Holding an entry against its audio, to make utterances of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

from speechgrid_coordinator.corpora.audio import Header
from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.rates import lacks_band
from speechgrid_shared.cuts import LONGEST_ALIGNED, Cut, Span, between
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile

OVERRUN = 0.15  # seconds by which labels may pass the audio's end: MP3 decoders disagree by nearly this
PIECE = 15.0
LONG_PAUSE = 2.0
TURN = 0.5  # a pause in which someone else may have spoken
MARGIN = 0.25  # of silence kept around a piece


def checked(entry: Entry, header: Header, audio: AudioFile, rate: int) -> Cut:
    """`rate` is the corpus's."""

    def wrong(problem: str) -> InputError:
        return InputError(problem, entry.source, entry.line)

    if entry.words is None:
        raise InputError("has no transcript or labels", entry.audio)
    if lacks_band(header.rate, rate):
        problem = f"is sampled at {header.rate} Hz, far below the {rate} Hz that the corpus is used at"
        raise InputError(f"{problem}; to keep it, set the corpus's `sample_rate: {header.rate}`", entry.audio)
    if entry.resampled and lacks_band(entry.resampled, min(header.rate, rate)):
        problem = f"'{entry.id}' is resampled to {entry.resampled} Hz as it is read, which changes the sound"
        raise wrong(f"{problem}; to do the same, set the corpus's `sample_rate: {entry.resampled}`")
    if entry.channel is not None and not 0 <= entry.channel < header.channels:
        raise wrong(f"asks for a channel that {entry.audio.name} does not have; it has {header.channels}")
    end = header.seconds if entry.end is None else entry.end
    if entry.end is not None and end <= entry.start:
        raise wrong(f"'{entry.id}' ends at {end:g} s, which is not after its start at {entry.start:g} s")
    words, phones = entry.word_spans, entry.phone_spans
    if entry.in_samples:
        words, phones = (
            [Span(s, a / header.rate, b / header.rate) for s, a, b in x] for x in (words, phones)
        )
    for label, start, stop in (Span(entry.id, entry.start, end), *_extremes(words), *_extremes(phones)):
        if start < 0 or stop > header.seconds + OVERRUN or (start >= header.seconds and not phones):
            lasts = f"{entry.audio.name} lasts {header.seconds:.2f} s"
            raise wrong(f"'{label}' runs from {start:g} to {stop:g} s, but {lasts}")
    end = min(end, header.seconds)
    words, phones = _clipped(words, entry.start, end), _clipped(phones, entry.start, end)
    return Cut(
        id=entry.id,
        speaker=entry.speaker,
        audio=audio,
        rate=header.rate,
        start=entry.start,
        end=end,
        words=tuple(span.label for span in words) or entry.words,
        word_spans=words,
        phone_spans=phones,
        channel=entry.channel if header.channels > 1 else None,
        fields=entry.fields,
        unalignable=entry.unalignable,
        model_timed=entry.model_timed,
        text=entry.text,
        sound=header.sound,
    )


def _extremes(spans: Sequence[Span]) -> tuple[Span, ...]:
    return (min(spans, key=itemgetter(1)), max(spans, key=itemgetter(2))) if spans else ()


def _clipped(spans: Sequence[Span], start: float, end: float) -> tuple[Span, ...]:
    if all(start <= span.start and span.end <= end for span in _extremes(spans)):
        return tuple(spans)
    return tuple(Span(label, max(a, start), min(b, end)) for label, a, b in spans if a < end and b > start)


def pieces(whole: Cut, takes_turns: bool) -> Iterator[Cut]:
    """Short utterances keep jobs small, and let one long recording be split into training and test."""
    words = whole.word_spans
    if not words or (whole.seconds <= LONGEST_ALIGNED and not takes_turns):
        yield whole
        return
    cuts, long_pause = [0], TURN if takes_turns else LONG_PAUSE
    for index, (last, following) in enumerate(pairwise(words), 1):
        pause, length = following.start - last.end, last.end - words[cuts[-1]].start
        if pause >= long_pause or (length >= PIECE and pause >= 0.1) or (length >= 2 * PIECE and pause >= 0):
            cuts.append(index)
    for number, (first, stop) in enumerate(pairwise([*cuts, len(words)]), 1):
        spans = words[first:stop]
        earliest = (words[first - 1].end + spans[0].start) / 2 if first else whole.start
        latest = (spans[-1].end + words[stop].start) / 2 if stop < len(words) else whole.end
        start, end = max(earliest, spans[0].start - MARGIN), min(latest, spans[-1].end + MARGIN)
        yield replace(
            whole,
            id=f"{whole.id}-{number:04}",
            start=start,
            end=end,
            words=whole.words[first:stop],
            text=whole.text if len(cuts) == 1 else "",
            word_spans=spans,
            confidences=whole.confidences[first:stop],
            phone_spans=_clipped(between(whole.phone_spans, start, end), start, end),
        )

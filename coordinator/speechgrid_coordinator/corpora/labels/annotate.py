"""Giving a layout's entries the words and timings that label files hold."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.index import LabelIndex
from speechgrid_coordinator.corpora.labels.pairing import name_key
from speechgrid_coordinator.corpora.labels.track import Track
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.text import split_words
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

CHANNELS = {"1": 0, "a": 0, "2": 1, "b": 1}  # as CTM names them


def annotate(entries: list[Entry], tree: Tree, settings: CorpusSettings) -> Iterator[Entry]:
    """With `alignments` set, timings come from there alone, and the corpus gives only transcripts."""
    audio = {entry.audio for entry in entries}
    own = LabelIndex(tree, audio, settings)
    given = LabelIndex(Tree(settings.alignments), audio, settings) if settings.alignments else None
    any_given = False
    for entry in entries:
        try:
            if given:
                entry = entry._replace(word_spans=(), phone_spans=(), in_samples=False)
                tracks = _gather(given.readings(entry))
                any_given = any_given or bool(tracks)
                if entry.words is None and not any(map(_has_words, tracks)):
                    entry = entry._replace(words=_spoken(_gather(own.readings(entry))))
            else:
                tracks = [] if entry.word_spans else _gather(own.readings(entry))
            for applied in _apply(entry, tracks):
                yield applied if given or _credible(applied, entry) else entry
        except InputError as error:
            any_given = True
            yield entry._replace(fault=entry.fault or error)
    if given and entries and not any_given:
        problem = f"holds no labels named after a recording, such as {entries[0].audio.stem}.TextGrid"
        raise InputError(problem, settings.alignments)


def _credible(timed: Entry, transcribed: Entry) -> bool:
    """A CTM or HTK file that merely lies in the corpus may be a recogniser's output, with its errors."""
    if transcribed.words is None or timed.source.suffix.lower() not in (".ctm", ".mlf", ".rec"):
        return True
    said = iter(split_words(" ".join(transcribed.words)))
    return all(word in said for word in split_words(" ".join(timed.words or ())))


def _has_words(track: Track) -> bool:
    return bool(track.words or track.phrases) or track.transcript is not None


def _gather(readings: Iterable[list[Track]]) -> list[Track]:
    """The first word timings, or else the first transcript; with phones from another file if need be."""
    best: list[Track] = []
    phones: dict[str, Sequence[Span]] = {}
    for tracks in readings:
        phones = phones or {track.speaker: track.phones for track in tracks if track.phones}
        best = max(best, tracks, key=_worth)
        if phones and any(track.words for track in best):
            break
    return [track if track.phones else track._replace(phones=phones.get(track.speaker, ())) for track in best]


def _worth(tracks: list[Track]) -> tuple[bool, ...]:
    timed = any(track.words for track in tracks), any(track.phrases for track in tracks)
    return *timed, any(map(_has_words, tracks)), bool(tracks)


def _spoken(tracks: list[Track]) -> tuple[str, ...] | None:
    if len(tracks) != 1 or not _has_words(tracks[0]):
        return None
    labels = (span.label for span in chain(tracks[0].words, tracks[0].phrases))
    return split_words(tracks[0].transcript or " ".join(labels))


def _apply(entry: Entry, tracks: list[Track]) -> Iterator[Entry]:
    if entry.words is not None or entry.end is not None:
        yield _with_timings(entry, tracks)
    elif speaking := [track for track in tracks if track.words or track.phrases]:
        for track in speaking:
            yield from _divided(entry, track, alone=len(tracks) == 1)
    elif tracks and (tracks[0].transcript or "").strip():
        yield entry._replace(words=_spoken(tracks), phone_spans=tracks[0].phones, source=tracks[0].file)
    elif tracks:
        held = "phones but no words, and the recording has no transcript" if tracks[0].phones else "no words"
        raise InputError(f"holds {held}", tracks[0].file)
    else:
        yield entry


def _with_timings(entry: Entry, tracks: list[Track]) -> Entry:
    """The layout has already said who speaks and when, so only that part of the labels applies."""
    if len(tracks) > 1:
        file = tracks[0].file
        tracks = [track for track in tracks if name_key(track.speaker) == name_key(entry.speaker)] or [
            track for track in tracks if CHANNELS.get(track.speaker.lower(), -1) == entry.channel
        ]
        if not tracks:
            raise InputError(f"has several speakers, and none is '{entry.speaker}'", file)
    if not tracks:
        return entry
    words, phones = (_within(spans, entry) for spans in (tracks[0].words, tracks[0].phones))
    if not words:
        return entry._replace(phone_spans=phones) if phones else entry
    return _timed(entry, tracks[0]._replace(words=words, phones=phones))


def _timed(entry: Entry, track: Track) -> Entry:
    words = tuple(span.label for span in track.words)
    return entry._replace(
        words=words, word_spans=track.words, phone_spans=track.phones, source=track.file, line=None
    )


def _within(spans: Sequence[Span], entry: Entry) -> Sequence[Span]:
    if entry.start == 0 and entry.end is None:
        return spans
    return between(spans, entry.start, float("inf") if entry.end is None else entry.end)


def between(spans: Sequence[Span], start: float, end: float) -> Sequence[Span]:
    """Those spans, of a list in order of time, whose middle lies in a stretch."""
    first, stop = (
        bisect_left(spans, 2 * time, key=lambda span: span.start + span.end) for time in (start, end)
    )
    return spans[first:stop]


def _divided(entry: Entry, track: Track, alone: bool) -> Iterator[Entry]:
    """The labels alone say who speaks and when."""
    if not alone and track.file.suffix.lower() == ".ctm":
        channel = CHANNELS.get(track.speaker.lower())
        entry = entry._replace(speaker=f"{entry.id}-{track.speaker}", channel=channel)
    elif track.speaker:
        entry = entry._replace(speaker=track.speaker)
    if not alone:
        entry = entry._replace(id=f"{entry.id}-{track.speaker}", takes_turns=True)
    if track.words:
        yield _timed(entry, track)
    for number, (text, start, end) in enumerate(track.phrases, 1):
        yield entry._replace(
            id=f"{entry.id}-{number:04}" if len(track.phrases) > 1 else entry.id,
            source=track.file,
            start=start,
            end=end,
            words=split_words(text),
            phone_spans=between(track.phones, start, end),
        )

"""Giving a layout's entries the words and timings that label files hold."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.audio import Header, read_headers
from speechgrid_coordinator.corpora.entry import Entry, transcribed
from speechgrid_coordinator.corpora.files import read_text
from speechgrid_coordinator.corpora.labels.index import LabelIndex
from speechgrid_coordinator.corpora.labels.pairing import name_key
from speechgrid_coordinator.corpora.labels.sources import Sources
from speechgrid_coordinator.corpora.labels.track import Track
from speechgrid_coordinator.corpora.labels.verdicts import judged, read_verdicts
from speechgrid_coordinator.corpora.phones import is_arpabet
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.spelling import Spelling
from speechgrid_shared.cuts import Span, between
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import is_pause, normalise_word, split_words, tokens, without_variant

SAME_LENGTH = 0.15  # seconds by which a TextGrid and its audio may differ


class Labels(NamedTuple):
    """All that labels some entries."""

    own: Sources  # inside the corpus
    given: Sources | None  # under `alignments`
    verdicts: list[Path]
    dictionary: Path | None


def annotate(
    entries: list[Entry], labels: Labels, settings: CorpusSettings, tiers_are_speakers: bool
) -> list[Entry]:
    annotator = _Annotator(entries, labels, settings)
    entries = annotator.labelled()
    if tiers_are_speakers:
        entries = [
            each._replace(speaker=annotator.lone_tiers.get(each.audio, each.speaker)) for each in entries
        ]
    written = chain.from_iterable(entry.words or () for entry in entries)
    spelling = Spelling(written, labels.dictionary, settings.encoding)
    spelt = (_spelt(entry, spelling) for entry in entries)
    return list(judged(spelt, read_verdicts(labels.verdicts)) if labels.verdicts else spelt)


class Habits(NamedTuple):
    """What holds for all of a corpus's labels, and so is decided once, from a sample."""

    tiers_are_speakers: bool = False  # whether the only tier of a TextGrid is named for its speaker
    arpabet: bool | None = None  # None if the sample has no phones


def habits_of(sample: list[Entry], labels: Labels, settings: CorpusSettings) -> Habits:
    """Tiers are named for speakers if the names tell more apart than the folders do."""
    annotator = _Annotator(sample, labels, settings)
    symbols = {span.label for entry in annotator.labelled() for span in entry.phone_spans}
    names = set(map(name_key, (*annotator.lone_tiers.values(), *annotator.named_speakers)))
    return Habits(
        len(names) > len({each.speaker for each in sample}), is_arpabet(symbols) if symbols else None
    )


def _spelt(entry: Entry, spelling: Spelling) -> Entry:
    if not entry.words or _is_class(entry):
        return entry
    if not entry.word_spans:
        return entry._replace(words=spelling.of_transcript(entry.words))
    spans = spelling.of_spans(entry.word_spans, entry.phone_spans)
    if not spans and not entry.takes_turns and entry.end is None:
        entry = entry._replace(fault=entry.fault or InputError("holds no words", entry.source))
    return entry._replace(words=tuple(span.label for span in spans), word_spans=spans)


def _is_class(entry: Entry) -> bool:
    """A word that the name of a file or folder gives is a word, even `sil`."""
    word, *more = entry.words or ("",)
    return not more and entry.source == entry.audio and normalise_word(word) in (word, "")


def _with_transcript(entry: Entry, encoding: str) -> Entry:
    if entry.transcript is None:
        return entry
    try:
        return transcribed(entry._replace(source=entry.transcript), read_text(entry.transcript, encoding))
    except InputError as error:
        return entry._replace(fault=error)


class _Annotator:
    def __init__(self, entries: list[Entry], labels: Labels, settings: CorpusSettings):
        self._entries = [_with_transcript(entry, settings.encoding) for entry in entries]
        self._labels, self._settings = labels, settings
        self._own = LabelIndex(labels.own, settings)
        self.lone_tiers: dict[Path, str] = {}
        self.named_speakers: set[str] = set()

    def labelled(self) -> list[Entry]:
        """With `alignments` set, timings come from there alone, and the corpus gives only transcripts."""
        if self._labels.given is None:
            return [each for entry in self._entries for each in self._with_own_labels(entry)]
        return self._with_alignments(self._labels.given, by_aligner=bool(self._labels.verdicts))

    def _with_own_labels(self, entry: Entry) -> list[Entry]:
        try:
            tracks = [] if entry.word_spans else self._tracks(self._own, entry)
            if not tracks:
                return [entry]
            return [each if _credible(each, entry) else entry for each in self._apply(entry, tracks)]
        except InputError as error:
            return [entry._replace(fault=entry.fault or error)]

    def _with_alignments(self, sources: Sources, by_aligner: bool) -> list[Entry]:
        """Our aligner's labels time the utterances that it was given, so the corpus is first read as then."""
        entries = self._entries
        if by_aligner:
            entries = [part for each in entries for part in self._as_aligned(each)]
        given = LabelIndex(sources, self._settings)
        timed: list[Entry] = []
        for entry in entries:
            entry = entry._replace(word_spans=(), phone_spans=(), in_samples=False)
            try:
                tracks = self._tracks(given, entry)
                if entry.words is None and not any(map(_has_words, tracks)):
                    entry = self._transcribed(entry)
                applied = list(self._apply(entry, tracks))
            except InputError as error:
                applied = [entry._replace(fault=entry.fault or error)]
            if by_aligner and entry.words is not None:  # a CTM has no name for channels mixed down
                applied = [each._replace(channel=entry.channel) for each in applied]
            timed += applied
        return timed

    def _as_aligned(self, entry: Entry) -> list[Entry]:
        return self._with_own_labels(entry) if entry.words is None else [entry]

    def _transcribed(self, entry: Entry) -> Entry:
        tracks = self._tracks(self._own, entry)
        if len(tracks) != 1 or not _has_words(tracks[0]):
            return entry
        return _said(entry, tracks[0])

    @cached_property
    def _headers(self) -> dict[Path, Header | InputError]:
        """Few corpora need them this early."""
        return read_headers((entry.audio for entry in self._entries), self._settings.path)

    def _header(self, entry: Entry) -> Header:
        header = self._headers[entry.audio]
        if isinstance(header, InputError):
            raise header
        return header

    def _tracks(self, index: LabelIndex, entry: Entry) -> list[Track]:
        return _gather(
            [self._from_zero(track, entry) for track in tracks] for tracks in index.readings(entry)
        )

    def _from_zero(self, track: Track, entry: Entry) -> Track:
        """Praat keeps an excerpt's times in its TextGrid, but the excerpt's audio file starts at 0."""
        if not track.extent:
            return track
        (start, end), seconds = track.extent, self._header(entry).seconds
        if abs(end - start - seconds) < min(SAME_LENGTH, abs(end - seconds)):
            return track.shifted(-start)
        if end > seconds + SAME_LENGTH:
            problem = f"runs from {start:g} to {end:g} s, but {entry.audio.name} lasts {seconds:.2f} s"
            raise InputError(problem, track.file)
        return track

    def _apply(self, entry: Entry, tracks: list[Track]) -> Iterator[Entry]:
        if entry.channel is not None:
            tracks = [track for track in tracks if track.channel in (None, entry.channel)]
        if entry.words is not None or entry.end is not None:
            track = _own_track(entry, tracks)
            yield _with_timings(self._on_channel(entry, track.channel), track) if track else entry
        elif any(track.words or track.phrases for track in tracks):
            for at, track in enumerate(tracks):
                channel = self._channel_of_tier(entry, at, len(tracks)) if not track.side else track.channel
                if track.tier:
                    self.lone_tiers[entry.audio] = track.tier
                elif track.speaker:
                    self.named_speakers.add(track.speaker)
                yield from _divided(self._on_channel(entry, channel), track, alone=len(tracks) == 1)
        elif tracks and (tracks[0].transcript or "").strip():
            yield _said(entry, tracks[0])._replace(phone_spans=tracks[0].phones)
        elif tracks:
            held = (
                "phones but no words, and the recording has no transcript" if tracks[0].phones else "no words"
            )
            raise InputError(f"holds {held}", tracks[0].file)
        else:
            yield entry

    def _channel_of_tier(self, entry: Entry, at: int, speakers: int) -> int | None:
        """As in the Montreal Forced Aligner, the first half of the speakers have the left channel."""
        if speakers == 1:
            return None
        channels = self._header(entry).channels
        return at * channels // speakers if channels in (2, speakers) else None

    def _on_channel(self, entry: Entry, channel: int | None) -> Entry:
        """A call's second side is often a file of one channel."""
        if channel is None or entry.channel is not None or (channel and self._header(entry).channels == 1):
            return entry
        return entry._replace(channel=channel)


def _credible(timed: Entry, listed: Entry) -> bool:
    """A CTM or HTK file that merely lies in the corpus may be a recogniser's output, with its errors."""
    if listed.words is None or timed.source.suffix.lower() not in (".ctm", ".mlf", ".rec"):
        return True
    said, labelled = (
        (word.strip("'") for word in split_words(" ".join(map(without_variant, each.words or ()))))
        for each in (listed, timed)
    )
    return all(word in said for word in labelled)


def _has_words(track: Track) -> bool:
    return bool(track.words or track.phrases) or track.transcript is not None


def _gather(readings: Iterable[list[Track]]) -> list[Track]:
    """The first word timings, or else the first transcript; with phones from another file if need be."""
    best: list[Track] = []
    with_phones: list[Track] = []
    for tracks in readings:
        with_phones = with_phones or [track for track in tracks if track.phones]
        best = max(best, tracks, key=_worth)
        if with_phones and any(track.words for track in best):
            break

    def phones(track: Track) -> Sequence[Span]:
        for other in with_phones:
            agree = (
                track.channel == other.channel
                if track.side and other.side
                else track.speaker == other.speaker
            )
            if agree or (len(best) == len(with_phones) == 1 and not (track.side and other.side)):
                return other.phones
        return ()

    return [track if track.phones else track._replace(phones=phones(track)) for track in best]


def _worth(tracks: list[Track]) -> tuple[bool, ...]:
    timed = any(track.words for track in tracks), any(track.phrases for track in tracks)
    return *timed, any(map(_has_words, tracks)), bool(tracks)


def _said(entry: Entry, track: Track) -> Entry:
    labels = (without_variant(span.label) for span in chain(track.words, track.phrases))
    text = " ".join((track.transcript or " ".join(labels)).split())
    return entry._replace(words=tokens(text), text=text, source=track.file)


def _own_track(entry: Entry, tracks: list[Track]) -> Track | None:
    """The layout has already said who speaks, so only that speaker's labels apply."""
    if len(tracks) < 2:
        return tracks[0] if tracks else None
    for track in tracks:
        if name_key(track.speaker or track.side) == name_key(entry.speaker):
            return track
    if tracks[0].side and len({track.side for track in tracks}) == 1:  # the CTM has other names for them
        words = sorted(chain.from_iterable(track.words for track in tracks), key=lambda span: span.start)
        return tracks[0]._replace(words=words)
    raise InputError(f"has several speakers, and none is '{entry.speaker}'", tracks[0].file)


def _with_timings(entry: Entry, track: Track) -> Entry:
    words, phones = _within(track.words, entry), _within(track.phones, entry)
    if not phones and all(is_pause(span.label) for span in words) and entry.words is not None:
        return entry
    if not words:
        return entry._replace(phone_spans=phones)
    return _timed(entry, track._replace(words=words, phones=phones))


def _timed(entry: Entry, track: Track) -> Entry:
    words = tuple(span.label for span in track.words)
    return entry._replace(
        words=words, word_spans=track.words, phone_spans=track.phones, source=track.file, line=None
    )


def _within(spans: Sequence[Span], entry: Entry) -> Sequence[Span]:
    if entry.start == 0 and entry.end is None:
        return spans
    return between(spans, entry.start, float("inf") if entry.end is None else entry.end)


def _divided(entry: Entry, track: Track, alone: bool) -> Iterator[Entry]:
    """The labels alone say who speaks and when."""
    if track.speaker:
        entry = entry._replace(speaker=track.speaker)
    elif track.side and not alone:
        entry = entry._replace(speaker=f"{entry.id}-{track.side}")
    if not alone:
        name = "-".join(filter(None, (track.side, track.speaker))) or entry.speaker
        entry = entry._replace(id=f"{entry.id}-{name}", takes_turns=bool(track.words))
    if track.words:
        yield _timed(entry, track)
    for number, (text, start, end) in enumerate(track.phrases, 1):
        yield entry._replace(
            id=f"{entry.id}-{number:04}" if len(track.phrases) > 1 else entry.id,
            source=track.file,
            start=start,
            end=end,
            words=tokens(text),
            text=" ".join(text.split()),
            phone_spans=between(track.phones, start, end),
        )

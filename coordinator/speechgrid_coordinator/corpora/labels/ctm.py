"""NIST's CTM: recording, channel, start, duration and label; then perhaps confidence, type and speaker."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.files import parse_time, read_lines, split_columns
from speechgrid_coordinator.corpora.labels.track import Track, as_words, checked_span, holds_phones, spoken
from speechgrid_shared.errors import InputError

NO_WORDS = frozenset(("non-lex", "un-lex", "misc", "noscore"))  # types of row
NOBODY = frozenset(("na", "<na>", "null", "unknown"))
ALTERNATION = frozenset(("<ALT_BEGIN>", "<ALT>", "<ALT_END>"))


def read_ctm(path: Path, encoding: str | None = None) -> Iterator[tuple[str, Track]]:
    """Each speaker on each channel of each recording."""
    found: dict[tuple[str, str, str], list[Span]] = defaultdict(list)
    for number, cells in _rows(path, encoding):
        start, duration = parse_time(cells[2], path, number), parse_time(cells[3], path, number)
        span = checked_span(cells[4], start, round(start + duration, 6), path, number)
        if len(cells) > 6 and cells[6].lower() in NO_WORDS:
            continue
        speaker = cells[7] if len(cells) > 7 and cells[7].lower() not in NOBODY else ""
        found[cells[0], cells[1], speaker].append(span)
    name = path.name.lower()
    everything = [span for spans in found.values() for span in spans]
    of_phones = name.startswith("phone") or ("word" not in name and holds_phones(spoken(everything)))
    for (recording, side, speaker), spans in found.items():
        spans.sort(key=lambda span: span.start)
        if of_phones:
            yield recording, Track(path, speaker, phones=spoken(spans), side=side)
        else:
            yield recording, Track(path, speaker, words=as_words(spans), side=side)


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    """Of alternative transcripts, only the first."""
    passing_over = False
    for number, line in read_lines(path, encoding):
        if line.startswith((";;", "#")):
            continue
        cells = split_columns(line)
        if len(cells) < 5:
            raise InputError("expected recording, channel, start, duration and word", path, number)
        if cells[4] in ALTERNATION:
            passing_over = cells[4] == "<ALT>"
        elif not passing_over and cells[2] != "*":
            yield number, cells


def format_ctm(
    recording: str, channel: int | None, spans: Sequence[Span], confidences: Sequence[float] = ()
) -> str:
    head = f"{'_'.join(recording.split())} {(channel or 0) + 1}"
    rows = [f"{head} {start:.3f} {end - start:.3f} {label}" for label, start, end in spans]
    if confidences:
        rows = [f"{row} {confidence:.3f}" for row, confidence in zip(rows, confidences, strict=True)]
    return "".join(f"{row}\n" for row in rows)

"""NIST's CTM: recording, channel, start, duration and label; then perhaps confidence, type and speaker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from speechgrid_coordinator.corpora.files import Lines, parse_time, read_lines, split_columns
from speechgrid_coordinator.corpora.labels.track import Track, as_words, checked_span, holds_phones, spoken
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

COMMENTS = (";;", "#")
TELLING = 20_000  # lines that are read to tell phones from words
NO_WORDS = frozenset(("non-lex", "un-lex", "misc", "noscore"))  # types of row
NOBODY = frozenset(("na", "<na>", "null", "unknown"))
ALTERNATION = frozenset(("<ALT_BEGIN>", "<ALT>", "<ALT_END>"))


def ctm_recordings(path: Path, encoding: str | None = None) -> Iterator[tuple[str, Lines]]:
    """Each run of lines about one recording, unparsed."""
    name, start, lines = "", "\n", []
    for number, line in read_lines(path, encoding):
        if line.startswith(start):
            lines.append((number, line))
        elif not line.startswith(COMMENTS):
            if lines:
                yield name, lines
            name, lines = _cells(line, path, number)[0], [(number, line)]
            start = line[: line.index(name) + len(name) + 1]
    if lines:
        yield name, lines


def is_phone_ctm(path: Path, encoding: str | None = None) -> bool:
    name = path.name.lower()
    if name.startswith("phone") or "word" in name:
        return name.startswith("phone")
    lines = (each for each in islice(read_lines(path, encoding), TELLING) if not each[1].startswith(COMMENTS))
    return holds_phones(spoken([span for spans in _spans(lines, path).values() for span in spans]))


def ctm_tracks(lines: Iterable[tuple[int, str]], path: Path, of_phones: bool) -> Iterator[Track]:
    """Each speaker on each channel of one recording."""
    for (side, speaker), spans in _spans(lines, path).items():
        spans.sort(key=lambda span: span.start)
        if of_phones:
            yield Track(path, speaker, phones=spoken(spans), side=side)
        else:
            yield Track(path, speaker, words=as_words(spans), side=side)


def _spans(lines: Iterable[tuple[int, str]], path: Path) -> dict[tuple[str, str], list[Span]]:
    found = defaultdict(list)
    for number, cells in _rows(lines, path):
        start, duration = parse_time(cells[2], path, number), parse_time(cells[3], path, number)
        span = checked_span(cells[4], start, round(start + duration, 6), path, number)
        if len(cells) > 6 and cells[6].lower() in NO_WORDS:
            continue
        speaker = cells[7] if len(cells) > 7 and cells[7].lower() not in NOBODY else ""
        found[cells[1], speaker].append(span)
    return found


def _cells(line: str, path: Path, number: int) -> list[str]:
    cells = split_columns(line)
    if len(cells) < 5:
        raise InputError("expected recording, channel, start, duration and word", path, number)
    return cells


def _rows(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[int, list[str]]]:
    """Of alternative transcripts, only the first."""
    passing_over = False
    for number, line in lines:
        cells = _cells(line, path, number)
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

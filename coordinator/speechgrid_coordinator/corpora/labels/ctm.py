"""NIST's CTM: a line of recording, channel, start, duration and label, and perhaps a confidence."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.files import parse_time, read_lines, split_columns
from speechgrid_coordinator.corpora.labels.track import Track, as_words, checked_span, holds_phones, spoken
from speechgrid_shared.errors import InputError


def read_ctm(path: Path) -> Iterator[tuple[str, Track]]:
    """Each channel of each recording. The channel's name stands for its speaker."""
    channels: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for number, line in read_lines(path):
        if line.startswith((";;", "#")):
            continue
        cells = split_columns(line)
        if len(cells) < 5:
            raise InputError("expected recording, channel, start, duration and word", path, number)
        start, duration = (parse_time(cell, path, number) for cell in cells[2:4])
        span = checked_span(cells[4], start, round(start + duration, 6), path, number)
        channels[cells[0], cells[1]].append(span)
    name = path.name.lower()
    everything = spoken([span for spans in channels.values() for span in spans])
    of_phones = "word" not in name and holds_phones(everything)
    for (recording, channel), spans in channels.items():
        spans.sort(key=lambda span: span.start)
        if of_phones or name.startswith("phone"):
            yield recording, Track(path, channel, phones=spoken(spans))
        else:
            yield recording, Track(path, channel, words=as_words(spans))


def format_ctm(recording: str, channel: int | None, spans: tuple[Span, ...]) -> str:
    name = "_".join(recording.split())
    return "".join(
        f"{name} {(channel or 0) + 1} {start:.3f} {end - start:.3f} {label}\n" for label, start, end in spans
    )

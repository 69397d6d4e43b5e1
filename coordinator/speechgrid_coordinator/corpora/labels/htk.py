"""The many things that a .lab or .txt file may be, and HTK's master label files.

A transcript; HTK labels, in units of 100 ns; HTS labels, with each phone among its context; Festival's, with
only end times; or Audacity's and WaveSurfer's, in seconds.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from speechgrid_coordinator.corpora.files import Lines, parse_time, read_lines, split_columns, unescaped
from speechgrid_coordinator.corpora.labels.htk_levels import Label, has_scores, htk_track, names_of
from speechgrid_coordinator.corpora.labels.track import Track, checked_span, unnamed_track
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

TICKS_PER_SECOND = 1e7
SHORTEST_IN_TICKS = 100_000  # whole numbers that stay below 10 ms of ticks are not ticks
TIME = r'"?-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"?'
TIMED = re.compile(rf"{TIME}[\s,;]+{TIME}(?:[\s,;]|$)")
NO_SPOKEN_NUMBER = re.compile(r"\d[.,eE]-?\d|\d{5}|\t")
MLF_PATTERN = re.compile(r'"(.*?)"\s*([-=]>.*)?')


def read_label_file(path: Path, encoding: str | None = None) -> list[Track]:
    lines = _first_alternative(list(read_lines(path, encoding)))
    texts = [text for _, text in lines]
    if "#" in texts[:10] and all(text[0].isdigit() for text in texts[texts.index("#") + 1 :]):
        return [_festival(lines[texts.index("#") + 1 :], path)]
    if _is_timed(texts):
        return [_timed(lines, path, encoding)]
    if texts and all("/A:" in text and "+" in text for text in texts):
        raise InputError("holds HTS labels without times", path)
    escaped = path.suffix.lower() == ".lab" and any("\\" in text for text in texts)
    if escaped or path.suffix.lower() == ".rec" or (len(texts) > 1 and has_scores(texts)):
        return [_untimed(lines, path, encoding)]
    return [Track(path, transcript=" ".join(texts))]


def _first_alternative(lines: Lines) -> Lines:
    """HVite parts its N best hypotheses with `///`, the best first."""
    return list(takewhile(lambda line: line[1] != "///", lines))


def _is_timed(texts: list[str]) -> bool:
    """Spoken digits, as in `4 7 1`, are a transcript."""
    times = [match[0] for text in texts if (match := TIMED.match(text))]
    mostly = len(times) > max(1, len(texts) / 2) and any(map(str.isalpha, texts[-1]))
    return mostly or (4 * len(times) >= len(texts) and any(map(NO_SPOKEN_NUMBER.search, times)))


def master_file_recordings(path: Path, encoding: str | None = None) -> Iterator[tuple[str, Lines]]:
    """Each recording's lines, unparsed."""
    name = None
    lines: Lines = []
    for number, text in read_lines(path, encoding):
        if name is None:
            if pattern := MLF_PATTERN.fullmatch(text):
                if not pattern[2]:  # an arrow points to a folder of label files, which are found by name
                    name, lines = _recording(pattern[1], path, number, encoding), []
            elif not text.startswith("#"):
                raise InputError("expected a recording's name in quotes", path, number)
        elif text != ".":
            lines.append((number, text))
        else:
            yield name, lines
            name = None
    if name is not None:
        raise InputError(f"the labels of '{name}' do not end with a full stop", path)


def master_file_tracks(lines: Lines, path: Path, encoding: str | None) -> Iterator[Track]:
    lines = _first_alternative(lines)
    if _is_timed([text for _, text in lines]):
        yield _timed(lines, path, encoding)
    elif not path.name.lower().startswith("phone"):  # phones without times tell nothing
        yield _untimed(lines, path, encoding)


def _recording(pattern: str, path: Path, line: int, encoding: str | None) -> str:
    return unescaped(pattern, path, line, encoding).lstrip("*/").rsplit(".", 1)[0]


def _untimed(lines: Lines, path: Path, encoding: str | None) -> Track:
    """Labels as HVite writes them with `-o T`, or the lines of a transcript."""
    texts = [text for _, text in lines]
    if not has_scores(texts) and all(len(text.split()) > 1 for text in texts):
        return Track(path, transcript=" ".join(texts))
    labels = [Label(names_of(text, path, number, encoding), number, number + 1) for number, text in lines]
    track = htk_track(labels, path)
    return Track(path, transcript=" ".join(span.label for span in (*track.words, *track.phrases)))


def _festival(lines: Lines, path: Path) -> Track:
    spans, start = [], 0.0
    for number, text in lines:
        cells = text.split()
        end = parse_time(cells[0], path, number)
        spans.append(checked_span(cells[2] if len(cells) > 2 else "", start, end, path, number))
        start = end
    return unnamed_track(spans, path)


def _timed(lines: Lines, path: Path, encoding: str | None) -> Track:
    rows: list[tuple[int, str, Span]] = []
    for number, text in lines:
        if text.startswith("\\") or not (rows or TIMED.match(text) or re.search(r"\d[.,]\d", text)):
            continue  # Audacity's frequency range, or a title
        start, end, label = [*split_columns(text, 2), "", ""][:3]
        times = parse_time(start, path, number), parse_time(end, path, number)
        rows.append((number, text, checked_span(label, *times, path, number)))
    spans = [span for _, _, span in rows]
    if max(span.end for span in spans) < SHORTEST_IN_TICKS:
        return unnamed_track(spans, path)
    if max(span.end - span.start for span in spans) < SHORTEST_IN_TICKS / 2:
        raise InputError("has times that are neither seconds nor HTK's units of 100 ns", path)
    labels = [
        Label(
            names_of(text[head.end() :] if (head := TIMED.match(text)) else label, path, number, encoding),
            start / TICKS_PER_SECOND,
            end / TICKS_PER_SECOND,
        )
        for number, text, (label, start, end) in rows
    ]
    return htk_track(labels, path)

"""The many things that a .lab or .txt file may be, and HTK's master label files.

A transcript; HTK labels, in units of 100 ns; HTS labels, with each phone among its context; Festival's, with
only end times; or Audacity's and WaveSurfer's, in seconds.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.files import parse_time, read_lines, split_columns
from speechgrid_coordinator.corpora.labels.track import Track, as_words, checked_span, spoken, unnamed_track
from speechgrid_shared.errors import InputError

Lines = list[tuple[int, str]]

TICKS_PER_SECOND = 1e7
SHORTEST_IN_TICKS = 100_000  # whole numbers that stay below 10 ms of ticks are not ticks
TIME = r'"?-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"?'
TIMED = re.compile(rf"{TIME}[\s,;]+{TIME}(?:[\s,;]|$)")
NO_SPOKEN_NUMBER = re.compile(r"\d[.,eE]-?\d|\d{5}|\t")
IN_CONTEXT = re.compile(r"[^-\s]+-([^-+\s]+)\+.*?(?:\[(\d+)\])?")
SCORE = re.compile(r"-?\d+\.\d+")


def read_label_file(path: Path) -> list[Track]:
    lines = list(read_lines(path))
    texts = [text for _, text in lines]
    if "#" in texts[:10] and all(text[0].isdigit() for text in texts[texts.index("#") + 1 :]):
        return [_festival(lines[texts.index("#") + 1 :], path)]
    if _is_timed(texts):
        return [_timed(lines, path)]
    if texts and all(IN_CONTEXT.fullmatch(text[:2000]) and "/A:" in text for text in texts):
        raise InputError("holds HTS labels without times", path)
    return [Track(path, transcript=" ".join(texts))]


def _is_timed(texts: list[str]) -> bool:
    """Spoken digits, as in `4 7 1`, are a transcript."""
    times = [match[0] for text in texts if (match := TIMED.match(text))]
    mostly = len(times) > max(1, len(texts) / 2) and any(map(str.isalpha, texts[-1]))
    return mostly or (4 * len(times) >= len(texts) and any(map(NO_SPOKEN_NUMBER.search, times)))


def read_master_file(path: Path) -> Iterator[tuple[str, Track]]:
    name = None
    lines: Lines = []
    for number, text in read_lines(path):
        if name is None:
            if text.startswith('"'):
                name, lines = text.strip('"').removeprefix("*/").rsplit(".", 1)[0], []
            elif not text.startswith("#"):
                raise InputError("expected a recording's name in quotes", path, number)
        elif text != ".":
            lines.append((number, text))
        else:
            texts = [text for _, text in lines]
            yield name, _timed(lines, path) if _is_timed(texts) else Track(path, transcript=" ".join(texts))
            name = None
    if name is not None:
        raise InputError(f"the labels of '{name}' do not end with a full stop", path)


def _festival(lines: Lines, path: Path) -> Track:
    spans, start = [], 0.0
    for number, text in lines:
        cells = text.split()
        end = parse_time(cells[0], path, number)
        spans.append(checked_span(cells[2] if len(cells) > 2 else "", start, end, path, number))
        start = end
    return unnamed_track(spans, path)


def _timed(lines: Lines, path: Path) -> Track:
    spans: list[Span] = []
    for number, text in lines:
        if text.startswith("\\") or not (spans or TIMED.match(text) or re.search(r"\d[.,]\d", text)):
            continue  # Audacity's frequency range, or a title
        start, end, label = [*split_columns(text, 2), "", ""][:3]
        times = parse_time(start, path, number), parse_time(end, path, number)
        spans.append(checked_span(label, *times, path, number))
    if max(span.end for span in spans) < SHORTEST_IN_TICKS:
        return unnamed_track(spans, path)
    if max(span.end - span.start for span in spans) < SHORTEST_IN_TICKS / 2:
        raise InputError("has times that are neither seconds nor HTK's units of 100 ns", path)
    return _htk([Span(label, a / TICKS_PER_SECOND, b / TICKS_PER_SECOND) for label, a, b in spans], path)


def _htk(spans: list[Span], path: Path) -> Track:
    """A line is a label, perhaps its score, and perhaps the word that starts there."""
    units: list[Span] = []
    words: list[Span] = []
    last_state = None
    for text, start, end in spans:
        label, *more = [cell for cell in text.split() if not SCORE.fullmatch(cell)] or [""]
        state = None
        if context := IN_CONTEXT.fullmatch(label[:2000]):
            label, state = context[1], context[2] and int(context[2][:9])
        if state and last_state and state > last_state:
            units[-1] = units[-1]._replace(end=end)  # the next state of the same phone
        else:
            units.append(Span(label, start, end))
        last_state = state
        if more:
            words.append(Span(more[-1], start, end))
        elif words and spoken(units[-1:]):
            words[-1] = words[-1]._replace(end=end)
    return Track(path, words=as_words(words), phones=spoken(units)) if words else unnamed_track(units, path)

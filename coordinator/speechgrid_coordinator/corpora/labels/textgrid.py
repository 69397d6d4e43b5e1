"""Praat's TextGrid, in the long form and the short.

Praat reads only a file's quoted texts and free-standing numbers, and takes all else for comment. So do we.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter, le
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.files import decode, read_bytes
from speechgrid_coordinator.corpora.labels.track import backwards, spans_from
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

TOKEN = re.compile(r'[^-\d"!.[]*+(?:(?:\[[^][\n]*+\]?|!.*+)[^-\d"!.[]*+)*+("[^"]*+(?:""[^"]*+)*+"?|\S++|$)')


class Tier(NamedTuple):
    name: str
    spans: Sequence[Span]
    extent: tuple[float, float] | None = None  # the grid's, if it does not start at 0


class _Misread(Exception):
    def __init__(self, message: str, token: int):
        self.message, self.token = message, token


def read_tiers(path: Path, encoding: str | None = None) -> list[Tier]:
    """The interval tiers, without their empty intervals. Point tiers are passed over."""
    data = read_bytes(path)
    if data.startswith(b"ooBinaryFile"):
        raise InputError("is a binary TextGrid; save it from Praat as a text file", path)
    text = decode(data, path, encoding)
    try:
        return _parse(list(filter(None, TOKEN.findall(text))))
    except _Misread as error:
        place = next(islice(TOKEN.finditer(text), error.token, None), None)
        line = text.count("\n", 0, place.start(1) if place else len(text)) + 1
        raise InputError(error.message, path, line) from None


def _parse(tokens: list[str]) -> list[Tier]:
    if len(tokens) < 2 or tokens[1].lower() != '"textgrid"':
        raise _Misread("is not a TextGrid in Praat's long or short text form", 0)
    tiers, at, count = [], 5, _count(tokens, 4)
    extent = (start, _number(tokens, 3)) if (start := _number(tokens, 2)) else None
    for _ in range(count):
        size = _count(tokens, at + 4)
        kind, name = tokens[at].lower(), _text(tokens, at + 1)
        if kind not in ('"intervaltier"', '"texttier"'):
            raise _Misread(f"expected a tier, not {tokens[at][:40]}; is the size above it wrong?", at)
        first = at + 5
        at = first + size * (3 if kind == '"intervaltier"' else 2)
        if at > len(tokens):
            raise _Misread(f"ends before the {size} items of tier '{name}' do", len(tokens))
        if kind == '"intervaltier"':
            tiers.append(Tier(name, _intervals(tokens, first, at), extent))
    if at < len(tokens):
        raise _Misread("goes on after its last tier; is a size above it wrong?", at)
    return tiers


def _intervals(tokens: list[str], first: int, stop: int) -> list[Span]:
    """A column at a time, for speed. Only a faulty tier is gone through one interval at a time."""
    try:
        starts, ends = (list(map(float, tokens[at:stop:3])) for at in (first, first + 1))
    except ValueError:
        starts, ends = ([_number(tokens, at) for at in range(top, stop, 3)] for top in (first, first + 1))
    texts = tokens[first + 2 : stop : 3]
    labels = {text: _unquoted(text) for text in set(texts) if text[0] == '"'}
    if not (labels.keys() >= set(texts) and all(map(le, starts, ends)) and math.isfinite(sum(starts + ends))):
        for at in range(first, stop, 3):
            span = Span(_text(tokens, at + 2), _number(tokens, at), _number(tokens, at + 1))
            if span.end < span.start and span.label:
                raise _Misread(backwards(*span), at + 1)
    return spans_from(filter(itemgetter(0), zip(map(labels.__getitem__, texts), starts, ends, strict=True)))


@lru_cache(maxsize=1 << 16)
def _unquoted(token: str) -> str:
    return token[1:-1].replace('""', '"').strip()


def _text(tokens: list[str], at: int) -> str:
    token = tokens[at]
    if token[0] != '"':
        raise _Misread(f"expected a quoted text, not {token[:40]}", at)
    return _unquoted(token)


def _number(tokens: list[str], at: int) -> float:
    try:
        number = float(tokens[at].replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _Misread(f"expected a number, not {tokens[at][:40]}", at)
    return number


def _count(tokens: list[str], at: int) -> int:
    if at >= len(tokens):
        raise _Misread("ends before its tiers do", at)
    return max(0, int(_number(tokens, at)))


def format_textgrid(tiers: Sequence[Tier], seconds: float) -> str:
    """The short form. Praat wants every moment in exactly one interval, so gaps are filled."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += ["0", _time(seconds), "<exists>", str(len(tiers))]
    for name, spans, _ in tiers:
        intervals = _tiled(spans, seconds)
        lines += ['"IntervalTier"', _quoted(name), "0", _time(seconds), str(len(intervals))]
        for label, start, end in intervals:
            lines += [_time(start), _time(end), _quoted(label)]
    return "\n".join(lines) + "\n"


def _tiled(spans: Sequence[Span], seconds: float) -> list[Span]:
    tiles, reached = [], 0.0
    for label, start, end in [*sorted(spans, key=lambda span: span.start), Span("", seconds, seconds)]:
        start, end = round(start, 6), round(min(end, seconds), 6)
        if start > reached:
            tiles.append(Span("", reached, start))
            reached = start
        if end > reached:
            tiles.append(Span(label, reached, end))
            reached = end
    return tiles


def _time(seconds: float) -> str:
    return f"{seconds:.6f}".rstrip("0").rstrip(".")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'

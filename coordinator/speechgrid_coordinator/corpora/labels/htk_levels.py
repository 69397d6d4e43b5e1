"""The levels of HTK's labels. A line names a state, a model or a word, and then whatever starts with it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.files import unescaped
from speechgrid_coordinator.corpora.labels.track import Track, as_words, spoken, unnamed_track
from speechgrid_shared.cuts import Span
from speechgrid_shared.text import is_silence

NAME = re.compile(r""""((?:\\.|[^"\\])*+)"(?!\S)|'((?:\\.|[^'\\\s])*+)'(?!\S)|((?:\\.|\S)++)""")
SCORE = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")
STATE = re.compile(r"s(\d{1,3})|(.+)\[(\d{1,3})\]")  # `s2`, or with its model as in `ah[2]`
IN_CONTEXT = re.compile(r"(?:([^-+]++)-)?([^-+]++)(\+[^-+].*)?")


class Label(NamedTuple):
    names: list[str]  # the lowest level first
    start: float
    end: float


def names_of(text: str, path: Path, line: int, encoding: str | None) -> list[str]:
    """A line's names, without their scores, quotes and escapes."""
    if text.isalnum():
        return [text]
    names = ["".join(forms) for forms in NAME.findall(text)] or [""]
    names[1:] = [name for name in names[1:] if not SCORE.fullmatch(name)]
    return [unescaped(name, path, line, encoding) for name in names]


def has_scores(texts: Sequence[str]) -> bool:
    return all(len(cells := text.split()) > 1 and SCORE.fullmatch(cells[1]) for text in texts)


def htk_track(labels: list[Label], path: Path) -> Track:
    models = _models_of_states(labels)
    labels = models or labels
    names = [label.names[0] for label in labels]
    centres = _without_context(names)
    units = [Span(name, start, end) for name, (_, start, end) in zip(centres or names, labels, strict=True)]
    if any(len(label.names) > 1 for label in labels):
        return Track(path, words=as_words(_words(labels, units)), phones=spoken(units))
    return Track(path, phones=spoken(units)) if centres else unnamed_track(units, path)


def _models_of_states(labels: list[Label]) -> list[Label]:
    """A label for each model, or none if these are not labels of states."""
    states = [match for label in labels if (match := STATE.fullmatch(label.names[0]))]
    if not states or len(states) < len(labels) or not (states[0][2] or len(labels[0].names) > 1):
        return []
    # After `s2` comes the model's name. After `ah[2]` it may come, or the word may follow at once.
    names_models = all(
        state[2] in (None, label.names[1])
        for state, label in zip(states, labels, strict=True)
        if len(label.names) > 1
    )
    models: list[Label] = []
    last = 0
    for state, label in zip(states, labels, strict=True):
        number, above = int(state[1] or state[3]), label.names[1:]
        another = state[2] and models and (number <= last or state[2] != models[-1].names[0])
        if above and names_models:
            models.append(label._replace(names=above))
        elif above or another or not models:
            models.append(label._replace(names=[state[2], *above]))
        else:
            models[-1] = models[-1]._replace(end=label.end)
        last = number
    return models


def _without_context(names: list[str]) -> list[str]:
    """The phones of triphones and biphones, or none if these are other names, such as `wolf-dog`."""
    if not any("+" in name or "-" in name for name in names):
        return []
    parts = [
        match.groups() if (match := IN_CONTEXT.fullmatch(name)) else (None, name, None) for name in names
    ]
    chained = any(left == before for (_, before, _), (left, _, _) in pairwise(parts))
    in_context = any(right for _, _, right in parts) or (
        chained and 3 * sum("-" in n for n in names) > len(names)
    )
    return [centre for _, centre, _ in parts] if in_context else []


def _words(labels: list[Label], phones: list[Span]) -> list[Span]:
    """A word runs from its first phone to its last. One that is all silence is a name for a pause."""
    starts = [at for at, label in enumerate(labels) if len(label.names) > 1]
    words = []
    for first, stop in pairwise([*starts, len(labels)]):
        own = [
            phone
            for phone in phones[first:stop]
            if phone.label.lower() == "spn" or not is_silence(phone.label)
        ]
        if own:
            words.append(Span(labels[first].names[1], own[0].start, own[-1].end))
    return words

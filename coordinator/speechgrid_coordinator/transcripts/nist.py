"""sclite's formats: trn, STM and CTM, with their alternatives, optionally deletable words and tags."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path

from speechgrid_coordinator.corpora.files import parse_time, split_columns
from speechgrid_coordinator.transcripts.records import Line, Stretch, TimedWord, Transcripts, collect
from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.markup import Alternatives, Deletable, Marked, Text

Lines = Iterable[tuple[int, str]]

TRN_ID = re.compile(r"\(\s*([^()]*?[^()\s])(?: -\d+)?\s*\)$")  # Sphinx puts a score after the id
MARKUP = re.compile(r"[{}(@;\\*]")
STM_LABEL = re.compile(r"<[^<>\s]*>(?:\s+|$)")
IGNORED = re.compile("ignore_?time_?segment_?in_?scoring", re.IGNORECASE)
NO_WORD = Alternatives(((),))
DEEPEST_NESTING = 20


def read_trn(path: Path, lines: Lines) -> Transcripts:
    def utterances() -> Iterator[Line]:
        for number, line in lines:
            opening = line.rfind("(")
            if not (found := TRN_ID.match(line, max(opening, 0))):
                raise InputError("expected words and then an id in parentheses, as in trn", path, number)
            yield number, found[1], parse_markup(line[:opening], path, number), ""

    return collect(path, utterances())


def read_stm(path: Path, lines: Lines) -> Transcripts:
    utterances: list[Line] = []
    stretches, ignored = {}, []
    for number, line in lines:
        cells = line.split(maxsplit=5)
        if len(cells) < 5:
            raise InputError("expected recording, channel, speaker, start, end and words", path, number)
        recording, channel, speaker = cells[:3]
        stretch = Stretch(recording, channel, *(parse_time(cell, path, number) for cell in cells[3:5]))
        if stretch.end < stretch.start:
            raise InputError("ends before it starts", path, number)
        text = "".join(cells[5:])
        if IGNORED.search(text):
            ignored.append(stretch)
            continue
        label = STM_LABEL.match(text)
        name = f"{recording}-{channel}-{speaker}-{stretch.start:.3f}-{stretch.end:.3f}"
        utterances.append(
            (number, name, parse_markup(text[label.end() if label else 0 :], path, number), speaker)
        )
        stretches[name] = stretch
    found = collect(path, utterances)
    notes = _overlaps(path, stretches.values())
    return Transcripts(path, found.texts, found.speakers, stretches, ignored, notes=notes)


def _overlaps(path: Path, stretches: Iterable[Stretch]) -> list[str]:
    pairs = pairwise(sorted(stretches))
    count = sum(first[:2] == second[:2] and second.start < first.end for first, second in pairs)
    advice = "As in sclite, a CTM's words go to the earlier one, which can count as errors in both."
    return [f"In {path.name}, {count:,} of the segments overlap the one before. {advice}"] if count else []


def read_ctm(path: Path, lines: Lines) -> Transcripts:
    """Each channel of each recording is also one utterance, so that a CTM can serve as the reference."""
    timed: dict[tuple[str, str], list[TimedWord]] = defaultdict(list)
    choices: list[list[TimedWord]] = []  # of the alternatives that are open
    for number, line in lines:
        cells = split_columns(line)
        if len(cells) < 5 or (len(cells) > 5 and not _is_confidence(cells[5])):
            problem = "expected recording, channel, start, duration, one word and perhaps a confidence"
            raise InputError(problem, path, number)
        words, mark = timed[cells[0], cells[1]], cells[4].upper()
        if mark not in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            start, duration = (parse_time(cell, path, number) for cell in cells[2:4])
            if duration < 0:
                raise InputError("has a negative duration", path, number)
            (choices[-1] if choices else words).append(
                TimedWord(start, start + duration / 2, (_word(cells[4]),))
            )
        elif bool(choices) == (mark == "<ALT_BEGIN>"):
            raise InputError(f"{mark} is out of place", path, number)
        elif mark == "<ALT_END>":
            words += _timed_alternatives(choices)
            choices = []
        else:
            choices.append([])
    if choices:
        raise InputError("has an <ALT_BEGIN> with no <ALT_END>", path)

    found = Transcripts(path, timed=dict(timed))
    channels = Counter(recording for recording, _ in timed)
    for (recording, channel), words in timed.items():
        words.sort(key=lambda word: word.start)
        name = recording if channels[recording] == 1 else f"{recording}-{channel}"
        found.texts[name] = text_of(words)
        found.stretches[name] = Stretch(recording, channel, 0.0, math.inf)
    return found


def _is_confidence(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\d.,e]*|na|nan|<na>", cell, re.IGNORECASE))


def _timed_alternatives(choices: list[list[TimedWord]]) -> list[TimedWord]:
    """They stay together, and go where their last word does."""
    words = [word for choice in choices for word in choice]
    if not words:
        return []
    alternatives = Alternatives(
        tuple(tuple(part for word in choice for part in word.text) for choice in choices)
    )
    return [TimedWord(min(word.start for word in words), max(word.middle for word in words), (alternatives,))]


def text_of(words: Iterable[TimedWord]) -> Text:
    return _simplest([part for word in words for part in word.text])


def parse_markup(text: str, path: Path, line: int) -> Text:
    if not MARKUP.search(text):
        return text
    # For each open brace, its choices so far. The text itself is the only choice of the outermost.
    groups: list[list[list[str | Deletable | Alternatives]]] = [[[]]]
    for piece in re.split(r"([{}])", text):
        if piece == "{":
            groups.append([[]])
        elif piece == "}" and len(groups) > 1:
            closed = Alternatives(tuple(map(_phrases, groups.pop())))
            if not all(closed.choices):
                raise InputError("has an empty alternative; write @ for no word", path, line)
            groups[-1][-1].append(closed)
        elif piece == "}":
            raise InputError("has a } with no { before it", path, line)
        else:
            first, *others = piece.split("/") if len(groups) > 1 else [piece]
            groups[-1][-1] += map(_word, first.split())
            groups[-1] += [list(map(_word, other.split())) for other in others]
        if len(groups) > DEEPEST_NESTING:
            raise InputError(f"has alternatives nested more than {DEEPEST_NESTING} deep", path, line)
    if len(groups) > 1:
        raise InputError("has a { with no } after it", path, line)
    return _simplest(groups[0][0])


def _word(token: str) -> str | Deletable | Alternatives:
    if not MARKUP.search(token):
        return token
    word = re.split(r"(?<!\\);", token)[0].replace("\\", "") or token  # tags follow a semicolon
    word = word.removesuffix("*") or word
    if word == "@":
        return NO_WORD
    return Deletable(word[1:-1]) if len(word) > 2 and word[0] + word[-1] == "()" else word


def _phrases(parts: list[str | Deletable | Alternatives]) -> Marked:
    """Neighbouring plain words as one string, which the normaliser can then read as a phrase."""
    joined: list[str | Deletable | Alternatives] = []
    for plain, run in groupby(parts, lambda part: isinstance(part, str)):
        members = list(run)
        joined += [" ".join(map(str, members))] if plain else members
    return tuple(joined)


def _simplest(parts: list[str | Deletable | Alternatives]) -> Text:
    phrases = _phrases(parts)
    return "".join(map(str, phrases)) if all(isinstance(part, str) for part in phrases) else phrases

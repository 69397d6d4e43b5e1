"""Finding each utterance's hypothesis: by its id or, in a CTM, by its time."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speechgrid_coordinator.transcripts.nist import text_of
from speechgrid_coordinator.transcripts.records import Stretch, TimedWord, Transcripts
from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.markup import Text

FILE_SUFFIXES = re.compile(r"(?:\.(?:wav|flac|mp3|ogg|opus|m4a|aac|sph|mp4|webm|aiff?|txt|lab|rec))+$")
CHANNEL_NUMBERS = {"a": "1", "b": "2"}
NAMED = 5


class Matched(NamedTuple):
    texts: list[Text | None]  # in the order of the ids; None where there is no hypothesis
    unmatched: list[str]  # the file's ids that match nothing


def match(
    hypotheses: Transcripts,
    ids: Sequence[str],
    stretches: Mapping[str, Stretch] | None = None,
    ignored: Iterable[Stretch] = (),
) -> Matched:
    """`stretches` places every id in a recording, for a CTM. Without it, each id is a whole recording."""
    if hypotheses.timed and stretches:
        texts, unmatched = _dealt(hypotheses, [*stretches.items(), *((None, each) for each in ignored)])
    elif hypotheses.texts.keys() <= set(ids):
        texts, unmatched = hypotheses.texts, []
    else:
        names = pair_ids(hypotheses.texts, ids, hypotheses.path)
        texts = {ours: hypotheses.texts[theirs] for theirs, ours in names.items()}
        unmatched = [name for name in hypotheses.texts if name not in names]
    if not texts:
        problem = f"none of its ids ({some(unmatched)}) is among the reference's ({some(ids)})"
        raise InputError(problem, hypotheses.path)
    return Matched(list(map(texts.get, ids)), unmatched)


def some(names: Sequence[str]) -> str:
    """The first few, for a message."""
    rest = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return ", ".join(name[:80] for name in names[:NAMED]) + rest


def pair_ids(theirs: Collection[str], ours: Collection[str], path: Path) -> dict[str, str]:
    """Our id for each of a file's that has one.

    Ids that are not equal may differ in case, in a file suffix or in leading folders, if just one fits.
    """
    known = set(ours)
    pairs = {name: name for name in theirs if name in known}
    if len(pairs) in (len(theirs), len(known)):
        return pairs
    whole, ending = defaultdict(list), defaultdict(list)
    for name in ours:
        full, *shorter = _tails(name)
        whole[full].append(name)
        for tail in shorter:
            ending[tail].append(name)
    claimed: dict[str, str] = {}
    for name in theirs:
        if name in known:
            continue
        tails = _tails(name)
        fitting = next((whole[tail] for tail in tails if tail in whole), ending.get(tails[0], []))
        if len(fitting) > 1:
            raise InputError(
                f"the id '{name}' could be the reference's '{fitting[0]}' or '{fitting[1]}'", path
            )
        if fitting and fitting[0] not in pairs and claimed.setdefault(fitting[0], name) != name:
            raise InputError(f"both '{claimed[fitting[0]]}' and '{name}' could be '{fitting[0]}'", path)
    return pairs | {name: our_name for our_name, name in claimed.items()}


def _tails(name: str) -> list[str]:
    """The id in a plain spelling, and then without each of its leading folders in turn."""
    plain = "_".join(unicodedata.normalize("NFC", name).casefold().split())  # a CTM's ids hold no spaces
    parts = FILE_SUFFIXES.sub("", plain).replace("\\", "/").split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


def _dealt(
    hypotheses: Transcripts, stretches: list[tuple[str | None, Stretch]]
) -> tuple[dict[str, Text], list[str]]:
    tracks: dict[tuple[str, str | None], list[tuple[str | None, Stretch]]] = defaultdict(list)
    for name, stretch in sorted(stretches, key=lambda pair: pair[1].start):
        tracks[stretch.recording, stretch.channel and _channel(stretch.channel)].append((name, stretch))
    recordings = pair_ids(
        dict.fromkeys(recording for recording, _ in hypotheses.timed),
        dict.fromkeys(recording for recording, _ in tracks),
        hypotheses.path,
    )
    heard: dict[tuple[str, str | None], list[TimedWord]] = defaultdict(list)
    unmatched = []
    for (recording, channel), words in hypotheses.timed.items():
        ours = recordings.get(recording, "")
        if fitting := [key for key in ((ours, _channel(channel)), (ours, None)) if key in tracks]:
            heard[fitting[0]] += words
        else:
            unmatched.append(f"{recording} channel {channel}")
    texts: dict[str, Text] = {}
    for track, words in heard.items():
        shares = _deal(sorted(words, key=lambda word: word.start), [stretch for _, stretch in tracks[track]])
        texts |= {
            name: text_of(share) for (name, _), share in zip(tracks[track], shares, strict=True) if name
        }
    return texts, unmatched


def _channel(name: str) -> str:
    return CHANNEL_NUMBERS.get(name.lower(), name.lower())


def _deal(words: list[TimedWord], stretches: list[Stretch]) -> Iterable[list[TimedWord]]:
    """As in sclite, a stretch takes words until one's middle is past its end, and the last takes the rest."""
    first = 0
    for stretch in stretches[:-1]:
        end = float(np.float32(stretch.end))  # sclite's precision decides a middle that falls on the end
        last = first
        while last < len(words) and words[last].middle < end:
            last += 1
        yield words[first:last]
        first = last
    yield words[first:]

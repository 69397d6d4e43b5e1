"""How often each pronunciation, and a pause between words, was chosen in aligning the training set."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.alignment import Alignment, segments
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.search.graph import Pronunciation

PAUSE, NO_PAUSE = "\tpause", "\tno pause"  # counted beside the pronunciations; no word has a tab
NAMES = "pronunciations", "pronunciation_counts"  # of the arrays that hold the counts


def count(inventory: Inventory, found: Alignment, clips: Clips) -> Counter[str]:
    words, phones = segments(inventory, found, clips.sequences.bounds)
    transcripts, names = [text.split("\t") for text in clips.word.tolist()], inventory.names.tolist()
    owners = found.words[clips.sequences.bounds[phones[:, 0]] + phones[:, 2]]
    spoken = zip(phones[:, 0].tolist(), owners.tolist(), phones[:, 1].tolist(), strict=True)
    counts = Counter(
        _key(transcripts[clip][word], (names[unit] for *_, unit in own))
        for (clip, word), own in groupby(spoken, lambda phone: phone[:2])
    )
    gaps = (words[1:, 2] - words[:-1, 3])[words[1:, 0] == words[:-1, 0]]
    counts.update({PAUSE: int((gaps > 0).sum()), NO_PAUSE: int((gaps == 0).sum())})
    return counts


def to_arrays(counts: Counter[str]) -> Arrays:
    keys = sorted(counts)
    return dict(zip(NAMES, (np.array(keys, str), np.array([counts[key] for key in keys])), strict=True))


def from_arrays(arrays: Arrays) -> Counter[str]:
    return Counter(dict(zip(*(arrays[name].tolist() for name in NAMES), strict=True)))


def weighted(inventory: Inventory, lexicon: Lexicon, counts: Counter[str]) -> dict[str, list[Pronunciation]]:
    """Each word's likeliest pronunciation has probability 1, so that having several costs a word nothing."""
    names, weighted = inventory.names.tolist(), {}
    for word, ways in inventory.numbered(lexicon).items():
        heard = [1 + counts[_key(word, (names[unit] for unit in way))] for way in ways]
        weighted[word] = [
            Pronunciation(way, times / max(heard)) for way, times in zip(ways, heard, strict=True)
        ]
    return weighted


def pause_probability(counts: Counter[str]) -> float:
    return (counts[PAUSE] + 1) / (counts[PAUSE] + counts[NO_PAUSE] + 2)


def _key(word: str, units: Iterable[str]) -> str:
    return "\t".join([word, *units])

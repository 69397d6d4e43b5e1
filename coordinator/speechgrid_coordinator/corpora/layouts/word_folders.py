"""A folder for each word, as in Google's Speech Commands."""

import re
from collections import defaultdict
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_coordinator.corpora.guessing import guess_pattern, holds_single_words
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import PARTS, UNKNOWN
from speechgrid_coordinator.corpora.tree import Tree, fold, stem
from speechgrid_shared.text import normalise_word

NOISE = "_background_noise_"  # minutes of it to mix in; `_silence_` and `_unknown_` are classes
LISTS = {"testing_list.txt": "test", "validation_list.txt": "dev"}


def _clips(tree: Tree) -> list[Path]:
    return [file for file in tree.audio if file.parent.name != NOISE]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    """Not if the files' own names give the words, for then the folders are speakers."""
    words = {file.parent.name.lower() for file in _clips(tree) if tree.folders(file)}
    in_folders = len(words - PARTS) > 1 and all(map(tree.folders, tree.audio))
    return in_folders and holds_single_words(tree) and not guess_pattern(tree)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    clips = _clips(tree)
    speakers = _speakers(clips, tree)
    parts = {
        line: LISTS[file.name.lower()]
        for file in tree.named(*LISTS)
        for _, line in read_lines(file, settings.encoding)
    }
    for file in clips:
        named = [name.lower() for name in tree.folders(file)[:-1] if name.lower() in PARTS]
        part = parts.get(f"{file.parent.name}/{file.name}", "train") if parts else "".join(named[:1])
        words = (normalise_word(file.parent.name) or file.parent.name,)
        yield Entry(file, file, speaker=speakers.get(file, UNKNOWN), words=words, fields={"part": part})


def _speakers(clips: list[Path], tree: Tree) -> dict[Path, str]:
    """The folder above the word's, or else the start of a name such as anna_2.wav."""
    above = {file: file.parts[-3] for file in clips if len(tree.folders(file)) > 1}
    if len({name.lower() for name in above.values()} - PARTS) > 1:
        return above
    starts = {}
    words_of: dict[str, set[str]] = defaultdict(set)
    for file in clips:
        names = [name for name in re.split(r"[-_ ]", stem(file)) if fold(name) != fold(file.parent.name)]
        if len(names) > 1 or (names and not names[0].isdecimal()):
            starts[file] = names[0]
            words_of[names[0]].add(file.parent.name)
    # A speaker says several words; a serial number or a hash of the clip does not.
    recurring = sum(len(words_of[name]) > 1 for name in starts.values())
    return starts if 2 * recurring > len(clips) else {}

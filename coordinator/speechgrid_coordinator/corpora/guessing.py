"""Proposing a `pattern:` for audio that has nothing but its file names."""

from collections import Counter
from pathlib import Path

from speechgrid_coordinator.corpora.audio import Header, read_headers
from speechgrid_coordinator.corpora.derived import SMALL
from speechgrid_coordinator.corpora.dictionary import lexicon_of
from speechgrid_coordinator.corpora.tree import Tree, fold, stem

DIGITS = {*"0123456789", *SMALL[:10], "oh"}
LONGEST_WORD = 3.0  # seconds, with the silence around it


def holds_single_words(tree: Tree) -> bool:
    """Whether most of a sample of recordings are short enough for a name to say all that is in them."""
    sample = read_headers(tree.audio[:: len(tree.audio) // 9 + 1], tree.root).values()
    return 2 * sum(isinstance(each, Header) and each.seconds <= LONGEST_WORD for each in sample) > len(sample)


def guess_pattern(tree: Tree) -> str | None:
    """For names of two to four parts, one of which takes a few values that are all English words."""
    if not holds_single_words(tree):
        return None
    separator, rows = _split_names(tree.audio)
    values = [set(column) for column in zip(*rows.values(), strict=True)]
    varied = [at for at, column in enumerate(values) if len(column) > 1]
    names = ["*"] * len(values)
    if len(varied) > 1 and all(map(str.isdecimal, values[varied[-1]])):
        names[varied.pop()] = "{take}"
    recurring = [at for at in varied if 2 * len(values[at]) <= len(rows)]
    numbers = [at for at in recurring if values[at] <= DIGITS]
    if len({file.parent for file in rows}) > 1:
        # The folders may be the words and the names the speakers, unless each folder holds all the digits.
        in_first = [row for file, row in rows.items() if file.parent == next(iter(rows)).parent]
        words = [at for at in numbers if "{take}" in names and len({row[at] for row in in_first}) >= 9]
    else:
        known = lexicon_of(set().union(*(values[at] for at in recurring)), [])
        words = numbers or [at for at in recurring if values[at] <= known.keys()]
    if not words:
        return None
    word = max(words, key=lambda at: len(values[at]))
    names[word] = "{word}"
    for number, at in enumerate(at for at in varied if at != word):
        names[at] = f"{{field{number}}}" if number else "{speaker}"
    return separator.join(names) + next(iter(rows)).suffix


def _split_names(files: list[Path]) -> tuple[str, dict[Path, list[str]]]:
    for separator in "_- ":
        rows = {file: fold(stem(file)).split(separator) for file in files}
        for size, count in Counter(map(len, rows.values())).most_common(1):
            if 2 <= size <= 4 and count >= 0.9 * len(files):
                return separator, {file: row for file, row in rows.items() if len(row) == size}
    return "", {}

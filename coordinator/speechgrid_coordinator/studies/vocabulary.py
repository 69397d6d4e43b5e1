"""Checking the words that a user asks for against those that a corpus says."""

from collections.abc import Iterable

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_shared.errors import SettingError, suggestion
from speechgrid_shared.lexicons import Lexicon
from speechgrid_shared.text import normalise_word


class Vocabulary:
    def __init__(self, corpus: CutSet):
        self._name = corpus.name
        self.counts = corpus.words
        self.by_frequency = sorted(self.counts, key=lambda word: -self.counts[word])

    def spoken(self, words: Iterable[str], *keys: str) -> list[str]:
        """The words as the corpus spells them. `keys` lead to the setting that lists them."""
        spelt = list(dict.fromkeys(map(normalise_word, words)))
        if absent := [word for word in spelt if word not in self.counts]:
            hint = suggestion(absent[0], self.counts)
            raise SettingError(f"the corpus '{self._name}' never says {_quoted(absent)}{hint}", *keys)
        return spelt


def require_pronunciations(words: Iterable[str], lexicon: Lexicon, remedy: str, *keys: str) -> None:
    if absent := [word for word in dict.fromkeys(words) if word not in lexicon]:
        raise SettingError(f"the dictionary has no pronunciation of {_quoted(absent)}; {remedy}", *keys)


def _quoted(words: list[str]) -> str:
    return ", ".join(f"'{word}'" for word in words[:10]) + (
        f" and {len(words) - 10} more" if words[10:] else ""
    )

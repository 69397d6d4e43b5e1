"""Pronunciations for new words, from a joint-sequence model of a dictionary (Bisani and Ney).

A graphone is a letter with the phones, perhaps none, that it stands for. Each entry is cut into graphones,
and an n-gram model of those then finds the likeliest way to say any run of letters.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.language.graphones import cut_into_graphones
from speechgrid_worker.language.kneser_ney import estimate
from speechgrid_worker.language.letters import letters_of
from speechgrid_worker.language.ngrams import END, START, LanguageModel, Trie, advance

ORDER = 7
KEPT_PATHS = 20


@dataclass(frozen=True)
class LetterToSound:
    model: LanguageModel  # a word is a graphone: its letter, then its phones, with tabs between them

    @classmethod
    def train(cls, lexicon: Mapping[str, Sequence[Sequence[str]]]) -> "LetterToSound":
        entries = [(letters_of(word), tuple(phones)) for word in lexicon for phones in lexicon[word]]
        cut = cut_into_graphones([entry for entry in dict.fromkeys(entries) if all(entry)])
        if not cut:
            raise InputError("the dictionary has no entry from which to learn how letters sound")
        return cls(estimate((graphones[::-1] for graphones in cut), ORDER))  # endings tell more, so go first

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LetterToSound":
        return cls(LanguageModel.from_arrays(arrays))

    def to_arrays(self) -> Arrays:
        return self.model.to_arrays()

    def pronounce(self, word: str) -> tuple[str, ...]:
        """Empty if the word has a letter that the dictionary lacks, even without its accents."""
        letters = [self._known(letter) for letter in reversed(letters_of(word))]
        if not letters or not all(letter in self._spans for letter in letters):
            return ()
        spans = np.array([self._spans[letter] for letter in letters])
        graphones = self.model.words[_likeliest(self.model.trie, spans, self._sounded)[::-1]]
        return tuple(phone for graphone in graphones.tolist() for phone in graphone.split("\t")[1:])

    def _known(self, letter: str) -> str:
        return letter if letter in self._spans else unicodedata.normalize("NFD", letter)[0]

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        """The numbers of each letter's graphones, which are consecutive in the sorted vocabulary."""
        spans: dict[str, tuple[int, int]] = {}
        for graphone, number in self.model.index.items():
            spans[graphone[0]] = spans.get(graphone[0], (number,))[0], number + 1
        return spans

    @cached_property
    def _sounded(self) -> np.ndarray:
        return np.strings.str_len(self.model.words) > 1


@kernel
def _likeliest(trie: Trie, spans: np.ndarray, sounded: np.ndarray) -> np.ndarray:
    """One graphone from each span, by beam search. A path with a phone beats any without."""
    chosen, previous = np.zeros((2, len(spans), KEPT_PATHS), np.int64)
    scores, histories, heard = np.zeros(1), np.full(1, 1 + START), np.zeros(1, np.bool_)
    for step, (first, last) in enumerate(spans):
        width = last - first
        longer, after = np.empty(len(scores) * width), np.empty(len(scores) * width, np.int64)
        now_heard = np.empty(len(longer), np.bool_)
        for i in range(len(longer)):
            path, graphone = i // width, first + i % width
            log_prob, after[i] = advance(trie, histories[path], graphone)
            longer[i], now_heard[i] = scores[path] + log_prob, heard[path] or sounded[graphone]
            if step == len(spans) - 1:
                longer[i] += advance(trie, after[i], END)[0] if now_heard[i] else IMPOSSIBLE
        best = np.argsort(-longer)[:KEPT_PATHS]
        scores, histories, heard = longer[best], after[best], now_heard[best]
        for rank, i in enumerate(best):
            previous[step, rank], chosen[step, rank] = i // width, first + i % width
    graphones, rank = np.empty(len(spans), np.int64), 0
    for step in range(len(spans) - 1, -1, -1):
        graphones[step], rank = chosen[step, rank], previous[step, rank]
    return graphones

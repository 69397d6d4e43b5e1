"""Language models in the ARPA format."""

import gzip
import math
import re
import zlib
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_worker.language.editing import respelt
from speechgrid_worker.language.ngrams import END, LOG_ZERO, LONGEST_WORD, MARKERS, LanguageModel
from speechgrid_worker.language.tables import Table, trie_of

LN_10 = math.log(10)
ROUNDING = 1e-3  # by which a toolkit's log probability of a certain word may pass zero
COUNT = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d+)", re.IGNORECASE)


def read_arpa(path: Path, spell: Callable[[str], str] = str) -> LanguageModel:
    """`spell` gives each word as the corpus would write it."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            model = _Reader(path, enumerate(file, 1)).model()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", path) from None
    return respelt(model, spell)


class _Reader:
    """Lines stay bytes, so that only ASCII spaces part words, as in the toolkits that write them."""

    def __init__(self, path: Path, lines: Iterator[tuple[int, bytes]]):
        self.path, self.lines = path, lines
        self.heading, self.line = b"", 0  # the last line that began with a backslash
        self.words = list(MARKERS)
        self.numbers = _Numbers(self.words)

    def model(self) -> LanguageModel:
        tables = []
        for order, count in enumerate(self._counts(), 1):
            if count or self.heading == b"\\%d-grams:" % order:
                self._expect(f"\\{order}-grams:")
                tables.append(self._table(order, count))
        self._expect("\\end\\")
        if not tables or len(self.words) == len(MARKERS):
            raise InputError("the language model has no words", self.path)
        while not len(tables[-1].words):
            tables.pop()
        tables[-1].backoff[:] = 0  # no history is that long
        tables[0] = self._with_every_word(tables[0])
        return LanguageModel(np.array(self.words), trie_of(tables))

    def _counts(self) -> list[int]:
        if not any(
            line.decode("utf-8-sig", "replace").strip().lower() == "\\data\\" for _, line in self.lines
        ):
            raise InputError("no line says \\data\\, so this is not an ARPA file in UTF-8", self.path)
        counts: list[int] = []
        for number, fields in self._section():
            found = COUNT.fullmatch(b" ".join(fields))
            if not found or int(found[1]) != len(counts) + 1:
                raise InputError(f"expected 'ngram {len(counts) + 1}=COUNT'", self.path, number)
            counts.append(int(found[2]))
        return counts

    def _section(self) -> Iterator[tuple[int, list[bytes]]]:
        """The fields of each line up to the next heading."""
        for number, line in self.lines:
            fields = line.split()
            if fields and fields[0].startswith(b"\\"):
                self.heading, self.line = line.strip().lower(), number
                return
            if fields:
                yield number, fields
        raise InputError("the file ends before \\end\\, so it may have been cut short", self.path)

    def _expect(self, heading: str) -> None:
        if self.heading != heading.encode():
            raise InputError(f"expected {heading}", self.path, self.line)

    def _table(self, order: int, count: int) -> Table:
        words, log_probs, backoffs = array("i"), array("f"), array("f")
        heading, number_of = self.line, self.numbers.__getitem__
        for number, fields in self._section():
            try:
                log_prob = float(fields[0])
                backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
                if not (order < len(fields) <= order + 2 and log_prob <= ROUNDING and backoff < math.inf):
                    raise ValueError
                words.extend(map(number_of, fields[1 : order + 1]))
            except UnicodeDecodeError:
                raise InputError(
                    "this line is not UTF-8; save the file as UTF-8", self.path, number
                ) from None
            except ValueError:
                form = f"a log probability of at most 0, a {order}-gram and perhaps a back-off weight"
                raise InputError(f"expected {form}", self.path, number) from None
            log_probs.append(log_prob)
            backoffs.append(backoff)
        if len(log_probs) != count:
            message = f"the header promises {count} {order}-grams, but {len(log_probs)} follow"
            raise InputError(message, self.path, heading)
        natural = (np.maximum(np.asarray(logs) * LN_10, LOG_ZERO) for logs in (log_probs, backoffs))
        return Table(np.asarray(words).reshape(-1, order), *natural)

    def _with_every_word(self, unigrams: Table) -> Table:
        """A word with no unigram occurs only in its longer n-grams. With no </s>, ending is free."""
        log_prob, backoff = np.full(len(self.words), LOG_ZERO), np.zeros(len(self.words))
        log_prob[END] = 0
        listed, rows = np.unique(unigrams.words, return_index=True)
        log_prob[listed], backoff[listed] = unigrams.log_prob[rows], unigrams.backoff[rows]
        return Table(np.arange(len(self.words))[:, None], log_prob, backoff)


class _Numbers(dict[bytes, int]):
    """Numbers words as they are met, and adds them to the vocabulary."""

    def __init__(self, words: list[str]):
        self.words = words

    def __missing__(self, spelling: bytes) -> int:
        word = spelling.decode()
        if len(word) > LONGEST_WORD:
            self[spelling] = self[b""]  # which is dropped with the words spelt as nothing
        elif word.lower() in MARKERS:
            self[spelling] = MARKERS.index(word.lower())
        else:
            self[spelling] = len(self.words)
            self.words.append(word)
        return self[spelling]

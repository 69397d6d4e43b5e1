"""From tokens as written to a corpus's words. Its dictionary settles what the letters alone cannot."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from speechgrid_coordinator.corpora.dictionary import read_dictionary
from speechgrid_coordinator.corpora.labels.track import spans_from
from speechgrid_shared.cuts import Span, between
from speechgrid_shared.errors import InputError
from speechgrid_shared.lexicons import Lexicon
from speechgrid_shared.text import ANNOTATION, DOTLESS, is_pause, normalise_word, without_variant


class Spelling:
    def __init__(self, written: Iterable[str], dictionary: Path | None, encoding: str | None):
        """`written` is every token of the corpus."""
        self._dictionary, self._encoding = dictionary, encoding
        written = set(written)
        self._dotless = {normalise_word(token) for token in written if "ı" in token}
        self._words = {token: self._word(token) for token in written}
        self._marks = set(filter(is_pause, written))
        self._changing = self._marks | {token for token, word in self._words.items() if word != token}
        self._quoting = {token for token, word in self._words.items() if "'" in (word[:1], word[-1:])}

    def of_transcript(self, tokens: Sequence[str]) -> tuple[str, ...]:
        if not self._marks.isdisjoint(tokens):
            tokens = [token for token in tokens if token not in self._marks or self._is_listed(token)]
        words = tuple(filter(None, map(self._words.__getitem__, tokens)))
        return words if self._quoting.isdisjoint(tokens) else self._unquoted(words)

    def of_spans(self, spans: Sequence[Span], phones: Sequence[Span]) -> Sequence[Span]:
        """Where there are phone timings, they tell the word `pau` from a pause better than a dictionary."""
        if self._changing.isdisjoint(map(itemgetter(0), spans)):
            return spans
        return spans_from(
            (word, start, end)
            for token, start, end in spans
            if (word := self._words[token])
            if token not in self._marks
            or (between(phones, start, end) if phones and token[0] != "%" else self._is_listed(token))
        )

    @cached_property
    def _lexicon(self) -> Lexicon:
        with suppress(InputError):  # reported by whatever needs its pronunciations; much does not
            if self._dictionary:
                return read_dictionary(self._dictionary, self._encoding)
        return {}

    def _is_listed(self, token: str) -> bool:
        return normalise_word(token) in self._lexicon

    def _word(self, token: str) -> str:
        if not token.isalnum():
            token = without_variant(token)
            if len(token.split()) > 1:
                token = ANNOTATION.sub(" ", token)
        if "I" in token:
            turkic = normalise_word(token.translate(DOTLESS))
            if turkic in self._dotless or turkic in self._lexicon:
                return turkic
        return normalise_word(token)

    def _unquoted(self, words: Sequence[str]) -> tuple[str, ...]:
        """An apostrophe that opens or closes a quotation is no part of a word, unless it is listed so."""
        plain, quoting = [], False
        for word in words:
            opens, closes = word[0] == "'", quoting and word[-1] == "'"
            if (opens or closes) and word not in self._lexicon:
                word, quoting = word.strip("'"), opens
            plain.append(word)
        return tuple(plain)

"""The lines of a pronunciation dictionary: a word, perhaps its probabilities, and its phones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from operator import attrgetter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from speechgrid_coordinator.corpora.files import unescaped
from speechgrid_coordinator.corpora.tables import Header, find_header, split_rows
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import POSITION, is_annotation, is_silence

COLUMNS = {
    "word": ("words", "headword", "spelling", "orthography", "grapheme", "graphemes", "entry", "token"),
    "pronunciation": (
        *("pronunciations", "pron", "phones", "phonemes", "phonetic", "transcription"),
        *("ipa", "arpabet", "sampa", "x_sampa"),
    ),
    "probability": ("prob", "weight"),
}
NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
OUTPUT_SYMBOL = re.compile(r"\[[^]]*\]\s*")  # HTK's, between the word and its phones
COMMENT = re.compile(r"\s#.*")
SPREADSHEET = re.compile(r'(?:"[^"]*"|[^\s,;]+)([,;])(?!\d+\s)')
PROSE = re.compile(r"[A-Za-z]{5,}")
SAMPLE = 1000  # lines, from which the form of a file is judged
PROBABILITIES = 4  # the pronunciation's own; then, in MFA and Kaldi, three figures on the pauses around it


# A line's number and its word, and the symbols in each cell that follows.
Line = tuple[int, str, list[list[str]]]


class Pronounced(NamedTuple):
    number: int
    word: str
    phones: list[str]
    probability: float


def parse_dictionary(text: str, path: Path, encoding: str | None) -> list[tuple[str, list[str]]]:
    """Each word as written, with its phones. Of a word's pronunciations, the likeliest comes first."""
    lines = text.split("\n")
    texts = list(map(_without_comment, lines))
    header = find_header(texts, COLUMNS, ("word", "pronunciation"))
    if header and header.separator == ";":  # where a line that starts with one has an empty first cell
        texts = [line if line.startswith(";") else text for line, text in zip(lines, texts, strict=True)]
    if header:
        texts[: header.line] = [""] * header.line
    if header and header.separator != " ":
        entries = list(_under_header(texts, header, path))
    else:
        entries = list(_entries(texts, path))
        entries = entries if header else _without_title(entries)
    _check(entries, path)
    entries.sort(key=attrgetter("probability"), reverse=True)
    return [(_headword(entry, path, encoding), entry.phones) for entry in entries]


def _without_comment(line: str) -> str:
    if not line[:1].isalnum() and (line.lstrip().startswith((";", "#")) or not line.strip().strip(",; \t")):
        return ""
    return COMMENT.sub("", line) if "#" in line else line


def _is_filler(word: str) -> bool:
    """Such as `<unk>` or `[laughter]`, whatever its phones."""
    return not word.isalnum() and is_annotation(word)


def _headword(entry: Pronounced, path: Path, encoding: str | None) -> str:
    if entry.word.isalnum():
        return entry.word
    word = entry.word.partition("~")[0] or entry.word  # TIMIT's `present~v`
    return unescaped(word, path, entry.number, encoding)


def _under_header(texts: list[str], header: Header, path: Path) -> Iterator[Pronounced]:
    for number, cells in split_rows(texts, header.separator, path):
        row = dict(zip(header.names, cells, strict=False))
        word, written = row.get("word", ""), row.get("pronunciation", "")
        if header.names[-1] == "pronunciation":  # which may go on, a phone to a cell
            written = " ".join(cells[len(header.names) - 1 :])
        if _is_filler(word) or (word.lower() == "word" and written.lower() == "pronunciation"):
            continue
        if not NUMBER.fullmatch(probability := row.get("probability") or "1"):
            raise InputError(f"'{probability[:40]}' is not a probability", path, number)
        yield Pronounced(number, word, _unwrapped(written.split()), _number(probability))


def _lines(texts: list[str], separator: str, path: Path) -> Iterator[Line]:
    for number, text in enumerate(map(str.strip, texts), 1):
        if separator in text:
            ((_, cells),) = split_rows([text], separator, path, number)
            word, *rest = [*filter(None, cells)] or [""]
            word, rest = _without_extras(word, rest)
        elif text:
            word, *rest = text.split(maxsplit=1)
        else:
            continue
        if not _is_filler(word):
            yield number, word, list(map(str.split, _without_output_symbol(rest) if "[" in text else rest))


def _separator(texts: list[str]) -> str:
    """A comma or semicolon if one follows the word on most lines, and otherwise the tab."""
    sample = list(filter(None, texts[:SAMPLE]))
    found = Counter(match[1] for text in sample if (match := SPREADSHEET.match(text)))
    return next((mark for mark, count in found.items() if 2 * count >= len(sample)), "\t")


def _without_extras(word: str, cells: list[str]) -> tuple[str, list[str]]:
    """In the first column, a probability or an output symbol may follow the word after a space."""
    head, _, last = word.rpartition(" ")
    if head and (_is_fraction(last) or last.startswith("[")):
        return head.strip(), [last, *cells]
    return word, cells


def _is_fraction(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and not text.isdigit()


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _entries(texts: list[str], path: Path) -> Iterator[Pronounced]:
    """The first cell after the numbers holds the phones, unless the file has a cell for each phone."""
    separator = _separator(texts)
    lines = list(_lines(texts, separator, path))
    in_columns = [cells for number, _, cells in lines if cells and separator in texts[number - 1].strip()]
    spaced = any(len(cell) > 1 for cells in in_columns for cell in cells)
    phone_a_cell = bool(in_columns) and not spaced and median(_letters(row[0][0]) for row in in_columns) < 3
    expected = _leading_numbers([cells for _, _, cells in lines])
    weighted = 2 * sum(_is_fraction(cells[0][0]) for cells in in_columns) > len(in_columns)
    for number, word, cells in lines:
        numbers = _take_numbers(cells, expected, spaced) if cells and cells[0][0][0].isdigit() else []
        phones = list(chain.from_iterable(cells)) if phone_a_cell else next(filter(None, cells), [])
        if weighted and any(_is_fraction(cell[0]) for cell in cells[1:] if cell):
            raise InputError(f"'{' '.join(phones)[:40]}' is not a probability", path, number)
        yield Pronounced(number, word, _unwrapped(phones), _number(numbers[0]) if numbers else 1.0)


def _without_output_symbol(cells: list[str]) -> list[str]:
    """Brackets that hold all there is after the word are around its phones."""
    if cells and (output := OUTPUT_SYMBOL.match(cells[0])):
        rest = cells[0][output.end() :]
        if rest or (len(cells) > 1 and " " not in cells[0]):
            return list(filter(None, (rest, *cells[1:])))
    return cells


def _leading_numbers(rows: list[list[list[str]]]) -> int:
    """Digits are phones in X-SAMPA, so whole numbers are probabilities only where the whole file shows it."""
    if not any(row[0][0][0].isdigit() for row in rows if row):
        return 0
    lines = [symbols for row in rows if len(symbols := list(chain.from_iterable(row))) > 1]
    if all(line[0] == "1" or _is_fraction(line[0]) for line in lines):
        return PROBABILITIES if all(map(_has_four_numbers, lines)) else 1
    pairs = chain.from_iterable(map(pairwise, lines))
    one_is_a_phone = any(symbol == "1" and not NUMBER.fullmatch(before) for before, symbol in pairs)
    return int(any(_is_fraction(line[0]) for line in lines) and not one_is_a_phone)


def _has_four_numbers(symbols: list[str]) -> bool:
    return len(symbols) > PROBABILITIES and all(map(NUMBER.fullmatch, symbols[:PROBABILITIES]))


def _take_numbers(cells: list[list[str]], expected: int, spaced: bool) -> list[str]:
    """Remove the numbers before the phones. The last symbol on a line is always a phone."""
    symbols = list(chain.from_iterable(cells))
    if _has_four_numbers(symbols) and any(map(_is_fraction, symbols[1:PROBABILITIES])):
        expected = PROBABILITIES
    elif symbols[0] != "1" and not _is_fraction(symbols[0]):
        expected = 0
    numbers: list[str] = []
    for at, symbol in enumerate(symbols[:-1]):
        if not NUMBER.fullmatch(symbol):
            break
        cell = next(filter(None, cells))
        own_column = spaced and at < len(cells) - 1 and cell is cells[at] and len(cell) == 1
        before_phones = symbol == "1" or at > 0 or len(cells[-1]) > 1
        if not (at < expected or _is_fraction(symbol) or (own_column and before_phones)):
            break
        numbers.append(cell.pop(0))
    return numbers


def _unwrapped(phones: list[str]) -> list[str]:
    """Without the slashes, brackets or quotation marks around them, and the commas between them.

    A comma between whole pronunciations stays, to be refused.
    """
    text = " ".join(phones)
    if len(text) > 2 and text[0] + text[-1] in ("//", '""', "[]"):
        text = text[1:-1]
    elif "," not in text and ";" not in text:
        return phones
    groups = [group.split() for group in re.split("[,;]", text) if group.strip()]
    several = len(groups) > 1 and any(len(group) > 1 for group in groups)
    return [*groups[0], ",", *groups[1]] if several else list(chain.from_iterable(groups))


@lru_cache(maxsize=1 << 12)
def _letters(symbol: str) -> int:
    """Marks of length, stress, tone and aspiration are not counted."""
    return sum(unicodedata.category(letter) in ("Ll", "Lu", "Lo") for letter in POSITION.sub("", symbol))


def _without_title(entries: list[Pronounced]) -> list[Pronounced]:
    """A title, or a header in another language, has long words and nothing that is a phone further down."""
    plain = (entry.phones for entry in entries[1:SAMPLE] if not any(map(PROSE.fullmatch, entry.phones)))
    below = set(chain.from_iterable(plain))
    if not below or median(map(_letters, below)) >= 3:
        return entries
    for at, entry in enumerate(entries):
        wordy = any(map(PROSE.fullmatch, entry.phones)) and below.isdisjoint(entry.phones)
        if entry.phones and not (wordy and not _names_its_unit(entry)):
            return entries[at:]
    return entries


def _names_its_unit(entry: Pronounced) -> bool:
    """As in `laughter laugh`, or `one one` for whole-word models."""
    return len(entry.phones) == 1 and entry.word.lower().startswith(entry.phones[0].lower())


def _check(entries: list[Pronounced], path: Path) -> None:
    in_sequences = set(chain.from_iterable(entry.phones for entry in entries if len(entry.phones) > 1))
    units_are_short = bool(in_sequences) and median(map(_letters, in_sequences)) < 3
    known = {entry.phones[0] for entry in entries if len(entry.phones) == 1}
    prose = set(filter(PROSE.fullmatch, in_sequences - known)) if units_are_short else set()
    fractions = set(filter(_is_fraction, in_sequences | known))
    for entry in entries:
        number, word, phones, _ = entry
        if "," in phones:
            raise InputError(f"'{word[:40]}' has several pronunciations; give each a line", path, number)
        if not fractions.isdisjoint(phones):
            raise InputError(f"'{word[:40]}' has a number among its phones", path, number)
        if not phones and not is_silence(word):
            raise InputError(f"'{word[:40]}' has no pronunciation", path, number)
        if not prose.isdisjoint(phones):
            long = min(prose.intersection(phones))
            raise InputError(f"'{long[:40]}' is too long to be a phone", path, number)
        if len(phones) == 1 and phones[0] not in in_sequences and not is_silence(phones[0]):
            several = _letters(phones[0]) >= (4 if in_sequences else 3) and _letters(word) >= 3
            if several and not _names_its_unit(entry):
                problem = f"the pronunciation of '{word[:40]}' has no spaces between its phones"
                raise InputError(problem, path, number)

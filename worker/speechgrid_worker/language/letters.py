"""The letters of a word, which stand for its phones when there is no dictionary."""

import unicodedata

HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)


def letters_of(word: str) -> tuple[str, ...]:
    """Letters, marks and digits in lower case. An accented letter is one, and a Korean syllable several.

    A word that has none of them keeps its symbols.
    """
    composed = unicodedata.normalize("NFC", word.lower())
    parts = "".join(unicodedata.normalize("NFD", c) if ord(c) in HANGUL_SYLLABLES else c for c in composed)
    return tuple(c for c in parts if unicodedata.category(c)[0] in "LMN") or tuple(parts)

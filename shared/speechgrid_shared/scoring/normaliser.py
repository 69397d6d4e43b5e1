"""The one normaliser that the reference and every hypothesis go through."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal, get_args

from msgspec import Struct

from speechgrid_shared.errors import InputError, none_of

NormaliserName = Literal["basic", "english", "none"]

# The scripts that are written without spaces between words.
UNSPACED_SCRIPTS = (
    "\u0e00-\u0fff"  # Thai, Lao, Tibetan
    "\u1000-\u109f\u1780-\u17ff"  # Myanmar, Khmer
    "\u3005-\u3007\u3040-\u312f\u31f0-\u31ff"  # kana, bopomofo
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")
SPACE_BY_UNSPACED = re.compile(f" (?=[{UNSPACED_SCRIPTS}])|(?<=[{UNSPACED_SCRIPTS}]) ")
ANNOTATION = re.compile(r"\[[^\[\]]*\]|<[^<>\s][^<>]*>")
APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")
PLAIN_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 "
# An apostrophe belongs to a word only inside it, and a point, comma or colon only between digits.
STRAY_MARK = re.compile(r"'(?:(?<![^\s'.,:]')|(?![^\s'.,:]))|[.,:](?:(?<!\d.)|(?!\d))")


class Normaliser(Struct, frozen=True):
    """Call it with a text. It gives the words to score, with one space between them."""

    name: NormaliserName = "basic"
    replacements: tuple[tuple[str, str], ...] = ()  # phrases, and what each is rewritten as first
    case_sensitive: bool = False

    def __post_init__(self) -> None:
        if self.name not in get_args(NormaliserName):
            raise InputError(none_of(self.name, get_args(NormaliserName), "normaliser"))
        if self.name == "english" and self.case_sensitive:
            raise InputError("the normaliser english cannot be case-sensitive; use basic or none")
        if not all(phrase.strip() for phrase, _ in self.replacements):
            raise InputError("a replacement needs a phrase to replace")

    def __call__(self, text: str) -> str:
        if self.replacements:
            text = _replacer(self)(text)
        if self.name == "basic":
            text = _basic(text, self.case_sensitive)
        elif self.name == "english":
            text = _split_unspaced(_english()(text.translate(APOSTROPHES)))
        elif not self.case_sensitive:
            text = text.encode().lower().decode()  # A to Z alone, as in sclite
        tidy = text.isprintable() and "  " not in text
        return text.strip() if tidy else " ".join(text.split())

    def __str__(self) -> str:
        count = len(self.replacements)
        replaced = [f"with {count} replacement{'s' if count > 1 else ''}"] if count else []
        cased = ["case-sensitive"] if self.case_sensitive else []
        return ", ".join([self.name, *cased, *replaced])

    def spelling(self, words: str) -> str:
        """The characters of normalised words: the spaces count, but not those in an unspaced script."""
        return words if words.isascii() else SPACE_BY_UNSPACED.sub("", words)


def _basic(text: str, case_sensitive: bool) -> str:
    if not text.encode().translate(None, PLAIN_CHARACTERS):
        return text if case_sensitive else text.lower()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(APOSTROPHES))
    if not case_sensitive:
        text = text.replace("İ", "i").lower()  # lower() would leave a second dot on the Turkish letter
    text = ANNOTATION.sub(" ", text).translate(_WITHOUT_PUNCTUATION)
    return _split_unspaced(STRAY_MARK.sub(" ", text))


class _WithoutPunctuation(dict[int, str | None]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str | None:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "PS" or category == "Cc" or character == "\N{ZERO WIDTH SPACE}":
            self[code] = " "
        elif category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
            self[code] = None
        else:
            self[code] = character
        return self[code]


_WITHOUT_PUNCTUATION = _WithoutPunctuation(str.maketrans({"`": "'"} | {mark: mark for mark in "'.,:"}))


def _split_unspaced(text: str) -> str:
    return text if text.isascii() else UNSPACED.sub(r" \g<0> ", text)


@cache
def _english() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


@lru_cache(maxsize=8)
def _replacer(normaliser: Normaliser) -> Callable[[str], str]:
    """Rewrites whole words in one pass, the longest phrase first."""
    import regex  # its \w, unlike that of `re`, takes in combining marks

    def tidied(text: str) -> str:
        text = (
            text if normaliser.name == "none" else unicodedata.normalize("NFC", text.translate(APOSTROPHES))
        )
        return " ".join(text.split())

    def key(phrase: str) -> str:
        return phrase if normaliser.case_sensitive else phrase.casefold()

    if normaliser.name == "none":
        edge = r"(?:(?<!\S)|(?!\S))"
    else:
        letter = rf"[^\W{UNSPACED_SCRIPTS}]"
        edge = rf"(?!(?<={letter})'?{letter}|(?<={letter}'){letter})"
    targets = {key(tidied(phrase)): target for phrase, target in normaliser.replacements}
    flags = 0 if normaliser.case_sensitive else regex.IGNORECASE | regex.FULLCASE
    pattern = regex.compile(rf"{edge}\L<phrases>{edge}", flags, phrases=list(targets))
    return lambda text: pattern.sub(lambda found: f" {targets.get(key(found[0]), found[0])} ", tidied(text))

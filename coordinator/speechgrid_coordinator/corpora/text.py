"""Words in the one spelling that transcripts, labels, dictionaries and experiment files are compared in."""

import re
import unicodedata
from functools import lru_cache

PLAIN_MARKS = str.maketrans("’‘ʼ`‐‑", "''''--", "\u00ad\u200b\ufeff")
# Annotations that stand among the words: [laughter], {breath}, ++um++, <unk>, </s>.
NOISE = re.compile(
    r"\[[^\][]*\]|\{[^{}]*\}|\+\+\w+\+\+|!sil\b"
    r"|</?(?:s|sil|eps|unk|p:?|usb|nib|(?:spoken_|voc)?noise|laugh(?:ter)?|breath|cough|music|other)>",
    re.IGNORECASE,
)
BETWEEN_WORDS = re.compile(r"[\s\-–—―/;!?…、。，]+|\.{2,}|(?<!\d)[,:]|[,:](?!\d)")
SILENCES = frozenset(
    ("sil", "sp", "spn", "nsn", "pau", "h#", "epi", "brth", "ssil", "silb", "sile", "sent-start", "sent-end")
)


@lru_cache(maxsize=1 << 18)
def normalise_word(word: str) -> str:
    """Lower case, composed, and without the punctuation around it. Empty if it was all punctuation."""
    if word.isascii() and word.isalnum():
        return word.lower()
    word = unicodedata.normalize("NFKC", word.translate(PLAIN_MARKS)).lower()
    marks = "".join(mark for mark in set(word) if unicodedata.category(mark)[0] in "PZC")
    return "_".join(word.strip(marks).split())


def split_words(transcript: str) -> tuple[str, ...]:
    pieces = BETWEEN_WORDS.split(NOISE.sub(" ", transcript).translate(PLAIN_MARKS))
    return tuple(filter(None, map(normalise_word, pieces)))


@lru_cache(maxsize=1 << 18)
def is_silence(label: str) -> bool:
    """Whether a timed label marks a pause or a noise, and so is no word or phone."""
    label = label.strip().lower()
    return label in SILENCES or label in ("", "_", "#", "...") or bool(NOISE.fullmatch(label))


def without_variant(word: str) -> str:
    """Sphinx and CMUdict mark a word's second pronunciation as in `the(2)`."""
    return re.sub(r"(?<=.)\(\d+\)$", "", word) if word.endswith(")") else word

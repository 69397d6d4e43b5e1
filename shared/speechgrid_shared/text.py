"""Words in the one spelling that transcripts, labels, dictionaries and experiment files are compared in."""

import re
import unicodedata
from functools import lru_cache

PLAIN_MARKS = str.maketrans("’‘ʼ`´′‐‑", "''''''--", "\u00ad\u200b\ufeff")
DOTLESS = str.maketrans("I", "ı")
# Never words: [laughter], {breath}, <unk>, (laughs), ++um++, and the fillers of HTK and Kaldi.
ANNOTATION = re.compile(
    r"\[[^\][]*\]|\{[^{}]*\}|<[^<>\s]+>|(?<![\w(])\([^()\s\d]+(?: [^()\s\d]+)?\)(?![\w)])"
    r"|(?<![\w+])\++\w+\++(?!\w)"
    r"|(?<!\w)(?:!(?:sil|enter|exit|null)|!?sent[-_](?:start|end))\b",
    re.IGNORECASE,
)
BETWEEN_WORDS = re.compile(r"[\s\-‐‑–—―/;!?…、。，]+|\.{2,}|(?<!\d)[,:]|[,:](?!\d)")
# Words only where a dictionary, or the phones under them, say so: `pau` is Portuguese for a stick.
PAUSES = frozenset(("sil", "sp", "spn", "nsn", "pau", "h#", "brth", "ssil", "silb", "sile"))
NO_PHONES = PAUSES | {"epi", "", "_", "#", "..."}
POSITION = re.compile(r"(?<=.)_[BIES]$")  # Kaldi marks a phone's place in its word
CLASSES = ("_silence_", "_unknown_")  # of keyword spotting, which are not the words `silence` and `unknown`


@lru_cache(maxsize=1 << 18)
def normalise_word(word: str) -> str:
    """Case-folded, composed, and without the punctuation around it. Empty if it was all punctuation.

    An apostrophe at one end stays, as in `l'` and `'em`. One at each end is a pair of quotation marks.
    The sign stays in `%hesitation`, which is not the word `hesitation`.
    """
    if word.isascii() and word.isalnum():
        return word.lower()
    word = fold_case(word)
    if word in CLASSES:
        return word
    marks = "".join(mark for mark in set(word) if unicodedata.category(mark)[0] in "PZC" or mark.isspace())
    before = word[: len(word) - len(word.lstrip(marks))]
    after = word[len(word.rstrip(marks)) :]
    bare = "_".join(word.strip(marks).split())
    if not bare or ("'" in before and "'" in after):
        return bare
    head = before[-1:] if before.endswith("'") or (before == "%" and bare[0].isalpha()) else ""
    tail = "'" if after.startswith("'") else ""
    return head + bare + tail


def fold_case(word: str) -> str:
    """Unicode's caseless form. A word with `ı` or `İ` is Turkic, so its `I` is the capital of `ı`."""
    word = unicodedata.normalize("NFKC", word.translate(PLAIN_MARKS)).translate(PLAIN_MARKS)
    if is_turkic(word):
        word = word.translate(DOTLESS)
    return unicodedata.normalize("NFKC", word.casefold().replace("i\u0307", "i"))


def is_turkic(word: str) -> bool:
    return "ı" in word or "İ" in word


def tokens(transcript: str) -> tuple[str, ...]:
    """What may be words, as written. `Spelling` decides, once the corpus's dictionary is known."""
    if transcript.replace(" ", "").isalnum():  # as most are: it needs no regular expression
        return tuple(filter(normalise_word, transcript.split()))
    return tuple(filter(normalise_word, BETWEEN_WORDS.split(ANNOTATION.sub(" ", transcript))))


def split_words(transcript: str) -> tuple[str, ...]:
    """The words of a text that belongs to no corpus, and so has no dictionary."""
    return tuple(normalise_word(token) for token in tokens(transcript) if not is_pause(token))


def is_pause(token: str) -> bool:
    """Whether it is written as toolkits write a pause, or as NIST writes `%HESITATION`. `Pau` is a name."""
    marked = token.lower() in PAUSES and (token.islower() or token.isupper())
    return marked or (token[:1] == "%" and token[1:2].isalpha())


@lru_cache(maxsize=1 << 18)
def is_annotation(label: str) -> bool:
    """Whether a label holds nothing but annotations and punctuation."""
    return not normalise_word(ANNOTATION.sub(" ", label))


@lru_cache(maxsize=1 << 18)
def is_silence(label: str) -> bool:
    """Whether a label among phones marks a pause or a noise."""
    label = POSITION.sub("", label.strip())
    return label.lower() in NO_PHONES or bool(ANNOTATION.fullmatch(label))


def without_variant(word: str) -> str:
    """Sphinx and CMUdict mark a word's second pronunciation as in `the(2)`."""
    return re.sub(r"(?<=.)\(\d+\)$", "", word) if word.endswith(")") else word

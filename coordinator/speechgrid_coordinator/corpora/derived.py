"""Pronunciations of words that no dictionary lists, made from those of their parts."""

import re

from speechgrid_shared.lexicons import Lexicon, Pronunciation

SMALL = (
    *(
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
    ),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
# Larger numbers are read in more ways than one: 1908 as a year, or as a count.
NUMBERS = {str(number): [name] for number, name in enumerate(SMALL)} | {
    f"{tens}{units}": [name, SMALL[units]] if units else [name]
    for tens, name in enumerate(TENS, 2)
    for units in range(10)
}
LONGEST_WORD = 100
SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
VOICELESS = ("P", "T", "K", "F", "TH")


def parts_of(word: str, english: bool) -> list[str]:
    """`wolf-dog` is wolf and dog; in English, `21` is twenty and one, and `owl's` is owl."""
    if not english:
        return re.split("[-_]", word)
    stem = word.strip("'").removesuffix("'s")
    return [name for part in re.split("[-_]", stem) for name in NUMBERS.get(part, [part])]


def derive(word: str, known: Lexicon, english: bool) -> tuple[Pronunciation, ...]:
    parts = [piece for part in parts_of(word, english) for piece in _clitics(part, known)]
    if not all(part in known for part in parts):
        return ()
    start = tuple(phone for part in parts[:-1] for phone in known[part][0])
    ways = [start + last for last in known[parts[-1]]]
    if english and word.strip("'").endswith("'s"):
        return tuple(way + _possessive_after(way[-1]) for way in ways)
    return tuple(ways)


def _clitics(word: str, known: Lexicon) -> list[str]:
    """`l'ami` is `l'` and `ami`, and `porta'l` is `porta` and `'l`. The longest known start is taken."""
    pieces: list[str] = []
    while word not in known:
        cuts = [
            at + side for at, letter in enumerate(word[:LONGEST_WORD]) if letter == "'" for side in (0, 1)
        ]
        cuts = [cut for cut in cuts if word[:cut] in known and word[cut:].strip("'")]
        if not cuts:
            return [*pieces, word if pieces else word.strip("'")]
        cut = max(cuts, key=lambda cut: (word[cut:] in known, cut))
        pieces.append(word[:cut])
        word = word[cut:]
    return [*pieces, word]


def _possessive_after(phone: str) -> Pronunciation:
    return ("IH", "Z") if phone in SIBILANTS else ("S",) if phone in VOICELESS else ("Z",)

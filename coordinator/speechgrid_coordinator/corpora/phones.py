"""Phone sets. English ones are folded onto CMUdict's 39 phones, so that corpora can be used together."""

from collections.abc import Collection, Iterable

from speechgrid_shared.cuts import Span
from speechgrid_shared.lexicons import Pronunciation
from speechgrid_shared.text import POSITION

VOWELS = frozenset(("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"))
ARPABET = VOWELS | {*"BDFGKLMNPRSTVWYZ", "CH", "DH", "HH", "JH", "NG", "SH", "TH", "ZH"}
# TIMIT's finer symbols. A syllabic consonant is two phones in CMUdict, and the glottal stop is none.
FOLDED: dict[str, Pronunciation] = {
    "AX": ("AH",),
    "AX-H": ("AH",),
    "AXR": ("ER",),
    "IX": ("IH",),
    "UX": ("UW",),
    "DX": ("T",),
    "HV": ("HH",),
    "NX": ("N",),
    "Q": (),
    "EL": ("AH", "L"),
    "EM": ("AH", "M"),
    "EN": ("AH", "N"),
    "ENG": ("IH", "NG"),
    **{f"{stop}CL": (stop,) for stop in "BDGKPT"},
}


def _bare(symbol: str) -> str:
    return POSITION.sub("", symbol.upper()).rstrip("012")


def is_arpabet(symbols: Collection[str]) -> bool:
    """Single letters are in every alphabet, so it takes ARPAbet's vowels, and hardly any stranger."""
    bare = set(map(_bare, symbols))
    strangers = bare - ARPABET - FOLDED.keys()
    return bool(bare & {*VOWELS, "AX", "AXR", "IX"}) and len(strangers) <= len(bare) // 10


def standard_phones(symbols: Collection[str], arpabet: bool | None = None) -> dict[str, Pronunciation]:
    """What each symbol of one phone set becomes. Outside ARPAbet, case and digits tell phones apart."""
    if is_arpabet(symbols) if arpabet is None else arpabet:
        return {symbol: FOLDED.get(_bare(symbol), (_bare(symbol),)) for symbol in symbols}
    return {symbol: (POSITION.sub("", symbol),) for symbol in symbols}


def relabel(spans: Iterable[Span], standard: dict[str, Pronunciation]) -> tuple[Span, ...]:
    return tuple(Span(standard[label][-1], start, end) for label, start, end in spans if standard[label])

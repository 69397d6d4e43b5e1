"""The sample rate that suits a corpus."""

from collections.abc import Iterable

HIGHEST_RATE = 16000  # by default; speech has little above 8 kHz
NEARLY = 0.9  # a file with this share of the rate lacks too little of the band to matter


def suitable_rate(rates: Iterable[int]) -> int:
    """The lowest of the files' rates, at which all have the same band, once a few odd files are set aside."""
    ordered = sorted(rates)
    odd = max(len(ordered) // 10, min(len(ordered) // 5, 2))
    return min([*ordered[odd:][:1], HIGHEST_RATE])


def lacks_band(own: int, rate: int) -> bool:
    """Upsampling such a file would hide that it has none of the upper frequencies."""
    return own < NEARLY * rate

"""The units that count as independent: one speaker's words are alike, and so are one recording's."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

UNITS = ("speakers", "recordings", "words")
FEWEST_FOR_INTERVAL = 5
# A paired test of n units cannot give less than 2^(1-n), which must leave room for a correction.
FEWEST_FOR_TEST = 12


def names_of(words: pd.DataFrame, unit: str) -> np.ndarray:
    """The unit to which each word belongs."""
    if unit == "words":
        return (words["recording"] + "@" + words["start"].astype(str)).to_numpy()
    return words["speaker" if unit == "speakers" else "recording"].to_numpy()


def unit_names(words: pd.DataFrame, enough: int) -> dict[str, np.ndarray]:
    """Each word's unit of each kind. Kinds finer than the first with `enough` units are left blank."""
    names = dict.fromkeys(UNITS, np.full(len(words), "", dtype=object))
    for unit in UNITS:
        names[unit] = names_of(words, unit)
        if len(set(names[unit])) >= enough:
            break
    return names


def coarsest_unit(names: Mapping[str, np.ndarray], fewest: int) -> str:
    return next((unit for unit in UNITS if len(set(names[unit])) >= fewest), UNITS[-1])


def over(units: Iterable[object], fewest: int) -> str:
    """A phrase for captions, such as 'over speakers'."""
    found = set(units)
    used = [unit for unit in UNITS if unit in found]
    if used in ([], ["speakers"]):
        return "over speakers"
    if "speakers" in used:
        return f"over speakers, or {' or '.join(used[1:])} where fewer than {fewest} speakers were tested"
    return f"over {' or '.join(used)}, as fewer than {fewest} speakers were tested"

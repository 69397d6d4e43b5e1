"""The units that count as independent: one speaker's words are alike, and so are one recording's."""

from collections.abc import Iterable

import pandas as pd

UNITS = ("speakers", "recordings", "words")  # also the columns that name each one
FEWEST_FOR_INTERVAL = 5
# A paired test of n units cannot give less than 2^(1-n), which must leave room for a correction.
FEWEST_FOR_TEST = 12


def unit_names(words: pd.DataFrame, enough: int | None = None) -> pd.DataFrame:
    """Each word's unit of each kind. Kinds finer than the first with `enough` units are left blank."""
    names = pd.DataFrame({"speakers": words["speaker"], "recordings": "", "words": ""})
    if enough is None or names["speakers"].nunique() < enough:
        names["recordings"] = words["recording"]
        if enough is None or names["recordings"].nunique() < enough:
            names["words"] = words["recording"] + "@" + words["start"].astype(str)
    return names


def coarsest_unit(names: pd.DataFrame, fewest: int) -> str:
    return next((unit for unit in UNITS if names[unit].nunique() >= fewest), UNITS[-1])


def over(units: Iterable[object], fewest: int) -> str:
    """A phrase for captions, such as 'over speakers'."""
    found = set(units)
    used = [unit for unit in UNITS if unit in found]
    if used in ([], ["speakers"]):
        return "over speakers"
    if "speakers" in used:
        return f"over speakers, or {' or '.join(used[1:])} where fewer than {fewest} speakers were tested"
    return f"over {' or '.join(used)}, as fewer than {fewest} speakers were tested"

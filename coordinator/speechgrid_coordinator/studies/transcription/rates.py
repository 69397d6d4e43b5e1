"""The tidy tables of a transcription study: error rates, with intervals and paired tests over speakers."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.ratios import ratio
from speechgrid_coordinator.statistics.sampling import Sample
from speechgrid_coordinator.studies.transcription.totals import CHARACTER_ERRORS, COUNTS, WORD_ERRORS, Totals

COLUMNS = ["system", "words", *WORD_ERRORS, "wer", "wer_low", "wer_high", "cer", "cer_low", "cer_high"]
# These have a file of their own, because they vary between runs and table.csv does not.
COSTS = ["real_time_factor", "memory_mb", "size_mb"]
COMPARISON = ["first", "second", "difference", *ends("difference"), "p", "p_holm", "significant"]


class System(NamedTuple):
    rates: Evaluation  # wer, cer and perhaps wer_unadapted
    totals: Totals | None
    figures: Mapping[str, float] = {}  # such as its real-time factor
    missing: bool = False  # the store lacks a part of its errors, with or without adaptation


def rates_of(sample: Sample, units: np.ndarray, sums: Mapping[str, np.ndarray]) -> Evaluation:
    """`sums` has the sums of `addends`, with a row for each draw and a column for each unit."""
    estimates = {
        name: ratio(np.sum([sums[kind] for kind in errors], axis=0), sums[length], "rate", units)
        for name, errors, length in (("wer", WORD_ERRORS, "words"), ("cer", CHARACTER_ERRORS, "characters"))
    }
    counts = {name: (each.sum() / len(each)).item() for name, each in sums.items()}
    return Evaluation(sample, estimates, counts)


def addends(utterances: pd.DataFrame) -> dict[str, np.ndarray]:
    """What each utterance adds to each sum."""
    return {"utterances": np.ones(len(utterances))} | {
        name: utterances[name].to_numpy(float) for name in COUNTS
    }


def rates_in_memory(utterances: pd.DataFrame) -> Evaluation:
    sample = Sample.of(utterances["speaker"].nunique(), len(utterances))
    unit, units = pd.factorize(utterances["speaker" if sample.unit == "speakers" else "recording"], sort=True)
    sums = {name: np.bincount(unit, each)[None] for name, each in addends(utterances).items()}
    return rates_of(sample, np.arange(len(units)), sums)


def tidy_tables(systems: Mapping[str, System]) -> dict[str, pd.DataFrame]:
    table = pd.DataFrame([{"system": name, **_row(system)} for name, system in systems.items()])
    table = table.reindex(columns=list(dict.fromkeys([*COLUMNS, *table.columns])))
    whole = [name for name in ("utterances", *COUNTS) if name in table and (table[name] % 1 == 0).all()]
    tidy = {"table": table.astype(dict.fromkeys(whole, int)), "comparisons": _comparisons(systems)}
    costs = pd.DataFrame([{"system": name, **system.figures} for name, system in systems.items()])
    if known := [name for name in COSTS if name in costs]:
        tidy["costs"] = costs[["system", *known]].dropna(subset=known, how="all")
    if scored := {name: system.totals for name, system in systems.items() if system.totals}:
        tidy["speakers"] = _stacked({name: _speakers(totals) for name, totals in scored.items()})
        tidy["utterances"] = _stacked({name: _utterances(totals) for name, totals in scored.items()})
        tidy["confusions"] = _stacked({name: _confusions(totals) for name, totals in scored.items()})
    return tidy


def _row(system: System) -> dict[str, Any]:
    figures = {name: value for name, value in system.figures.items() if name not in COSTS}
    return system.rates.row | figures | {"missing": system.missing}


def _comparisons(systems: Mapping[str, System]) -> pd.DataFrame:
    tests = [
        {"first": first, "second": second, "measure": "wer"}
        | difference(systems[first].rates, systems[second].rates, "wer")
        for first, second in combinations(systems, 2)
    ]
    return corrected(tests, ["first", "second", "measure"], family=["measure"])[COMPARISON]


def _with_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """An empty reference has errors, but no rate."""
    words, characters = (counts[length].where(counts[length] > 0) for length in ("words", "characters"))
    return counts.assign(
        wer=sum(counts[kind] for kind in WORD_ERRORS) / words,
        cer=sum(counts[kind] for kind in CHARACTER_ERRORS) / characters,
    )


def _speakers(totals: Totals) -> pd.DataFrame:
    grouped = totals.utterances.groupby("speaker")
    counts = pd.concat([grouped.size().rename("utterances"), grouped[COUNTS].sum()], axis=1)
    return _with_rates(counts.drop(columns="number_errors")).reset_index()


def _utterances(totals: Totals) -> pd.DataFrame:
    return _with_rates(totals.utterances.drop(columns="number_errors"))


def _confusions(totals: Totals) -> pd.DataFrame:
    order = [("count", "descending"), ("said", "ascending"), ("heard", "ascending")]
    commonest = totals.confusions.sort_by(order).to_pandas(use_threads=False)
    return commonest.rename(columns={"said": "reference", "heard": "hypothesis"})


def _stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["system"]).reset_index("system").reset_index(drop=True)

"""Accuracy by recogniser, fold, speaker and word; confusions; and paired tests between recognisers."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics import rankings
from speechgrid_coordinator.statistics.inference import wilson
from speechgrid_coordinator.statistics.scores import Whole, by_labels, complete, reduce_each, wholes_of
from speechgrid_coordinator.statistics.tally import Sums, Tally, corrected, paired, unit_sums
from speechgrid_coordinator.studies.recognition import tables
from speechgrid_coordinator.studies.recognition.figures import confusion_matrix
from speechgrid_shared.store import Store

SHARES = {"top1": "accuracy", "top5": "top5"}
SCORES = ["tested", *SHARES.values(), *ends(*SHARES.values())]


class Fold(NamedTuple):
    """What is kept of one recogniser's words in one fold."""

    sums: Sums
    guesses: pd.DataFrame  # a row for each word and guess
    worst: pd.DataFrame


def summarise(outcome: Outcome, store: Store) -> Findings:
    wholes = wholes_of(outcome, store)
    present = [whole for whole in wholes if not whole.missing]
    folds = dict(zip(present, reduce_each(present, partial(_fold, store=store)), strict=True))
    chosen = [whole for whole in wholes if whole.labels["chosen"]]
    systems = {name: group for (name,), group in by_labels(chosen, "recogniser").items()}
    tallies = {name: _tally(group, folds) for name, group in systems.items()}
    finished = {name: tally for name, tally in tallies.items() if tally}
    guesses = {
        name: pd.concat(folds[whole].guesses for whole in systems[name]).groupby(["word", "guess"]).sum()
        for name in finished
    }

    rows = []
    for name, group in systems.items():
        rows += [whole.labels | _scores(_tally([whole], folds)) for whole in group]
        settings = " | ".join(dict.fromkeys(whole.labels["settings"] for whole in group))
        rows.append({"recogniser": name, "fold": "all", "settings": settings, **_scores(tallies[name])})
    tidy = {
        "table": pd.DataFrame(rows, columns=["recogniser", "fold", *SCORES, "unit", "settings", "missing"]),
        "speakers": _breakdown(
            "speaker",
            {
                name: pd.DataFrame({"speaker": t.names["speakers"], **t.totals})
                for name, t in finished.items()
            },
            systems,
        ),
        "words": _breakdown("word", guesses, systems),
        "confusion": pd.DataFrame(
            [(name, *pair, n) for name, counts in guesses.items() for pair, n in counts["tested"].items()],
            columns=["recogniser", "word", "guess", "count"],
        ),
    }
    if len(systems) > 1:
        tidy["comparisons"] = _comparisons(tallies)
    if len(chosen) < len(wholes):
        tidy["sweep"] = _sweep(wholes, folds)

    best = max(finished, key=lambda name: finished[name].value("top1"), default=None)
    return Findings(
        tidy,
        exhibits=[
            *tables.overall(tidy),
            *(confusion_matrix(name, counts["tested"]) for name, counts in guesses.items()),
            *tables.details(tidy),
        ],
        mistakes=rankings.mistakes(pd.concat(folds[whole].worst for whole in systems[best])) if best else [],
        mistakes_caption=f"The words that {best} ranked lowest.",
        per_word={"rankings": partial(rankings.labelled_tables, chosen, store)},
        systems=systems,
        measures=rankings.MEASURES,
    )


def _fold(whole: Whole, store: Store) -> Fold:
    words = whole.words(store)
    hits = rankings.hits(words)
    guesses = words[["word", "guess"]].assign(**hits, tested=1).groupby(["word", "guess"]).sum()
    return Fold(unit_sums(words, hits), guesses, rankings.worst(words))


def _tally(wholes: Sequence[Whole], folds: Mapping[Whole, Fold]) -> Tally | None:
    return Tally(folds[whole].sums for whole in wholes) if complete(wholes) else None


def _scores(tally: Tally | None) -> dict[str, Any]:
    if tally is None:
        return {"missing": True}
    shares = tally.share("top1", "accuracy") | tally.share("top5", "top5")
    return {"tested": tally.tested, **shares, "unit": tally.interval_unit, "missing": False}


def _breakdown(by: str, sums: Mapping[str, pd.DataFrame], recognisers: Mapping[str, object]) -> pd.DataFrame:
    """A recogniser with a missing fold has a single row that says so."""
    rows: list[dict[str, Any]] = []
    for name in recognisers:
        if name not in sums:
            rows.append({"recogniser": name, "missing": True})
            continue
        totals = sums[name].groupby(by)[["tested", *SHARES]].sum()
        for key, total in totals.to_dict("index").items():
            row = {"recogniser": name, by: key, "tested": total["tested"], "missing": False}
            for measure, column in SHARES.items():
                row[column] = total[measure] / total["tested"]
                row.update(zip(ends(column), wilson(row[column], total["tested"]), strict=True))
            rows.append(row)
    return pd.DataFrame(rows, columns=["recogniser", by, *SCORES, "missing"])


def _comparisons(tallies: Mapping[str, Tally | None]) -> pd.DataFrame:
    tests = [
        {
            "first": first,
            "second": second,
            "measure": name,
            **paired(tallies[first], tallies[second], measure),
        }
        for measure, name in SHARES.items()
        for first, second in combinations(tallies, 2)
    ]
    return corrected(tests, ["first", "second", "measure"], family=["measure"])


def _sweep(wholes: Sequence[Whole], folds: Mapping[Whole, Fold]) -> pd.DataFrame:
    rows = [
        group[0].labels | _scores(_tally(group, folds)) | {"chosen": sum(w.labels["chosen"] for w in group)}
        for group in by_labels(wholes, "recogniser", "settings").values()
    ]
    return pd.DataFrame(rows, columns=["recogniser", "settings", "chosen", *SCORES, "unit", "missing"])

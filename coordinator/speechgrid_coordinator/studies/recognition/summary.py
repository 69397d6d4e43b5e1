"""Accuracy by recogniser, fold, speaker and word; confusions; and paired tests between recognisers."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any

import dask.dataframe as dd
import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.ratios import wilson
from speechgrid_coordinator.statistics.scores import (
    ScoreTable,
    by_labels,
    compute,
    frame,
    tables_of,
    word_pieces,
)
from speechgrid_coordinator.statistics.tally import Key, tallies
from speechgrid_coordinator.studies import rankings
from speechgrid_coordinator.studies.recognition import tables
from speechgrid_coordinator.studies.recognition.figures import confusion_matrix
from speechgrid_shared.store import Store

SHARES = {"accuracy": "top1", "accuracy_unadapted": "top1_unadapted", "top5": "top5"}  # and their sums
SCORES = ["tested", *SHARES, *ends(*SHARES)]


def _evaluate(words: dd.DataFrame) -> dict[Key, Evaluation]:
    return {
        key: Evaluation(
            tally.sample, rankings.accuracies(tally, "accuracy"), {"tested": tally.total("tested")}
        )
        for key, tally in tallies(words, rankings.hits, "tested").items()
    }


METRIC = Metric(
    [Measure("accuracy", "Accuracy"), Measure("top5", "Top-5 accuracy")], rankings.RANKS, _evaluate
)


def summarise(outcome: Outcome, store: Store) -> Findings:
    every_table = tables_of(outcome, store)
    chosen = [table for table in every_table if table.labels["chosen"]]
    systems = by_labels(chosen, "recogniser")
    folds = by_labels(chosen, "recogniser", "fold")
    swept = by_labels(every_table, "recogniser", "settings") if len(chosen) < len(every_table) else {}

    evaluations = METRIC.of_each([*systems.values(), *folds.values(), *swept.values()], store)
    contenders = [
        Contender(name, _labels(its, "all"), its, next(evaluations)) for (name,), its in systems.items()
    ]
    fold_rows = [_labels(its, fold) | next(evaluations).row for (_, fold), its in folds.items()]
    sweep_rows = [
        its[0].labels | next(evaluations).row | {"chosen": sum(bool(table.labels["chosen"]) for table in its)}
        for its in swept.values()
    ]

    rows = []
    for contender in contenders:
        rows += [row for row in fold_rows if row["recogniser"] == contender.name]
        rows.append(contender.labels | contender.evaluation.row)
    tidy = {
        "table": pd.DataFrame(rows, columns=["recogniser", "fold", *SCORES, "unit", "settings", "missing"])
    }
    tidy |= _breakdowns(contenders, store)
    if len(contenders) > 1:
        tidy["comparisons"] = _comparisons(contenders)
    if swept:
        tidy["sweep"] = pd.DataFrame(
            sweep_rows, columns=["recogniser", "settings", "chosen", *SCORES, "unit", "missing"]
        )

    finished = [contender for contender in contenders if contender.evaluation.sample]
    finished.sort(key=lambda contender: -contender.evaluation.estimates["accuracy"].value)
    vocabulary = outcome.counts.get("vocabulary")
    confusions = tidy["confusion"].groupby("recogniser", sort=False)
    return Findings(
        tidy,
        exhibits=[
            *tables.overall(tidy, finished, vocabulary),
            *(confusion_matrix(str(name), counts) for name, counts in confusions),
            *tables.details(tidy),
        ],
        headline=tables.headline(tidy, finished, vocabulary),
        mistakes=rankings.mistakes(finished[0].tables, store) if finished else [],
        mistakes_caption=f"The words that {finished[0].name} ranked lowest." if finished else "",
        per_word={"rankings": partial(word_pieces, chosen, store)},
        metric=METRIC,
        contenders=contenders,
    )


def _labels(its: Sequence[ScoreTable], fold: str) -> dict[str, Any]:
    settings = " | ".join(dict.fromkeys(str(table.labels["settings"]) for table in its))
    return {"recogniser": its[0].labels["recogniser"], "fold": fold, "settings": settings}


def _breakdowns(contenders: Sequence[Contender], store: Store) -> dict[str, pd.DataFrame]:
    columns = rankings.RANKS | {"word": "string", "guess": "string"}
    words = frame([contender.tables for contender in contenders], store, columns).map_partitions(_with_hits)
    counts = ["tested", "tested_unadapted", *SHARES.values()]
    by_speaker, by_guess = compute(
        *(
            words.groupby(["system", *keys])[counts].sum(split_out=1)
            for keys in (["speaker"], ["word", "guess"])
        )
    )
    draws = pd.Series([len({table.repetition for table in contender.tables}) for contender in contenders])
    by_speaker, by_guess = (
        sums.sort_index().div(draws, axis=0, level="system") for sums in (by_speaker, by_guess)
    )
    confusion = [(contenders[at].name, *pair, n) for (at, *pair), n in by_guess["tested"].items()]
    return {
        "speakers": _breakdown("speaker", by_speaker, contenders),
        "words": _breakdown("word", by_guess.groupby(["system", "word"]).sum(), contenders),
        "confusion": pd.DataFrame(confusion, columns=["recogniser", "word", "guess", "count"]),
    }


def _with_hits(words: pd.DataFrame) -> pd.DataFrame:
    return words.assign(**rankings.hits(words))


def _breakdown(by: str, sums: pd.DataFrame, contenders: Sequence[Contender]) -> pd.DataFrame:
    """A recogniser with a missing fold has a single row that says so."""
    rows: list[dict[str, Any]] = []
    for total in sums.reset_index().to_dict("records"):
        row = {"recogniser": contenders[total["system"]].name, by: total[by], "tested": total["tested"]}
        for share, hits in SHARES.items():
            if total["tested_unadapted"] or not share.endswith(rankings.UNADAPTED):
                row[share] = total[hits] / total["tested"]
                row.update(zip(ends(share), wilson(total[hits], total["tested"]), strict=True))
        rows.append(row | {"missing": False})
    rows += [{"recogniser": each.name, "missing": True} for each in contenders if not each.evaluation.sample]
    return pd.DataFrame(rows, columns=["recogniser", by, *SCORES, "missing"])


def _comparisons(contenders: Sequence[Contender]) -> pd.DataFrame:
    measures = ["accuracy", "top5"]
    if any("accuracy_unadapted" in contender.evaluation.estimates for contender in contenders):
        measures.append("accuracy_unadapted")
    tests = [
        {"first": first.name, "second": second.name, "measure": measure}
        | difference(_or_adapted(first.evaluation), _or_adapted(second.evaluation), measure)
        for measure in measures
        for first, second in combinations(contenders, 2)
    ]
    return corrected(tests, ["first", "second", "measure"], family=["measure"])


def _or_adapted(evaluation: Evaluation) -> Evaluation:
    """The accuracy of a recogniser that does not adapt is its unadapted accuracy too."""
    estimates = evaluation.estimates
    return Evaluation(
        evaluation.sample, {name + rankings.UNADAPTED: estimates[name] for name in estimates} | {**estimates}
    )

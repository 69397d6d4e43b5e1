"""Gałka et al.'s Table 1 and Figures 2 to 4, with intervals and paired tests."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import nan
from statistics import fmean
from typing import Any

import dask.dataframe as dd
import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import (
    PLACE,
    ScoreTable,
    compute,
    first_repetition,
    frame,
    grouped,
    reduced,
    tables_of,
    word_pieces,
)
from speechgrid_coordinator.statistics.tally import Key, Tally, tallies
from speechgrid_coordinator.studies import rankings
from speechgrid_coordinator.studies.training_data import figures, pruning, tables
from speechgrid_coordinator.studies.training_data.setups import NONE, Contrast, Setup, contrasts
from speechgrid_shared.store import Store

PLACES = ["top1", "top5"]
SCORES = [*PLACES, "mean_rank", "patterns", "distances"]
UNADAPTED = ["top1_unadapted", "top5_unadapted", "mean_rank_unadapted"]
MOST_PLOTTED = 2000  # words in one panel
PLOTTED = dict.fromkeys(
    ("start", "end", "rank", "phone_rank", "word_probability", "guess_probability"), "double"
)


def _values(words: pd.DataFrame) -> dict[str, Any]:
    return rankings.hits(words) | {"patterns": words["patterns"], "distances": words["comparisons"]}


def _evaluation(tally: Tally) -> Evaluation:
    means = ["patterns", "distances", *(f"mean_rank{version}" for version in rankings.versions(tally))]
    others = {name: tally.total(name) / tally.total("tested") for name in means} | {
        "tested": tally.total("tested")
    }
    return Evaluation(tally.sample, rankings.accuracies(tally, "top1"), others)


def _evaluate(words: dd.DataFrame) -> dict[Key, Evaluation]:
    return {key: _evaluation(tally) for key, tally in tallies(words, _values, "tested").items()}


METRIC = Metric(
    [Measure("top1", "Top-1 accuracy"), Measure("top5", "Top-5 accuracy")],
    rankings.RANKS | {"patterns": "double", "comparisons": "double"},
    _evaluate,
)


def summarise(outcome: Outcome, store: Store) -> Findings:
    every_table = tables_of(outcome, store)
    by_length = sorted(every_table, key=lambda table: table.labels["minutes"])
    sets = list(dict.fromkeys(str(table.labels["adaptation"]) for table in by_length))
    runs = grouped(every_table, lambda table: Setup.of(table.labels))
    # The paper's order of rows; within a row, its own decoders first.
    setups = sorted(
        runs, key=lambda s: (s.speakers, sets.index(s.adaptation), not s.support, s.recogniser == "phone-hmm")
    )
    contenders = {
        setup: Contender(setup.name, _labels(setup, runs[setup]), runs[setup], evaluation)
        for setup, evaluation in zip(
            setups, METRIC.of_each([runs[setup] for setup in setups], store), strict=True
        )
    }
    rows: dict[Setup, dict[str, Any]] = {
        setup: contender.labels | contender.evaluation.row for setup, contender in contenders.items()
    }
    for setup, row in rows.items():
        whole = rows.get(setup.unpruned, {}).get("patterns")
        row["removed"] = 1 - row.get("patterns", nan) / whole if whole else nan

    share = outcome.details["shares"][0]
    main = {setup: row for setup, row in rows.items() if setup.share in (0, share)}
    columns = [*Setup._fields, "minutes", *SCORES, "removed", *UNADAPTED, *ends(*PLACES, *UNADAPTED[:2])]
    columns += ["tested", "draws", "targets", "unit", "missing"]
    pairs = list(contrasts(setups, [name for name in sets if name != NONE]))
    tests = _tests(pairs, contenders)
    tidy = {
        "table": pd.DataFrame(list(main.values()), columns=columns),
        "shares": pd.DataFrame(list(rows.values()), columns=columns),
        "draws": _draws([table for setup in setups for table in runs[setup]], store),
        "comparisons": tests,
    }
    overlaps = pruning.overlaps(outcome)
    if len(overlaps):
        tidy["overlap"] = overlaps
    verdicts = {
        (pair.first, pair.second, test["measure"]): test
        for pair, test in zip(pairs * len(PLACES), tests.to_dict("records"), strict=True)
    }

    def plotted(shown: Sequence[Setup]) -> pd.DataFrame:
        return reduced(frame([first_repetition(runs[setup]) for setup in shown], store, PLOTTED), _thinned)

    targets = list(dict.fromkeys(str(table.labels["target"]) for table in every_table))
    intervals = caption_of(contender.evaluation.sample for contender in contenders.values())
    context = tables.Context(rows, targets, outcome.details["vocabulary"], intervals)
    finished = [setup for setup in setups if setup.pruning == NONE and not rows[setup]["missing"]]
    best = max(finished, key=lambda setup: rows[setup]["top1"], default=None)
    return Findings(
        tidy,
        exhibits=[
            *tables.all_tables(main, verdicts, share, context),
            *figures.curves(rows, context),
            *pruning.exhibits(overlaps, verdicts, context),
            *figures.of_the_paper(setups, plotted, context),
        ],
        headline=tables.headline(best, verdicts, context) if best else [],
        mistakes=rankings.mistakes(runs[best], store) if best else [],
        mistakes_caption=f"The words that the best unpruned system ranked lowest: {best and best.name}.",
        per_word={"rankings": partial(word_pieces, every_table, store)},
        metric=METRIC,
        contenders=[contenders[setup] for setup in main],
    )


def _labels(setup: Setup, its: Sequence[ScoreTable]) -> dict[str, Any]:
    return setup._asdict() | {
        "minutes": fmean(float(table.labels["minutes"]) for table in its),
        "draws": len({table.repetition for table in its}),
        "targets": len({table.labels["target"] for table in its}),
    }


def _draws(every_table: Sequence[ScoreTable], store: Store) -> pd.DataFrame:
    """A row for each draw and target."""
    words = frame([[table] for table in every_table], store, METRIC.columns)
    [sums] = compute(words.map_partitions(_addends).groupby("system").sum(split_out=1))
    means = (
        sums[SCORES].div(sums["tested"], axis=0).join(sums[UNADAPTED].div(sums["tested_unadapted"], axis=0))
    )
    labels = pd.DataFrame(
        [table.labels for table in every_table], columns=[*Setup._fields, "minutes", "draw", "target"]
    )
    return labels.join(means).assign(tested=sums["tested"], missing=[table.missing for table in every_table])


def _addends(words: pd.DataFrame) -> pd.DataFrame:
    return words[["system"]].assign(**_values(words))


def _thinned(words: pd.DataFrame) -> pd.DataFrame:
    """A sample of each system's words that does not depend on their shards, in the corpus's order."""
    lottery = words.assign(ticket=pd.util.hash_pandas_object(words[PLACE], index=False))
    drawn = lottery.sort_values("ticket").groupby("system").head(MOST_PLOTTED)
    return drawn.sort_values(["system", *PLACE])


def _tests(pairs: Sequence[Contrast], contenders: Mapping[Setup, Contender]) -> pd.DataFrame:
    labels = ["family", "question", "method", "share", "first", "second", "measure"]
    tests = []
    for measure in PLACES:
        for family, question, first, second in pairs:
            method = "" if family == "method" else first.method
            named = (family, question, method, first.share, first.name, second.name, measure)
            test = difference(contenders[first].evaluation, contenders[second].evaluation, measure)
            tests.append(dict(zip(labels, named, strict=True)) | test)
    return corrected(tests, labels, family=["family", "method", "share", "measure"])

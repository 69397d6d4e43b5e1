"""Knittel's Table 1 and Figure 1, with intervals and error rates."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.entries import Row, count, ends, number, percent
from speechgrid_coordinator.exhibits.findings import Findings, Measure, Mistake, Table
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.detection import auc_by_word
from speechgrid_coordinator.statistics.scores import Whole, by_labels, complete, reduce_each, wholes_of
from speechgrid_coordinator.statistics.units import FEWEST_FOR_INTERVAL, over
from speechgrid_coordinator.studies.gibberish.bootstrap import MEASURES, ROLES, with_intervals
from speechgrid_coordinator.studies.gibberish.figures import figure_1
from speechgrid_shared.store import Store

SETS = {"train": "Train", "dev": "Dev", "test": "Test", "gibberish": "Gibberish"}
MISTAKES_A_TASK = 3


def summarise(outcome: Outcome, store: Store) -> Findings:
    pick_on, tasks = outcome.details["pick_on"], outcome.details["tasks"]
    roles = [role for role in SETS if role in (*ROLES, pick_on)]
    models = by_labels(wholes_of(outcome, store), "task", "mixtures")
    sweep = pd.DataFrame(
        reduce_each(list(models.values()), partial(_sweep_row, store=store)),
        columns=["task", "states", "mixtures", *roles, "missing"],
    )
    states = dict(zip(sweep["task"], sweep["states"], strict=True))
    picked = {task: models.get((task, _best(sweep[sweep["task"] == task], pick_on)), []) for task in states}
    results = reduce_each(list(picked.values()), partial(_result, store=store))
    rows = [
        {"task": task, "states": states[task], **row}
        | {"words": " ".join(tasks[task]["words"]), "gibberish_words": " ".join(tasks[task]["gibberish"])}
        for task, (row, _) in zip(picked, results, strict=True)
    ]
    columns = ["task", "states", "mixtures", *MEASURES, *ends(*MEASURES), "unit"]
    columns += [*(f"{role}_count" for role in ROLES), "words", "gibberish_words", "missing"]
    table = pd.DataFrame(rows, columns=columns)
    intervals = f"95% bootstrap intervals are {over(table['unit'], FEWEST_FOR_INTERVAL)}."
    return Findings(
        tidy={"table": table, "sweep": sweep},
        exhibits=[
            _table_1(rows, pick_on, intervals),
            _detection(rows, intervals),
            figure_1(sweep, table, pick_on),
            _sweep(sweep, roles),
        ],
        mistakes=[mistake for _, mistakes in results for mistake in mistakes],
        mistakes_caption="Each task's test words that its model finds least likely.",
        systems=picked,
        measures=[
            Measure("test", "Test", partial(_score, "test"), share=False),
            Measure("gibberish", "Gibberish", partial(_score, "gibberish"), share=False),
            Measure("auc", "AUC", _auc, share=True),
        ],
    )


def _sweep_row(seeds: Sequence[Whole], store: Store) -> dict[str, Any]:
    if not complete(seeds):
        return {**seeds[0].labels, "missing": True}
    means = [seed.words(store).groupby("role")["score"].mean() for seed in _in_order(seeds)]
    return {**seeds[0].labels, **pd.DataFrame(means).mean(skipna=False), "missing": False}


def _best(sweep: pd.DataFrame, pick_on: str) -> int | None:
    """None if any mixture count is missing, for that one might have been the best."""
    if sweep["missing"].any():
        return None
    return sweep.sort_values([pick_on, "mixtures"], ascending=[False, True])["mixtures"].iloc[0]


def _result(seeds: Sequence[Whole], store: Store) -> tuple[dict[str, Any], list[Mistake]]:
    if not seeds:
        return {"missing": True}, []
    labels, words = seeds[0].labels, [seed.words(store) for seed in _in_order(seeds)]
    counts = {f"{role}_count": np.mean([(seed["role"] == role).sum() for seed in words]) for role in ROLES}
    worst = words[0][words[0]["role"] == "test"].nsmallest(MISTAKES_A_TASK, "score").to_dict("records")
    return (
        {"mixtures": labels["mixtures"], **with_intervals(words), **counts, "missing": False},
        [Mistake.of(word, f"scores {word['score']:.1f} in {labels['task']}") for word in worst],
    )


def _in_order(seeds: Sequence[Whole]) -> list[Whole]:
    return sorted(seeds, key=lambda whole: whole.draw)


def _score(role: str, words: pd.DataFrame) -> pd.Series:
    return words.loc[words["role"] == role, "score"]


def _auc(words: pd.DataFrame) -> pd.Series:
    unseen = words[words["role"].isin(("test", "gibberish"))]
    wanted = (unseen["role"] == "test").to_numpy()
    if wanted.all() or not wanted.any():
        return pd.Series([], dtype=float)
    return pd.Series(auc_by_word(unseen["score"].to_numpy(), wanted), unseen.index)


def _table_1(rows: Sequence[Row], pick_on: str, intervals: str) -> Table:
    picker = "development" if pick_on == "dev" else "test"
    return Table(
        "table",
        "Table 1: task words against gibberish",
        "Mean log-likelihood a frame, where higher is likelier and a gap of d is a ratio of e^d. Each task "
        f"has the mixture count that scored best on its {picker} set. {intervals}",
        ["Task", "Mixtures", "Train", "Test", "Gibberish", "Train − test", "Test − gibberish"],
        [
            [
                row["task"],
                count(row, "mixtures"),
                *(number(row, role, interval=False) for role in ROLES),
                number(row, "train_minus_test"),
                number(row, "test_minus_gibberish"),
            ]
            for row in rows
        ],
    )


def _detection(rows: Sequence[Row], intervals: str) -> Table:
    return Table(
        "detection",
        "Telling task words from gibberish",
        "How well a threshold on the score separates the two, in %. At the equal error rate, misses equal "
        f"false alarms; AUC is the chance that a task word outscores a gibberish word. {intervals}",
        ["Task", "Words", "Gibberish", "States", "EER", "AUC"],
        [
            [
                *(row[text] for text in ("task", "words", "gibberish_words")),
                count(row, "states"),
                *(percent(row, rate) for rate in ("eer", "auc")),
            ]
            for row in rows
        ],
    )


def _sweep(sweep: pd.DataFrame, roles: Sequence[str]) -> Table:
    return Table(
        "sweep",
        "Every mixture count",
        "Mean log-likelihood a frame of each set of words, as the Gaussians a state grow.",
        ["Task", "Mixtures", *(SETS[role] for role in roles)],
        [
            [row["task"], count(row, "mixtures"), *(number(row, role) for role in roles)]
            for row in sweep.to_dict("records")
        ],
        headline=False,
    )

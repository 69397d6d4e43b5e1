"""Knittel's Table 1, and the sweep over mixtures from which it is picked."""

import pandas as pd

from coordinator.analysis.scores import by_labels, complete, reduce_each, wholes_of
from coordinator.output.entries import count, number
from coordinator.output.findings import Findings, Table
from coordinator.studies.outcome import Outcome
from shared.store import Store


def summarise(outcome: Outcome, store: Store) -> Findings:
    def means(seeds: list) -> dict:
        row = {name: seeds[0].labels[name] for name in ("task", "states", "mixtures")}
        if not complete(seeds):
            return {**row, "missing": True}
        each = pd.DataFrame([seed.words(store).groupby("role")["score"].mean() for seed in seeds])
        return {**row, **each.mean(), "missing": False}

    sweep = pd.DataFrame(
        reduce_each(list(by_labels(wholes_of(outcome, store), "task", "mixtures").values()), means)
    )
    table = sweep.loc[sweep.groupby("task", sort=False)[outcome.details["pick_on"]].idxmax()]
    table = table.assign(
        train_minus_test=table.train - table.test, test_minus_gibberish=table.test - table.gibberish
    )
    scores = ["train", "test", "gibberish", "train_minus_test", "test_minus_gibberish"]
    rows = [
        [row["task"], count(row, "mixtures"), *(number(row, s) for s in scores)]
        for row in table.to_dict("records")
    ]
    header = ["Task", "Mixtures", "Train", "Test", "Gibberish", "Train − test", "Test − gibberish"]
    shown = Table("table", "Table 1", "Mean log-likelihood a frame.", header, rows)
    return Findings({"table": table, "sweep": sweep}, [shown])

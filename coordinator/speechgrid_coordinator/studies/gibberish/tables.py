"""The gibberish study's tidy rows, laid out for reading."""

from collections.abc import Sequence

import pandas as pd

from speechgrid_coordinator.exhibits.entries import Row, count, number, percent, quoted
from speechgrid_coordinator.exhibits.findings import Entry, Table

SETS = {"train": "Train", "dev": "Development", "test": "Test", "gibberish": "Gibberish"}
SCORE = "Mean log-likelihood per frame under one hidden Markov model trained on each task's words"


def headline(rows: Sequence[Row]) -> list[str]:
    rows = sorted((row for row in rows if "eer" in row), key=lambda row: row["test_minus_gibberish"])
    if not rows:
        return []
    gaps = [f"{quoted(number(row, 'test_minus_gibberish'), '')} for {row['task']}" for row in rows]
    rates = [percent(row, "eer").value + "%" for row in sorted(rows, key=lambda row: row["eer"])]
    gap, rate = (f"from {each[0]} to {each[-1]}" if len(rows) > 1 else each[0] for each in (gaps, rates))
    verb = "ranges" if len(rows) > 1 else "is"
    return [
        f"The log-likelihood per frame of unseen task words, minus that of gibberish, {verb} {gap}.",
        f"The equal error rate of telling the two apart {verb} {rate}; guessing gives 50%.",
    ]


def table_1(rows: Sequence[Row], pick_on: str, intervals: str) -> Table:
    seeds = max(len(row["mixtures_by_seed"].split()) for row in rows)
    picker = f"its {SETS[pick_on].lower()} set"
    if seeds > 1:
        picker += f", in each of {seeds} seeds separately; values are means over the seeds"
    return Table(
        "table",
        "Table 1: task words against gibberish",
        f"{SCORE}. Test words are unseen examples of those words, and gibberish is other words. Higher is "
        "likelier, and a gap of d is a likelihood ratio of e^d. Mixtures is the number of Gaussians per "
        f"state that scored best on {picker}. {intervals}",
        ["Task", "Mixtures", "Train", "Test", "Gibberish", "Train − test", "Test − gibberish"],
        [
            [
                row["task"],
                _mixtures(row),
                *(number(row, role, interval=False) for role in ("train", "test", "gibberish")),
                number(row, "train_minus_test"),
                number(row, "test_minus_gibberish"),
            ]
            for row in rows
        ],
    )


def detection(rows: Sequence[Row], intervals: str) -> Table:
    return Table(
        "detection",
        "Telling task words from gibberish",
        "How well a threshold on the log-likelihood per frame separates unseen examples of a task's words "
        "from other words, in %. At the equal error rate (EER), misses equal false alarms. The area under "
        f"the ROC curve (AUC) is the chance that a task word outscores a gibberish word. {intervals}",
        ["Task", "Words", "Gibberish", "States", "Tested", "EER", "AUC"],
        [
            [
                *(row[text] for text in ("task", "words", "gibberish_words")),
                *(count(row, column) for column in ("states", "test_count")),
                *(percent(row, rate) for rate in ("eer", "auc")),
            ]
            for row in rows
        ],
    )


def sweep(table: pd.DataFrame, roles: Sequence[str]) -> Table:
    return Table(
        "sweep",
        "Every mixture count",
        f"{SCORE}, for each number of Gaussians per state, with 95% intervals.",
        ["Task", "Mixtures", *(SETS[role] for role in roles)],
        [
            [row["task"], count(row, "mixtures"), *(number(row, role) for role in roles)]
            for row in table.to_dict("records")
        ],
        headline=False,
    )


def _mixtures(row: Row) -> Entry:
    """The range, if seeds differ."""
    counts = sorted(set(map(int, row["mixtures_by_seed"].split())))
    return Entry(f"{counts[0]}–{counts[-1]}") if len(counts) > 1 else count(row, "mixtures")

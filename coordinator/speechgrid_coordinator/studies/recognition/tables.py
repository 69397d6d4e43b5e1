"""The recognition study's tidy tables, laid out for reading."""

from collections.abc import Iterator, Mapping

import pandas as pd

from speechgrid_coordinator.exhibits.entries import Row, count, p_value, percent, points, starred
from speechgrid_coordinator.exhibits.findings import Entry, Table
from speechgrid_coordinator.statistics.units import FEWEST_FOR_INTERVAL, FEWEST_FOR_TEST, over

MOST_FOLD_ROWS_IN_TERMINAL = 12
MOST_ROWS = 100  # the CSV files have them all
GAP = {"missing": True}
SCORES = ["Tested", "Accuracy", "Top-5"]


def overall(tidy: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    table = tidy["table"]
    is_total = ~table.duplicated("recogniser", keep="last")
    totals, folds = table[is_total], table[~is_total]
    yield Table(
        "table",
        "Accuracy",
        f"Words ranked first, and among the first five, in %. {_intervals(totals)}",
        ["Recogniser", *SCORES],
        [[row["recogniser"], *_scores(row)] for row in totals.to_dict("records")],
    )
    if len(folds) > len(totals):
        swept = ["settings"] if "sweep" in tidy else []
        yield Table(
            "folds",
            "Accuracy in each fold",
            f"Each fold is tested on a model that was trained without it. {_intervals(folds)}",
            ["Recogniser", "Fold", *(["Chosen settings"] if swept else []), *SCORES],
            [
                [*(row[label] for label in ("recogniser", "fold", *swept)), *_scores(row)]
                for row in folds.to_dict("records")
            ],
            headline=len(folds) <= MOST_FOLD_ROWS_IN_TERMINAL,
        )
    if "comparisons" in tidy:
        yield _comparisons(tidy["comparisons"])
    if "sweep" in tidy:
        yield _sweep(tidy["sweep"])


def details(tidy: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    for by in ("speaker", "word"):
        table = tidy[f"{by}s"]
        recognisers = list(table["recogniser"].unique())
        rows = {(row[by], row["recogniser"]): row for row in table.to_dict("records")}
        keys = table.groupby(by).agg(tested=("tested", "max"), accuracy=("accuracy", "mean"))
        shown = keys.sort_values("accuracy", kind="stable").head(MOST_ROWS).to_dict("index")
        cut = f" These are the worst {MOST_ROWS} of {len(keys):,}." if len(keys) > MOST_ROWS else ""
        if shown:
            yield Table(
                f"{by}s",
                f"Accuracy for each {by}",
                f"In %, from the worst, with 95% intervals that take the words as independent.{cut}",
                [by.capitalize(), "Tested", *recognisers],
                [
                    [
                        str(key),
                        count(total, "tested"),
                        *(percent(rows.get((key, r), GAP), "accuracy") for r in recognisers),
                    ]
                    for key, total in shown.items()
                ],
                headline=False,
            )


def _comparisons(tests: pd.DataFrame) -> Table:
    return Table(
        "comparisons",
        "Recognisers compared",
        "The first's accuracy less the second's on the same words, in points. Paired tests are "
        f"{over(tests['unit'], FEWEST_FOR_TEST)}. p has Holm's correction, and * marks p < 0.05.",
        ["First", "Second", "Difference", "p"],
        [
            [row["first"], row["second"], starred(points(row, "difference"), row), p_value(row)]
            for row in tests[tests["measure"] == "accuracy"].to_dict("records")
        ],
    )


def _sweep(sweep: pd.DataFrame) -> Table:
    return Table(
        "sweep",
        "Every setting",
        "Each setting on all test folds, and the number of folds in which the inner folds chose it. The best "
        f"row flatters, since it is picked on test words: quote the first table. {_intervals(sweep)}",
        ["Recogniser", "Settings", "Chosen", *SCORES],
        [
            [row["recogniser"], row["settings"], count(row, "chosen"), *_scores(row)]
            for row in sweep.to_dict("records")
        ],
    )


def _scores(row: Row) -> list[Entry]:
    return [count(row, "tested"), percent(row, "accuracy"), percent(row, "top5")]


def _intervals(rows: pd.DataFrame) -> str:
    return f"95% intervals are {over(rows['unit'], FEWEST_FOR_INTERVAL)}."

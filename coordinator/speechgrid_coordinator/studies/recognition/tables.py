"""The recognition study's tidy tables, laid out for reading."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from speechgrid_coordinator.exhibits.entries import (
    HOLM,
    P,
    count,
    p_value,
    percent,
    points,
    quoted,
    starred,
    verdict,
)
from speechgrid_coordinator.exhibits.findings import Entry, Table
from speechgrid_coordinator.statistics.metric import Contender
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.studies.rankings import CUT_OUT

Tidy = Mapping[str, pd.DataFrame]

MOST_FOLD_ROWS_IN_TERMINAL = 12
MOST_ROWS = 100  # the CSV files have them all
MOST_IN_HEADLINE = 3
GAP = {"missing": True}
SHARES = {"accuracy": "Accuracy", "accuracy_unadapted": "Unadapted", "top5": "Top-5"}
UNADAPTED = " Unadapted is the same model's accuracy before it adapts to the test speaker."


def headline(tidy: Tidy, best_first: Sequence[Contender], vocabulary: float | None) -> list[str]:
    sentences: list[str] = []
    for contender in best_first[:MOST_IN_HEADLINE]:
        row = contender.evaluation.row
        unadapted = percent(row, "accuracy_unadapted").value
        sentences.append(
            f"{contender.name} recognised {quoted(percent(row, 'accuracy'))} of {row['tested']:,.0f} test "
            "words"
            + (f", choosing among {vocabulary:,} words" if vocabulary and not sentences else "")
            + (f"; without adaptation, {unadapted}%." if unadapted else ".")
        )
    if len(best_first) > 1:
        first, second = (contender.name for contender in best_first[:2])
        tests = tidy["comparisons"].to_dict("records")
        test = next(test for test in tests if {test["first"], test["second"]} == {first, second})
        sentences.append(
            f"{first} leads {second} by {100 * abs(test['difference']):.1f} points, {verdict(test)}."
        )
    return sentences


def overall(tidy: Tidy, finished: Sequence[Contender], vocabulary: float | None) -> Iterator[Table]:
    table = tidy["table"]
    is_total = ~table.duplicated("recogniser", keep="last")
    totals, folds = table[is_total], table[~is_total]
    intervals = caption_of(contender.evaluation.sample for contender in finished)
    among = f"a vocabulary of {vocabulary:,} words" if vocabulary else "the vocabulary"
    measures = f"The share of test words ranked first in {among}, and among the first five, in %."
    yield _accuracies(
        "table", "Accuracy", f"{measures} {CUT_OUT} {intervals}", totals, {"recogniser": "Recogniser"}
    )
    if len(folds) > len(totals):
        labels = {"recogniser": "Recogniser", "fold": "Fold"}
        labels |= {"settings": "Chosen settings"} if "sweep" in tidy else {}
        caption = (
            f"{measures} Each fold is tested on a model that was trained without it. Intervals (95%) are "
            "over its speakers. If it has one, they are over recordings, and speak of that speaker alone."
        )
        short = len(folds) <= MOST_FOLD_ROWS_IN_TERMINAL
        yield _accuracies("folds", "Accuracy in each fold", caption, folds, labels, headline=short)
    if "comparisons" in tidy:
        yield _comparisons(tidy["comparisons"], intervals)
    if "sweep" in tidy:
        caption = (
            "Each setting's accuracy on all test folds, in %, and the number of folds in which the inner "
            "folds chose it. The best row flatters, since it is picked on test words: quote the main "
            f"table. {intervals}"
        )
        labels = {"recogniser": "Recogniser", "settings": "Settings"}
        yield _accuracies(
            "sweep", "Every setting", caption, tidy["sweep"], labels, counts=("chosen", "tested")
        )


def details(tidy: Tidy) -> Iterator[Table]:
    for by in ("speaker", "word"):
        table = tidy[f"{by}s"]
        columns = [
            (recogniser, share)
            for recogniser, its in table.groupby("recogniser", sort=False)
            for share in ("accuracy", "accuracy_unadapted")
            if share == "accuracy" or its[share].notna().any()
        ]
        rows = {(row[by], row["recogniser"]): row for row in table.to_dict("records")}
        keys = table.groupby(by).agg(tested=("tested", "max"), accuracy=("accuracy", "mean"))
        shown = keys.sort_values("accuracy", kind="stable").head(MOST_ROWS).to_dict("index")
        cut = f" These are the worst {MOST_ROWS} of {len(keys):,}." if len(keys) > MOST_ROWS else ""
        if shown:
            yield Table(
                f"{by}s",
                f"Accuracy for each {by}",
                "The share of test words ranked first, in %, from the worst. The 95% intervals take the "
                f"words as independent.{cut}",
                [
                    by.capitalize(),
                    "Tested",
                    *(f"{r}" if s == "accuracy" else f"{r}, unadapted" for r, s in columns),
                ],
                [
                    [
                        str(key),
                        count(total, "tested"),
                        *(percent(rows.get((key, r), GAP), s) for r, s in columns),
                    ]
                    for key, total in shown.items()
                ],
                headline=False,
            )


def _accuracies(
    name: str,
    title: str,
    caption: str,
    table: pd.DataFrame,
    labels: Mapping[str, str],
    counts: Sequence[str] = ("tested",),
    headline: bool = True,
) -> Table:
    adapts = table["accuracy_unadapted"].notna().any()
    shares = [share for share in SHARES if adapts or share != "accuracy_unadapted"]
    header = [*labels.values(), *map(str.capitalize, counts), *(SHARES[share] for share in shares)]
    rows: list[list[str | Entry]] = [
        [
            *(row[label] for label in labels),
            *(count(row, c) for c in counts),
            *(percent(row, s) for s in shares),
        ]
        for row in table.to_dict("records")
    ]
    return Table(name, title, caption + (UNADAPTED if adapts else ""), header, rows, headline)


def _comparisons(tests: pd.DataFrame, intervals: str) -> Table:
    adapted, unadapted = (
        tests[tests["measure"] == m].to_dict("records") for m in ("accuracy", "accuracy_unadapted")
    )
    header = ["First", "Second", "Difference", P]
    rows = [
        [row["first"], row["second"], starred(points(row, "difference"), row), p_value(row)]
        for row in adapted
    ]
    if unadapted:
        header.append("Unadapted difference")
        rows = [
            [*row, starred(points(test, "difference"), test)]
            for row, test in zip(rows, unadapted, strict=True)
        ]
    caption = (
        f"The first's accuracy minus the second's on the same words, in percentage points. {intervals} {HOLM}"
    )
    return Table("comparisons", "Recognisers compared", caption, header, rows)

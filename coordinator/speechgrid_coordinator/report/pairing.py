"""Two experiments' systems, tested against each other on the words that they share."""

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd
import pandas as pd

from speechgrid_coordinator.exhibits.entries import HOLM, P, count, p_value, starred, verdict
from speechgrid_coordinator.exhibits.findings import Findings, Table
from speechgrid_coordinator.exhibits.measures import gap_entry, value_entry
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import PLACE, complete, compute, frame
from speechgrid_shared.store import Store

# A word pairs only with itself in the same role: one run's test word may be the other's training word.
IDENTITY = {"start": "double", "end": "double", "word": "string", "role": "string"}
SAME_WORD = ["system", "draw", *PLACE, "word", "role"]
NOTHING_SHARED = {"missing": False}


def pair_names(first: Sequence[str], second: Sequence[str]) -> list[tuple[str, str]]:
    """Equal names go together, and so do two that stand alone."""
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    return [(name, name) for name in first if name in second]


def joint_name(first: str, second: str) -> str:
    return first if first == second else f"{first} / {second}"


def compared(first: Findings, second: Findings, store: Store) -> Findings:
    firsts, seconds = ({each.name: each for each in findings.contenders} for findings in (first, second))
    names = pair_names(list(firsts), list(seconds))
    notes = [
        f"Only in the {which}: {'; '.join(alone)}."
        for side, (which, contenders) in enumerate((("first", firsts), ("second", seconds)))
        if (alone := [name for name in contenders if name not in {pair[side] for pair in names}])
    ]
    if not names or first.metric is None:
        return Findings(notes=notes)

    metric, pairs = first.metric, [(firsts[a], seconds[b]) for a, b in names]
    (ours, theirs), shared, unpaired = _on_shared_words(metric, pairs, store)
    tests = []
    for at, (a, b) in enumerate(pairs):
        draws = min(len({table.repetition for table in each.tables}) for each in (a, b)) or 1
        counts = {"tested": shared.get(at, 0) / draws, "unpaired": unpaired.get(at, 0)}
        evaluations = [side.get((at, ""), Evaluation()) for side in (ours, theirs)]
        disjoint = complete(a.tables) and complete(b.tables) and not all(each.sample for each in evaluations)
        for measure in metric.measures:
            test = NOTHING_SHARED if disjoint else difference(evaluations[0], evaluations[1], measure.name)
            tests.append({"system": joint_name(a.name, b.name), "measure": measure.name, **counts, **test})
    table = corrected(tests, ["system", "measure", "tested", "unpaired"], family=["measure"])
    if table["unpaired"].any():
        notes.append("The two tested different words or draws. These figures are of those that they share.")

    intervals = caption_of(evaluation.sample for evaluation in ours.values())
    by_measure = {
        measure: table[table["measure"] == measure.name].to_dict("records") for measure in metric.measures
    }
    return Findings(
        {"comparison": table},
        [_table(rows, measure, intervals) for measure, rows in by_measure.items()],
        notes,
        headline=_largest(metric.measures[0], by_measure[metric.measures[0]]),
        failures=[
            *first.failures,
            *(failure for failure in second.failures if failure not in first.failures),
        ],
    )


def _on_shared_words(
    metric: Metric, pairs: Sequence[tuple[Contender, Contender]], store: Store
) -> tuple[list[dict[Any, Evaluation]], pd.Series, pd.Series]:
    """Each side's evaluations, and for each pair the numbers of rows that they share and do not share."""
    columns = {**IDENTITY, **metric.columns}
    sides = [
        frame([each.tables for each in side], store, columns).map_partitions(_keyed)
        for side in zip(*pairs, strict=True)
    ]
    shared = [_also_in(sides[0], sides[1]), _also_in(sides[1], sides[0])]
    *before, after, other_after = compute(*(words.groupby("system").size() for words in (*sides, *shared)))
    unpaired = pd.concat([*before, -after, -other_after]).groupby(level=0).sum()
    return [metric.evaluate(words) for words in shared], after, unpaired


def _keyed(words: pd.DataFrame) -> pd.DataFrame:
    identity = words[SAME_WORD].round({"start": 3, "end": 3})
    return words.assign(key=pd.util.hash_pandas_object(identity, index=False))


def _also_in(words: dd.DataFrame, others: dd.DataFrame) -> dd.DataFrame:
    shared: dd.DataFrame = words.merge(others[["key"]].drop_duplicates(), on="key")
    return shared


def _largest(measure: Measure, tests: Sequence[dict[Any, Any]]) -> list[str]:
    made = [test for test in tests if pd.notna(test["difference"])]
    return [
        f"{measure.title} of {test['system']}, in {measure.unit}: "
        f"{value_entry(measure, test, 'first_value').value} in the first and "
        f"{value_entry(measure, test, 'second_value').value} in the second, a difference {verdict(test)}."
        for test in sorted(made, key=lambda test: -abs(test["difference"]))[:3]
    ]


def _table(tests: Sequence[dict[Any, Any]], measure: Measure, intervals: str) -> Table:
    return Table(
        measure.name,
        measure.title,
        f"Both on the words or utterances that they share, in {measure.unit}, and the first minus the "
        f"second. {intervals} {HOLM}",
        ["System", "Shared", "First", "Second", "Difference", P],
        [
            [
                row["system"],
                count(row, "tested"),
                value_entry(measure, row, "first_value"),
                value_entry(measure, row, "second_value"),
                starred(gap_entry(measure, row), row),
                p_value(row),
            ]
            for row in tests
        ],
    )

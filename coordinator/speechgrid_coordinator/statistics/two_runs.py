"""Two runs of an experiment, paired word by word."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from speechgrid_coordinator.exhibits.entries import count, number, p_value, percent, points, starred
from speechgrid_coordinator.exhibits.findings import Findings, Measure, Table
from speechgrid_coordinator.statistics.scores import WORD, Whole, complete, grouped, reduce_each
from speechgrid_coordinator.statistics.tally import Sums, Tally, corrected, paired, unit_sums
from speechgrid_coordinator.statistics.units import FEWEST_FOR_TEST, over
from speechgrid_shared.store import Store

# A word pairs only with itself in the same role: one run's test word may be the other's training word.
SAME_WORD = [*WORD, "word", "role"]


def pair_names(first: Sequence[str], second: Sequence[str]) -> list[tuple[str, str]]:
    """Equal names go together, and so do two that stand alone."""
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    return [(name, name) for name in first if name in second]


def joint_name(first: str, second: str) -> str:
    return first if first == second else f"{first} / {second}"


def compared(first: Findings, second: Findings, store: Store) -> Findings:
    pairs = pair_names(list(first.systems), list(second.systems))
    wholes = [(first.systems[a], second.systems[b]) for a, b in pairs]
    tested = reduce_each(wholes, partial(_tests, measures=first.measures, store=store))
    tests = [
        {"system": joint_name(*pair), **test}
        for pair, rows in zip(pairs, tested, strict=True)
        for test in rows
    ]
    notes = [
        f"Only in the {which} run: {'; '.join(alone)}."
        for side, (which, findings) in enumerate((("first", first), ("second", second)))
        if (alone := [name for name in findings.systems if name not in {pair[side] for pair in pairs}])
    ]
    if not tests:
        return Findings(notes=notes)
    table = corrected(tests, ["system", "measure", "unpaired"], family=["measure"])
    if (table["unpaired"] > 0).any():
        notes.append("The runs tested different words or draws. These figures are of those that they share.")
    exhibits = [_table(table[table["measure"] == measure.name], measure) for measure in first.measures]
    return Findings({"comparison": table}, [*exhibits], notes)


def _tests(
    systems: tuple[Sequence[Whole], Sequence[Whole]], measures: Sequence[Measure], store: Store
) -> list[dict[str, Any]]:
    if not all(system and complete(system) for system in systems):
        return [{"measure": measure.name, "missing": True} for measure in measures]
    draws = [sorted(grouped(system, lambda whole: whole.draw).items()) for system in systems]
    sums: dict[str, tuple[list[Sums], ...]] = {measure.name: ([], []) for measure in measures}
    unpaired = sum(len(_words(wholes, store)) for run in draws for _, wholes in run[min(map(len, draws)) :])
    for draw, both in enumerate(zip(*draws, strict=False)):
        words = [_words(wholes, store) for _, wholes in both]
        shared = words[0].index.intersection(words[1].index)
        unpaired += sum(len(run) - len(shared) for run in words)
        for side, run in enumerate(words):
            run = run[run.index.isin(shared)].reset_index()
            for measure in measures:
                values = measure.of(run)
                for target, group in values.groupby(run["target"]):
                    part = unit_sums(run.loc[group.index], {"value": group.to_numpy()}, draw, target)
                    sums[measure.name][side].append(part)
    return [
        {"measure": name, "unpaired": unpaired}
        | (paired(Tally(first), Tally(second), "value") if first else {"tested": 0, "missing": False})
        for name, (first, second) in sums.items()
    ]


def _words(wholes: Sequence[Whole], store: Store) -> pd.DataFrame:
    words = pd.concat(whole.words(store).assign(target=whole.labels.get("target", "")) for whole in wholes)
    words = words.round({"start": 3, "end": 3})
    return words.set_index([column for column in SAME_WORD if column in words]).sort_index()


def _table(tests: pd.DataFrame, measure: Measure) -> Table:
    value, difference, scale = (percent, points, ", in %") if measure.share else (number, number, "")
    return Table(
        measure.name,
        measure.title,
        f"Both runs on the words that they share{scale}, and the first less the second. Paired tests are "
        f"{over(tests['unit'], FEWEST_FOR_TEST)}. p has Holm's correction, and * marks p < 0.05.",
        ["System", "Words", "First", "Second", "Difference", "p"],
        [
            [
                row["system"],
                count(row, "tested"),
                value(row, "first_value"),
                value(row, "second_value"),
                starred(difference(row, "difference"), row),
                p_value(row),
            ]
            for row in tests.to_dict("records")
        ],
    )

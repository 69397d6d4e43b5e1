"""Any study's results for each value of a corpus's field, with tests between the groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.entries import HOLM, P, count, p_value, starred, verdict
from speechgrid_coordinator.exhibits.findings import Findings, Table
from speechgrid_coordinator.exhibits.measures import (
    MOST_ROWS_IN_TERMINAL,
    gap_phrase,
    value_columns,
    value_entry,
)
from speechgrid_coordinator.statistics.evaluation import Evaluation, corrected, difference
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import (
    FIELD,
    complete,
    frame,
    grouped,
    reduced,
    shown_names,
    stored_schema,
)
from speechgrid_shared.store import Store

Edges = Sequence[float] | None
Groups = Mapping[str, Evaluation]

UNKNOWN = "unknown"
MOST_IN_ALL_PAIRS = 10  # beyond this, each group is tested against the largest
MOST_ROWS = 200  # groups.csv has them all


def with_groups(findings: Findings, by: Mapping[str, Edges], store: Store) -> Findings:
    """`by` has each field's numeric edges, or None for a group for each of its values."""
    if not by or findings.metric is None:
        return findings
    measure = findings.metric.measures[0]
    rows, tests, samples = [], [], []
    for field, edges in by.items():
        for contender, groups in _evaluated(findings.metric, findings.contenders, field, edges, store):
            place = {"field": field, "system": contender.name}
            tests += [place | test for test in _tests(groups, field, measure)]
            samples += [(field, evaluation.sample) for evaluation in groups.values()]
            for value, evaluation in groups.items():
                speakers = evaluation.sample and (1 if evaluation.sample.speaker else evaluation.sample.size)
                rows.append(
                    place | {"value": value, **contender.labels, **evaluation.row, "speakers": speakers}
                )
    comparisons = corrected(tests, ["field", "system", "first", "second"], family=["field", "system"])
    tests = [{str(name): value for name, value in test.items()} for test in comparisons.to_dict("records")]
    rows = _with_verdicts(rows, tests)

    columns = ["field", "value", *findings.tidy["table"], "speakers", "p_holm", "significant", "differs_from"]
    exhibits = [
        _table(field, measure, its, caption_of(sample for of, sample in samples if of == field))
        for field, its in grouped(rows, lambda row: row["field"]).items()
    ]
    return replace(
        findings,
        tidy=findings.tidy
        | {"groups": pd.DataFrame(rows, columns=columns), "group-comparisons": comparisons},
        exhibits=[*findings.exhibits, *exhibits],
        headline=[*findings.headline, *_clearest(measure, tests)],
    )


def with_speaker_fields(findings: Findings, store: Store) -> Findings:
    """The table of speakers gains each field that is the same throughout some speaker's words."""
    speakers = findings.tidy.get("speakers")
    if speakers is None:
        return findings
    finished = [contender.tables for contender in findings.contenders if complete(contender.tables)]
    fields = (
        [name for name in stored_schema(finished[0], store).names if name.startswith(FIELD)]
        if finished
        else []
    )
    if not fields:
        return findings
    words = frame(finished[:1], store, dict.fromkeys(fields, "string"))[["speaker", *fields]]
    constant = reduced(words, _constant_fields).dropna(axis=1, how="all")
    joined = speakers.merge(constant, how="left", on="speaker")
    return replace(
        findings, tidy=findings.tidy | {"speakers": joined.rename(columns=shown_names(list(joined)))}
    )


def _constant_fields(words: pd.DataFrame) -> pd.DataFrame:
    by_speaker = words.groupby("speaker")
    return by_speaker.first().where(by_speaker.nunique(dropna=False) == 1).reset_index()


def _evaluated(
    metric: Metric, contenders: Sequence[Contender], field: str, edges: Edges, store: Store
) -> Iterator[tuple[Contender, Groups]]:
    column = field if field == "speaker" else FIELD + field
    systems = [each.tables for each in contenders] + [each.unadapted for each in contenders]
    words = frame(systems, store, {**metric.columns, column: "string"})
    found = metric.evaluate(words.map_partitions(partial(_with_group, column=column, edges=edges)))
    main = metric.measures[0].name
    for (at, value), evaluation in list(found.items()):
        if before := found.get((at + len(contenders), value)):
            estimates = {**evaluation.estimates, f"{main}_unadapted": before.estimates[main]}
            found[at, value] = replace(evaluation, estimates=estimates)
    by_system = grouped(found, lambda key: key[0])
    for at, contender in enumerate(contenders):
        values = _in_order([value for _, value in by_system.get(at, ())], edges)
        yield contender, {value: found[at, value] for value in values} or {"": Evaluation()}


def _with_group(words: pd.DataFrame, column: str, edges: Edges) -> pd.DataFrame:
    """A value that is no number, such as "teens", is a group of its own beside the ranges."""
    values = words[column].fillna("").replace("", UNKNOWN)
    if edges:
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
        ranges = np.array(_ranges(edges))[np.searchsorted(sorted(set(edges)), numbers, side="right")]
        values = values.where(np.isnan(numbers), ranges)
    return words.assign(group=values)


def _ranges(edges: Sequence[float]) -> list[str]:
    ends = sorted(set(edges))
    between = (f"{low:g} to under {high:g}" for low, high in pairwise(ends))
    return [f"under {ends[0]:g}", *between, f"{ends[-1]:g} and over"]


def _in_order(values: Sequence[str], edges: Edges) -> list[str]:
    """Ranges and numbers from the lowest, then text."""
    numbers = dict(zip(values, pd.to_numeric(pd.Series(values), errors="coerce").fillna(np.inf), strict=True))
    numbers |= {name: at for at, name in enumerate(_ranges(edges) if edges else ())}
    return sorted(values, key=lambda value: (numbers[value], value == UNKNOWN, value))


def _tests(groups: Groups, field: str, measure: Measure) -> Iterator[dict[str, Any]]:
    samples = {
        value: evaluation.sample
        for value, evaluation in groups.items()
        if evaluation.sample and value != UNKNOWN
    }
    pairs = list(combinations(samples, 2)) if len(samples) <= MOST_IN_ALL_PAIRS else []
    if len(samples) > MOST_IN_ALL_PAIRS:
        largest = max(samples, key=lambda value: (samples[value].unit == "speakers", samples[value].size))
        pairs = [(value, largest) for value in samples if value != largest]
    for first, second in pairs:
        # Two speakers may differ, but that says nothing of their ages or accents.
        if field == "speaker" or samples[first].speaker == samples[second].speaker:
            yield {"first": first, "second": second} | difference(groups[first], groups[second], measure.name)


def _with_verdicts(rows: Sequence[dict[str, Any]], tests: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each group's smallest corrected p, and the groups from which it differs."""
    sides = [
        (test[one], test[other], test)
        for test in tests
        for one, other in (("first", "second"), ("second", "first"))
    ]
    by_group = grouped(sides, lambda side: (side[2]["field"], side[2]["system"], side[0]))
    judged = []
    for row in rows:
        its = by_group.get((row["field"], row["system"], row["value"]), [])
        others = [other for _, other, test in its if test["significant"]]
        smallest = np.fmin.reduce([np.nan, *(test["p_holm"] for *_, test in its)])
        judged.append(
            row | {"p_holm": smallest, "significant": bool(others), "differs_from": "; ".join(others)}
        )
    return judged


def _table(field: str, measure: Measure, rows: Sequence[dict[str, Any]], intervals: str) -> Table:
    values = value_columns(measure, rows)
    cut = f" These are the first {MOST_ROWS} of {len(rows):,} rows." if len(rows) > MOST_ROWS else ""
    untested = "" if field == "speaker" else " A group of one speaker is not tested against other speakers."
    return Table(
        "groups",
        f"{measure.title} by {field}",
        f"{measure.title} on each group's test words, in {measure.unit}. {intervals} A group's p is the "
        f"smallest of its tests against other groups. {HOLM}{untested}{cut}",
        ["System", field, "Differs from", "Speakers", *values.values(), P],
        [
            [
                *(row[text] for text in ("system", "value", "differs_from")),
                count(row, "speakers"),
                *(value_entry(measure, row, column) for column in values),
                starred(p_value(row), row),
            ]
            for row in rows[:MOST_ROWS]
        ],
        headline=len(rows) <= MOST_ROWS_IN_TERMINAL,
    )


def _clearest(measure: Measure, tests: Sequence[dict[str, Any]]) -> Iterator[str]:
    made = (test for test in tests if not np.isnan(test["p"]))
    for field, its in grouped(made, lambda test: test["field"]).items():
        test = min(its, key=lambda test: test["p"])
        yield (
            f"By {field}, the clearest difference is for {test['system']}: “{test['first']}” minus "
            f"“{test['second']}” is {gap_phrase(measure, test)}, "
            f"{verdict(test)}."
        )

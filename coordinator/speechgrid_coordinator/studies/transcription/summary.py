"""A transcription study's findings, from the errors tables in the store."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import dask
import dask.dataframe as dd

from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.evaluation import Evaluation
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.scores import (
    ScoreTable,
    complete,
    compute,
    first_repetition,
    grouped,
    tables_of,
    word_pieces,
)
from speechgrid_coordinator.statistics.tally import Key, tallies
from speechgrid_coordinator.studies.transcription.findings import findings_of
from speechgrid_coordinator.studies.transcription.rates import System, addends, rates_of
from speechgrid_coordinator.studies.transcription.tables import rate_name
from speechgrid_coordinator.studies.transcription.totals import COUNTS, Totals
from speechgrid_shared.store import Store

REPEATED = (
    "Counts are means over the draws. The tables of speakers, utterances and errors show the first draw."
)


def summarise(outcome: Outcome, store: Store) -> Findings:
    units = outcome.details.get("units", "words")
    metric = Metric(
        [Measure("wer", rate_name(units).capitalize())], dict.fromkeys(COUNTS, "int64"), _evaluate
    )
    tables = tables_of(outcome, store)
    tested, unadapted = (
        grouped((table for table in tables if table.labels.get("adapted", True) == adapted), _system_of)
        for adapted in (True, False)
    )
    evaluations, before = (
        dict(zip(each, metric.of_each(list(each.values()), store), strict=True))
        for each in (tested, unadapted)
    )

    for name, evaluation in before.items():
        if evaluation.sample and name in evaluations and evaluations[name].sample:
            estimates = {**evaluations[name].estimates, "wer_unadapted": evaluation.estimates["wer"]}
            evaluations[name] = replace(evaluations[name], estimates=estimates)

    systems = {}
    for name, evaluation in evaluations.items():
        figures = outcome.details.get("systems", {}).get(name, {})
        missing = not complete(tested[name] + unadapted.get(name, []))
        totals = _totals(first_repetition(tested[name]), store) if evaluation.sample else None
        systems[name] = System(evaluation, totals, figures, missing)
    findings = findings_of(systems, outcome.details["normaliser"], units)
    repeated = len({table.repetition for table in tables}) > 1
    return replace(
        findings,
        notes=[*findings.notes, *([REPEATED] if repeated else [])],
        metric=metric,
        contenders=[
            Contender(name, {"system": name}, tested[name], evaluations[name], unadapted.get(name, []))
            for name in tested
        ],
        per_word={"errors": partial(word_pieces, tables, store)},
    )


def _system_of(table: ScoreTable) -> str:
    return str(table.labels["system"])


def _evaluate(utterances: dd.DataFrame) -> dict[Key, Evaluation]:
    found = tallies(utterances, addends, tested="utterances")
    return {key: rates_of(tally.sample, tally.units, tally.sums) for key, tally in found.items()}


def _totals(tables: Sequence[ScoreTable], store: Store) -> Totals:
    reduce = dask.delayed(partial(_of_shard, store=store))
    return Totals.merged(compute(*(reduce(key) for table in tables for key in table.shards)))


def _of_shard(key: str, store: Store) -> Totals:
    return Totals.of(store.table(key))

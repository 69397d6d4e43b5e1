"""Knittel's Table 1 and Figure 1, with intervals and error rates."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import multimode
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.exhibits.findings import Findings, Mistake
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics.detection import Detection
from speechgrid_coordinator.statistics.evaluation import Evaluation
from speechgrid_coordinator.statistics.metric import Contender, Measure, Metric
from speechgrid_coordinator.statistics.ratios import Estimate
from speechgrid_coordinator.statistics.sampling import caption_of
from speechgrid_coordinator.statistics.scores import (
    PLACE,
    ScoreTable,
    by_labels,
    first_repetition,
    frame,
    reduced,
    tables_of,
)
from speechgrid_coordinator.statistics.tally import Key, Tally, tallies
from speechgrid_coordinator.studies.gibberish import tables
from speechgrid_coordinator.studies.gibberish.figures import figure_1
from speechgrid_shared.store import Store

ROLES = ("train", "dev", "test", "gibberish")
GAPS = {"train_minus_test": ("train", "test"), "test_minus_gibberish": ("test", "gibberish")}
SCORES = ["train", "test", "gibberish", *GAPS, "eer", "auc"]
COUNTS = ["train_count", "test_count", "gibberish_count"]
MISTAKES_A_TASK = 3
PER_FRAME = "log-likelihood per frame"


def _scores(words: pd.DataFrame, detection: Detection | None = None) -> dict[str, Any]:
    values = detection.values(words) if detection else {}
    for role in ROLES:
        has_role = words["role"] == role
        values |= {role: words["score"].where(has_role, 0), f"{role}_count": has_role}
    return values


def _means(tally: Tally) -> dict[str, Estimate]:
    return {role: tally.ratio(role, f"{role}_count") for role in ROLES if tally.has(f"{role}_count")}


def _evaluate_means(words: dd.DataFrame) -> dict[Key, Evaluation]:
    return {
        key: Evaluation(tally.sample, _means(tally))
        for key, tally in tallies(words, _scores, "test_count").items()
    }


def _evaluate(words: dd.DataFrame) -> dict[Key, Evaluation]:
    detection = Detection(words, "test", "gibberish")
    evaluations = {}
    for key, tally in tallies(words, partial(_scores, detection=detection), "test_count").items():
        means = _means(tally)
        gaps = {gap: means[a] - means[b] for gap, (a, b) in GAPS.items() if a in means and b in means}
        estimates = means | gaps | detection.estimates(key, tally)
        evaluations[key] = Evaluation(
            tally.sample, estimates, {count: tally.total(count) for count in COUNTS}
        )
    return evaluations


METRIC = Metric(
    [
        Measure("test_minus_gibberish", "Test − gibberish", PER_FRAME),
        Measure("test", "Test", PER_FRAME),
        Measure("gibberish", "Gibberish", PER_FRAME),
        Measure("eer", "Equal error rate"),
        Measure("auc", "AUC"),
    ],
    {"role": "string", "score": "double"},
    _evaluate,
)


def summarise(outcome: Outcome, store: Store) -> Findings:
    pick_on, tasks = outcome.details["pick_on"], outcome.details["tasks"]
    models = by_labels(tables_of(outcome, store), "task", "states", "mixtures")
    means = dict(
        zip(models, METRIC._replace(evaluate=_evaluate_means).of_each([*models.values()], store), strict=True)
    )
    roles = [role for role in ROLES if role != "dev" or pick_on == "dev"]
    sweep = pd.DataFrame(
        [models[model][0].labels | evaluation.row for model, evaluation in means.items()],
        columns=["task", "states", "mixtures", *roles, *ends(*roles), "missing"],
    )

    states = {task: count for task, count, _ in models}
    picked = {
        task: _picked({m: its for m, its in models.items() if m[0] == task}, means, pick_on)
        for task in states
    }
    contenders = [
        Contender(task, _labels(task, states[task], its, tasks[task]), its, evaluation)
        for (task, its), evaluation in zip(
            picked.items(), METRIC.of_each([*picked.values()], store), strict=True
        )
    ]
    rows = [contender.labels | contender.evaluation.row for contender in contenders]
    columns = ["task", "states", "mixtures", *SCORES, *ends(*SCORES), "unit", *COUNTS]
    columns += ["mixtures_by_seed", "words", "gibberish_words", "missing"]
    intervals = caption_of(contender.evaluation.sample for contender in contenders)
    counts = {task: {table.labels["mixtures"] for table in its} for task, its in picked.items()}
    return Findings(
        tidy={"table": pd.DataFrame(rows, columns=columns), "sweep": sweep},
        exhibits=[
            tables.table_1(rows, pick_on, intervals),
            tables.detection(rows, intervals),
            figure_1(sweep, counts, pick_on),
            tables.sweep(sweep, roles),
        ],
        headline=tables.headline(rows),
        mistakes=_mistakes(contenders, store),
        mistakes_caption="Each task's test words that its model finds least likely.",
        metric=METRIC,
        contenders=contenders,
    )


def _picked(
    models: Mapping[Any, Sequence[ScoreTable]], means: Mapping[Any, Evaluation], pick_on: str
) -> list[ScoreTable]:
    """Each seed's best model on its own set: one seed's development speakers are another's test speakers.

    None if any model is missing, for that one might have been the best. Of two that tie, the smaller.
    """
    if not all(pick_on in means[model].estimates for model in models):
        return []
    from_smallest = sorted(models)
    best = np.argmax([means[model].estimates[pick_on].by_draw for model in from_smallest], axis=0)
    return [
        sorted(models[from_smallest[at]], key=lambda table: table.repetition)[seed]
        for seed, at in enumerate(best)
    ]


def _labels(
    task: str, states: int, picked: Sequence[ScoreTable], lists: Mapping[str, list[str]]
) -> dict[str, Any]:
    counts = [int(table.labels["mixtures"]) for table in picked]
    return {
        "task": task,
        "states": states,
        "mixtures": min(multimode(counts), default=np.nan),
        "mixtures_by_seed": " ".join(map(str, counts)),
        "words": " ".join(lists["words"]),
        "gibberish_words": " ".join(lists["gibberish"]),
    }


def _mistakes(contenders: Sequence[Contender], store: Store) -> list[Mistake]:
    columns = {**METRIC.columns, "start": "double", "end": "double", "word": "string"}
    words = frame([first_repetition(contender.tables) for contender in contenders], store, columns)
    return [
        Mistake.of(word, f"scores {word['score']:.1f} in {contenders[word['system']].name}")
        for word in reduced(words, _least_likely).to_dict("records")
    ]


def _least_likely(words: pd.DataFrame) -> pd.DataFrame:
    tested = words[words["role"] == "test"]
    return tested.sort_values(["system", "score", *PLACE]).groupby("system").head(MISTAKES_A_TASK)

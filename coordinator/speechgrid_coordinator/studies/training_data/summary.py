"""Gałka et al.'s Table 1 and Figures 2 to 4, with intervals and paired tests."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from speechgrid_coordinator.exhibits.entries import ends
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.statistics import rankings
from speechgrid_coordinator.statistics.scores import Whole, complete, grouped, reduce_each, wholes_of
from speechgrid_coordinator.statistics.tally import Tally, corrected, paired, unit_sums
from speechgrid_coordinator.studies.training_data import figures, tables
from speechgrid_coordinator.studies.training_data.systems import NONE, Contrast, System, contrasts
from speechgrid_shared.store import Store

# Each tidy column that is a plain mean, and the per-word column behind it.
MEANS = {"mean_rank": "rank", "patterns": "patterns", "distances": "comparisons"}
SCORES = [*rankings.PLACES, *MEANS]


def summarise(outcome: Outcome, store: Store) -> Findings:
    wholes = wholes_of(outcome, store)
    sets = list(
        dict.fromkeys(w.labels["adaptation"] for w in sorted(wholes, key=lambda w: w.labels["minutes"]))
    )
    runs = grouped(wholes, lambda whole: System.of(whole.labels))
    # The paper's order of rows; within a row, its own decoders first.
    systems = sorted(
        runs, key=lambda s: (s.speakers, sets.index(s.adaptation), not s.support, s.recogniser == "phone-hmm")
    )
    reduced = dict(
        zip(systems, reduce_each([runs[s] for s in systems], partial(_reduce, store=store)), strict=True)
    )
    tallies = {system: tally for system, (tally, _) in reduced.items()}
    rows = {system: system._asdict() | _scores(runs[system], tallies[system]) for system in systems}

    share = outcome.details["shares"][0]
    main = {system: row for system, row in rows.items() if system.share in (0, share)}
    columns = [*System._fields, "minutes", *SCORES, *ends(*rankings.PLACES)]
    columns += ["tested", "draws", "targets", "unit", "missing"]
    pairs = list(contrasts(systems, [name for name in sets if name != NONE]))
    tests = _tests(pairs, tallies)
    tidy = {
        "table": pd.DataFrame(list(main.values()), columns=columns),
        "shares": pd.DataFrame(list(rows.values()), columns=columns),
        "draws": pd.DataFrame(
            [row for _, each in reduced.values() for row in each],
            columns=[*System._fields, "minutes", "draw", "target", *SCORES, "tested", "missing"],
        ),
        "comparisons": tests,
    }
    verdicts = {
        (pair.first, pair.second, test["measure"]): test
        for pair, test in zip(pairs * len(rankings.PLACES), tests.to_dict("records"), strict=True)
    }

    def first_draw(system: System) -> pd.DataFrame | None:
        chosen = [whole for whole in runs[system] if whole.draw == min(w.draw for w in runs[system])]
        return pd.concat([whole.words(store) for whole in chosen]) if complete(chosen) else None

    finished = [system for system in systems if system.pruning == NONE and tallies[system]]
    best = max(finished, key=lambda system: rows[system]["top1"], default=None)
    best_words = first_draw(best) if best else None
    return Findings(
        tidy,
        exhibits=[
            *tables.all_tables(main, verdicts, share),
            *figures.curves(rows),
            *figures.of_the_paper(systems, first_draw, outcome.details["vocabulary"]),
        ],
        mistakes=[] if best_words is None else rankings.mistakes(best_words),
        mistakes_caption=f"The words that the best unpruned system ranked lowest: {best and best.name}.",
        per_word={"rankings": partial(rankings.labelled_tables, wholes, store)},
        systems={system.name: runs[system] for system in main},
        measures=rankings.MEASURES,
    )


def _reduce(runs: Sequence[Whole], store: Store) -> tuple[Tally | None, list[dict[str, Any]]]:
    """A system's tally, if none of its draws and targets is missing, and a row for each of those."""
    parts, rows = [], []
    for whole in runs:
        rows.append(whole.labels | {"missing": whole.missing})
        if not whole.missing:
            words = whole.words(store)
            measures = rankings.hits(words) | {
                name: words[column].to_numpy() for name, column in MEANS.items()
            }
            parts.append(unit_sums(words, measures, whole.draw, whole.labels["target"]))
            rows[-1] |= {name: values.mean() for name, values in measures.items()} | {"tested": len(words)}
    return Tally(parts) if complete(runs) else None, rows


def _scores(runs: Sequence[Whole], tally: Tally | None) -> dict[str, Any]:
    minutes = sum(sorted(whole.labels["minutes"] for whole in runs)) / len(runs)
    if tally is None:
        return {"minutes": minutes, "missing": True}
    return {
        "minutes": minutes,
        **tally.share("top1", "top1"),
        **tally.share("top5", "top5"),
        **{name: round(tally.value(name), 6) for name in MEANS},
        "tested": tally.tested,
        "draws": tally.draws,
        "targets": tally.targets,
        "unit": tally.interval_unit,
        "missing": False,
    }


def _tests(pairs: Sequence[Contrast], tallies: Mapping[System, Tally | None]) -> pd.DataFrame:
    labels = ["family", "question", "method", "share", "first", "second", "measure"]
    tests = []
    for measure in rankings.PLACES:
        for family, question, first, second in pairs:
            method = "" if family == "method" else first.method
            named = (family, question, method, first.share, first.name, second.name, measure)
            tests.append(
                dict(zip(labels, named, strict=True)) | paired(tallies[first], tallies[second], measure)
            )
    return corrected(tests, labels, family=["family", "method", "share", "measure"])

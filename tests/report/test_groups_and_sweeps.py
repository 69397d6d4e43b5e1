from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from speechgrid.results import Results
from speechgrid_coordinator.models.stored import Source
from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.report.pairing import compared
from speechgrid_coordinator.report.summarising import findings_of
from tests.report import synthetic
from tests.report.synthetic import fold, published, ranked, run_of, spoken
from tests.scoring.test_summary import DETAILS, texts
from tests.scoring.test_summary import cells as error_cells

CONDITIONS = {("clean", ""): 0.95, ("rain", 20): 0.94, ("rain", 2.5): 0.5, ("telephone", ""): 0.8}


def results(kind, outcome, store):
    run = run_of(kind, outcome)
    return Results(Source(run, run.experiments[0], store))


def with_fields(words):
    """The first eight of sixteen speakers are children."""
    number = words["speaker"].str[1:].astype(int)
    age = (5 + 2 * number).astype(str).mask(number == 15, "")
    return words.assign(**{"field:age": age, "field:take": words["recording"].str[-1], "field:word": "x"})


def children_are_harder(store, by):
    words = with_fields(spoken(16, 5, 8))
    child = pd.to_numeric(words["field:age"]) < 20
    words = pd.concat([ranked(words[child], 0.6), ranked(words[~child], 0.95)])
    return words, Outcome([fold(store, words)], details={"by": by})


def test_groups_of_a_numeric_field_have_intervals_and_tests(store):
    words, outcome = children_are_harder(store, {"age": [20, 28], "take": None})
    found = results("recognition", outcome, store)
    groups = found.tables["groups"]
    assert list(groups)[: 2 + found.table.shape[1]] == ["field", "value", *found.table]
    ages = groups.query("field == 'age'")
    assert list(ages["value"]) == ["under 20", "20 to under 28", "28 and over", "unknown"]
    assert list(ages["speakers"]) == [8, 4, 3, 1]
    bands = pd.cut(pd.to_numeric(words["field:age"]), [0, 20, 28, 99], right=False)
    assert list(ages["accuracy"][:3]) == pytest.approx(list((words["rank"] == 1).groupby(bands).mean()))
    assert (ages["accuracy_low"] < ages["accuracy"]).all()
    assert list(ages["differs_from"]) == ["20 to under 28; 28 and over", "under 20", "under 20", ""]
    assert not groups.query("field == 'take'")["significant"].any()
    assert "By age" in found.headline


def test_one_speaker_does_not_stand_for_a_group(store):
    _, outcome = children_are_harder(store, {"age": None, "speaker": None})
    groups = results("recognition", outcome, store).tables["groups"]
    assert groups.query("field == 'age'")["p_holm"].isna().all()
    assert groups.query("field == 'speaker'")["significant"].any()
    assert set(groups["unit"]) == {"recordings"}


def test_fields_are_shown_by_their_names(store):
    found = results("recognition", children_are_harder(store, {})[1], store)
    assert {"age", "take", "field:word"} <= set(found.words().columns)
    speakers = found.tables["speakers"].set_index("speaker")
    assert speakers.loc["s3", "age"] == "11"
    assert "take" not in speakers


def test_a_group_of_gibberish_is_scored_by_the_model_that_everyone_chose(store):
    outcome = synthetic.gibberish(store, words=with_fields(spoken(16, 5, 5)), seeds=(0, 1))
    found = results("gibberish", replace(outcome, details=outcome.details | {"by": {"age": [20]}}), store)
    groups, total = found.tables["groups"], found.table.iloc[0]
    assert set(groups["mixtures"]) == {total["mixtures"]}
    assert np.average(groups["test"], weights=groups["test_count"]) == pytest.approx(total["test"])
    assert groups["eer_high"].notna().all()


def test_conditions_are_tested_against_the_first(store, out):
    cells = [
        fold(store, part, speaker, condition=condition, snr=snr)
        for (condition, snr), accuracy in CONDITIONS.items()
        for speaker, part in ranked(spoken(8, 5, 8), accuracy).groupby("speaker")
    ]
    screen = published(run_of("recognition", Outcome(cells)), store, out)
    totals = pd.read_csv(out / "study/table.csv").query("fold == 'all'")
    assert list(totals["snr"]) == pytest.approx([np.nan, 20, 2.5, np.nan], nan_ok=True)
    expected = np.array([(ranked(spoken(8, 5, 8), a)["rank"] == 1).mean() for a in CONDITIONS.values()])
    assert list(totals["accuracy"]) == pytest.approx(expected)
    summary = pd.read_csv(out / "study/conditions.csv")
    assert list(summary["difference"][1:]) == pytest.approx(expected[1:] - expected[0])
    assert list(summary["significant"]) == [False, False, True, True]
    assert "The largest change is with rain at 2.5 dB" in " ".join(screen.split())
    assert (out / "study/conditions.pdf").exists()
    for words in (
        pd.read_parquet(out / "study/rankings.parquet"),
        results("recognition", Outcome(cells), store).words().compute(),
    ):
        assert words.groupby("snr").size().to_dict() == {2.5: 320, 20: 320}


def test_a_learning_curve_averages_draws_and_is_tested_against_the_largest(store, out):
    words = spoken(8, 5, 8)
    sizes = {(3, 12.5): [0.5, 0.52, 0.51], (9, 37.0): [0.9, 0.9, 0.9], (28, 110.0): [0.9]}
    tables = {
        (size, draw): ranked(words, a, draw) for size, each in sizes.items() for draw, a in enumerate(each)
    }
    cells = [
        fold(store, table, train_speakers=size[0], train_minutes=size[1], draw=draw)
        for (size, draw), table in tables.items()
    ]
    published(run_of("recognition", Outcome(cells)), store, out)
    curve = pd.read_csv(out / "study/learning-curve.csv")
    assert list(curve["train_speakers"]) == [3, 9, 28]
    assert curve["accuracy"][0] == pytest.approx(
        np.mean([tables[(3, 12.5), draw]["rank"] == 1 for draw in range(3)])
    )
    assert list(curve["significant"]) == [True, False, False]
    assert set(pd.read_csv(out / "study/table.csv")["tested"]) == {320}


@pytest.mark.parametrize("kind", ["gibberish", "training-data"])
def test_any_study_is_swept_and_a_missing_point_is_marked(store, kind):
    outcome = (
        synthetic.gibberish(store) if kind == "gibberish" else synthetic.training_data(store, prunings=())
    )
    cells = [
        Cell(cell.labels | {"condition": condition, "snr": ""}, key or cell.scores)
        for condition, key in (("clean", None), ("same", None), ("failed", "0" * 32))
        for cell in outcome.cells
    ]
    found = results(
        kind, replace(outcome, cells=cells, details=outcome.details | {"by": {"speaker": None}}), store
    )
    for name in ("table", "conditions", "groups"):
        missing = found.tables[name].groupby("condition")["missing"].mean()
        assert missing.to_dict() == {"clean": 0, "same": 0, "failed": 1}
    assert set(found.tables["conditions"].query("condition == 'same'")["p"]) == {1}


def test_word_error_rates_are_swept_grouped_and_compared(store):
    reference, cells = texts(1), []
    for minutes, heard in ((5.0, {}), (50.0, reference)):
        labels = {"system": "hmm", "train_speakers": int(minutes / 5), "train_minutes": minutes, "draw": 0}
        cells += error_cells(store, labels, reference, heard, shards=2)
    record = run_of("transcription", Outcome(cells, details=DETAILS | {"by": {"speaker": None}}))
    findings = findings_of(record.experiments[0], store)
    curve = findings.tidy["learning-curve"]
    assert (list(curve["wer"]), curve["difference"][0], curve["significant"][0]) == ([1, 0], 1, True)
    assert list(findings.tidy["groups"]["wer"]) == [1] * 6 + [0] * 6
    assert list(compared(findings, findings, store).tidy["comparison"]["tested"]) == [30, 30]

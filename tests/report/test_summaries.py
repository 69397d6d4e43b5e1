from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.report import findings_of
from speechgrid_coordinator.report.record import ExperimentRecord
from speechgrid_coordinator.statistics.scores import word_frame
from tests.report import synthetic
from tests.report.synthetic import cell, fold, ranked, scored, spoken


def found(kind, outcome, store):
    return findings_of(ExperimentRecord("study", kind, {}, outcome), store)


def shown(findings, name):
    return next(table for table in findings.tables if table.name == name)


@pytest.mark.parametrize(("pick_on", "mixtures"), [("dev", 5), ("test", 15)])
def test_table_1_is_the_mean_over_seeds_at_the_picked_mixture_count(store, pick_on, mixtures):
    outcome = synthetic.gibberish(store, seeds=(0, 1), pick_on=pick_on)
    row = found("gibberish", outcome, store).tidy["table"].iloc[0]
    seeds = [
        scored(spoken(recordings=10, words=5), mixtures, seed).groupby("role")["score"] for seed in (0, 1)
    ]
    means = sum(seed.mean() for seed in seeds) / 2
    areas = [
        stats.mannwhitneyu(s.get_group("test"), s.get_group("gibberish")).statistic / 60**2 for s in seeds
    ]
    assert row["mixtures"] == mixtures
    assert list(row[["train", "test", "gibberish"]]) == pytest.approx(
        list(means[["train", "test", "gibberish"]])
    )
    assert row["test_minus_gibberish"] == pytest.approx(means["test"] - means["gibberish"])
    assert row["auc"] == pytest.approx(np.mean(areas))
    assert row["eer_low"] < row["eer"] < row["eer_high"]


def test_the_bootstrap_resamples_whole_speakers(store):
    words = scored(spoken(20, 5, 5))
    words["score"] += np.repeat(np.random.default_rng(1).normal(0, 3, 20), 25)
    details = {"pick_on": "test", "tasks": {"t": {"words": [], "gibberish": []}}}
    outcome = Outcome([cell(store, words, task="t", states=3, mixtures=1, seed=0)], details=details)
    row = found("gibberish", outcome, store).tidy["table"].iloc[0]
    by_speaker = words.query("role == 'test'").groupby("speaker")["score"].mean()
    expected = stats.ttest_1samp(by_speaker, 0).confidence_interval()
    assert (row["test_low"], row["test_high"]) == pytest.approx(tuple(expected), abs=0.15)


def test_too_few_speakers_are_resampled_by_recording_and_the_table_says_so(store):
    findings = found("gibberish", synthetic.gibberish(store, words=spoken(2, 10, 5)), store)
    assert list(findings.tidy["table"]["unit"]) == ["recordings"]
    assert "over recordings" in shown(findings, "table").caption


def test_no_mixture_count_is_picked_from_part_of_a_sweep(store):
    outcome = synthetic.gibberish(store, ("a", "b"), seeds=(0, 1), failed={("a", 1, 1)})
    findings = found("gibberish", outcome, store)
    table, sweep = findings.tidy["table"], findings.tidy["sweep"]
    assert list(table["missing"]) == list(table["test"].isna()) == [True, False]
    assert list(sweep["missing"]) == list(sweep["test"].isna()) == [True] + [False] * 5
    assert shown(findings, "table").rows[0][2].value == "missing"
    assert "marked missing" in findings.notes[0]


def test_numbers_do_not_depend_on_order_or_on_how_words_are_split_into_jobs(store):
    outcome = synthetic.gibberish(store, seeds=(0, 1, 2))
    shards = []
    for whole in outcome.cells[::-1]:
        words = store.table(whole.scores).to_pandas().sample(frac=1, random_state=0)
        shards += [cell(store, part, **whole.labels) for part in (words[:77], words[77:])]
    tables = [
        found("gibberish", each, store).tidy["table"] for each in (outcome, replace(outcome, cells=shards))
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_recognition_tables_agree_with_the_words(store):
    tidy = found("recognition", synthetic.recognition(store, {"a": 0.7, "b": 0.95}), store).tidy
    words = ranked(spoken(), 0.7)
    right = words["rank"] == 1
    of_a = {name: table.query("recogniser == 'a'") for name, table in tidy.items() if "recogniser" in table}
    assert list(of_a["table"]["fold"])[-1] == "all"
    assert list(of_a["table"]["accuracy"]) == pytest.approx(
        [*right.groupby(words["speaker"]).mean(), right.mean()]
    )
    assert of_a["table"]["top5"].iloc[-1] == pytest.approx((words["rank"] <= 5).mean())
    for by in ("speaker", "word"):
        assert list(of_a[f"{by}s"]["accuracy"]) == pytest.approx(list(right.groupby(words[by]).mean()))
    assert list(of_a["confusion"]["count"]) == list(words.groupby(["word", "guess"]).size())
    test = tidy["comparisons"].iloc[0]
    assert test["difference"] < 0
    assert test["significant"]


def test_a_failed_fold_leaves_no_total(store):
    findings = found(
        "recognition", synthetic.recognition(store, {"a": 0.7, "b": 0.9}, failed={("a", "s2")}), store
    )
    table = findings.tidy["table"]
    assert table[table["accuracy"].isna()][["recogniser", "fold"]].values.tolist() == [
        ["a", "s2"],
        ["a", "all"],
    ]
    assert findings.tidy["comparisons"]["missing"].all()
    assert findings.tidy["speakers"].query("recogniser == 'a'")["accuracy"].isna().all()
    assert [figure.name for figure in findings.figures] == ["confusion-b"]


def test_a_sweep_reports_the_chosen_setting_and_not_the_best(store):
    words = spoken()
    cells = [
        fold(store, ranked(words, 1.0), settings="states=9", chosen=False),
        fold(store, ranked(words, 0.0), settings="states=3"),
    ]
    tidy = found("recognition", Outcome(cells), store).tidy
    assert list(tidy["table"]["accuracy"]) == [0, 0]
    assert tidy["sweep"][["chosen", "accuracy"]].values.tolist() == [[0, 1], [1, 0]]


def test_galkas_table_has_the_papers_rows_and_marks_real_differences(store):
    findings = found("training-data", synthetic.training_data(store, shares=(0.3, 0.6)), store)
    table = shown(findings, "table-top1")
    assert table.header == ["Training data", "Unpruned", "R-P", "random"]
    assert [row[0] for row in table.rows] == [
        name.format(count)
        for count in (5, 26)
        for name in (
            "{} speakers",
            "{} speakers + small",
            "Only small ({})",
            "{} speakers + large",
            "Only large ({})",
        )
    ]
    assert [entry.mark for entry in table.rows[1][1:]] == ["", "†", "↓"]
    assert [entry.value for entry in table.rows[0][2:]] == ["", ""]
    assert set(findings.tidy["table"]["share"]) == {0, 0.3}
    assert set(findings.tidy["shares"]["share"]) == {0, 0.3, 0.6}

    scenarios = findings.tidy["comparisons"].query("family == 'scenario' and measure == 'top1'")
    assert scenarios.groupby("question")["significant"].agg(["size", "sum"]).T.to_dict("list") == {
        "Own speech": [4, 4],
        "More own speech": [4, 4],
        "Other speakers": [4, 0],
        "More speakers": [3, 0],
        "Aligned by more": [2, 0],
    }


def test_a_failed_draw_leaves_no_mean(store):
    outcome = synthetic.training_data(
        store,
        prunings=(),
        draws=2,
        failed=lambda cell: (cell["support"], cell["minutes"], cell["draw"]) == (5, 0, 1),
    )
    tidy = found("training-data", outcome, store).tidy
    assert list(tidy["table"]["missing"]) == list(tidy["table"]["top1"].isna()) == [True] + [False] * 9
    assert list(tidy["draws"]["missing"][:2]) == [False, True]
    assert tidy["table"]["top1"][1] == pytest.approx(tidy["draws"]["top1"][2:4].mean())
    assert tidy["table"]["tested"][1] == 200
    assert tidy["comparisons"].query("measure == 'top1'")["missing"].sum() == 3


def test_the_word_frame_has_every_word_with_its_labels(store):
    frame = word_frame(synthetic.recognition(store, {"a": 0.7, "b": 0.9}), store).compute()
    assert frame.groupby("recogniser").size().to_dict() == {"a": 120, "b": 120}
    assert list(frame["ranking"].iloc[0]) == [frame["guess"].iloc[0]]

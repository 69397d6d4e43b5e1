from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.report.record import ExperimentRecord
from speechgrid_coordinator.report.summarising import findings_of
from speechgrid_coordinator.statistics import scores
from speechgrid_coordinator.statistics.scores import tables_of, word_frame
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
    assert row["auc"] == pytest.approx(np.mean(areas), abs=1e-3)  # scores within 0.001 may tie
    assert row["eer_low"] < row["eer"] < row["eer_high"]


def test_the_interval_of_a_score_is_students_over_speakers(store):
    words = scored(spoken(20, 5, 5))
    words["score"] += np.repeat(np.random.default_rng(1).normal(0, 3, 20), 25)
    details = {"pick_on": "test", "tasks": {"t": {"words": [], "gibberish": []}}}
    outcome = Outcome([cell(store, words, task="t", states=3, mixtures=1, seed=0)], details=details)
    row = found("gibberish", outcome, store).tidy["table"].iloc[0]
    by_speaker = words.query("role == 'test'").groupby("speaker")["score"].mean()
    expected = stats.ttest_1samp(by_speaker, 0).confidence_interval()
    assert (row["test_low"], row["test_high"]) == pytest.approx(tuple(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("speakers", "unit", "said"),
    [
        (1, "recordings", "that speaker alone"),
        (2, "speakers", "too few to tell"),
        (12, "speakers", "12 speakers."),
    ],
)
def test_the_unit_is_the_speaker_unless_there_is_only_one(store, speakers, unit, said):
    findings = found("gibberish", synthetic.gibberish(store, words=spoken(speakers, 10, 5)), store)
    assert list(findings.tidy["table"]["unit"]) == [unit]
    assert said in shown(findings, "table").caption


def test_each_seed_picks_on_its_own_development_set(store):
    """Seed 0 prefers 1 Gaussian narrowly, and seed 1 prefers 5 by far. So does their mean."""
    words, cells = scored(spoken(recordings=10, words=5)), []
    for (seed, mixtures), dev in {(0, 1): -40, (0, 5): -41, (1, 1): -60, (1, 5): -40}.items():
        table = words.assign(score=np.where(words["role"] == "dev", dev, -10.0 * mixtures))
        cells.append(cell(store, table, task="t", states=3, mixtures=mixtures, seed=seed))
    details = {"pick_on": "dev", "tasks": {"t": {"words": [], "gibberish": []}}}
    row = found("gibberish", Outcome(cells, details=details), store).tidy["table"].iloc[0]
    assert (row["mixtures_by_seed"], row["test"]) == ("1 5", -30)


def test_no_mixture_count_is_picked_from_part_of_a_sweep(store):
    outcome = synthetic.gibberish(store, ("a", "b"), seeds=(0, 1), failed={("a", 1, 1)})
    findings = found("gibberish", outcome, store)
    table, sweep = findings.tidy["table"], findings.tidy["sweep"]
    assert list(table["missing"]) == list(table["test"].isna()) == [True, False]
    assert list(sweep["missing"]) == list(sweep["test"].isna()) == [True] + [False] * 5
    assert shown(findings, "table").rows[0][2].value == "missing"
    assert "marked missing" in findings.failures[0]


def test_numbers_do_not_depend_on_order_or_on_how_words_are_split_into_jobs(store, monkeypatch):
    monkeypatch.setattr(scores, "PARTITION_BYTES", 20_000)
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


def test_the_unadapted_score_stands_beside_every_score_of_a_recogniser_that_adapts(store):
    words = ranked(spoken(), 0.9).assign(rank_unadapted=ranked(spoken(), 0.5, seed=1)["rank"])
    cells = [fold(store, part, speaker, "adapts") for speaker, part in words.groupby("speaker")]
    findings = found(
        "recognition", Outcome([*cells, fold(store, ranked(spoken(), 0.7), recogniser="plain")]), store
    )
    right = words["rank_unadapted"] == 1
    by_speaker = list(right.groupby(words["speaker"]).mean())
    expected = {
        "table": [*by_speaker, right.mean(), np.nan, np.nan],
        "speakers": [*by_speaker, *[np.nan] * 6],
        "words": [*right.groupby(words["word"]).mean(), *[np.nan] * 10],
    }
    for name, values in expected.items():
        assert list(findings.tidy[name]["accuracy_unadapted"]) == pytest.approx(values, nan_ok=True)
    assert all("unadapted" in " ".join(table.header).lower() for table in findings.tables)


def test_phone_hmms_unadapted_score_is_in_galkas_tables(store):
    outcome, cells = synthetic.training_data(store, recognisers=("dtw", "phone-hmm"), prunings=()), []
    for each in outcome.cells:
        words = store.table(each.scores).to_pandas().drop(columns="ranking")
        adapts = each.labels["recogniser"] == "phone-hmm"
        cells.append(
            cell(store, words.assign(rank_unadapted=[1, 3] * 100), **each.labels) if adapts else each
        )
    findings = found("training-data", replace(outcome, cells=cells), store)
    means = findings.tidy["table"].groupby("recogniser")["top1_unadapted"].mean()
    assert list(means) == pytest.approx([np.nan, 0.5], nan_ok=True)
    assert shown(findings, "unpruned-top1").header[-1] == "phone-hmm on mfcc, unadapted"
    caption = shown(findings, "table").caption
    assert all(
        fact in caption for fact in ("200 test words", "s0", "200 dictionary", "“small” is 20 minutes")
    )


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
    frame = word_frame(tables_of(synthetic.recognition(store, {"a": 0.7, "b": 0.9}), store), store).compute()
    assert frame.groupby("recogniser").size().to_dict() == {"a": 120, "b": 120}
    assert list(frame["ranking"].iloc[0]) == [frame["guess"].iloc[0]]

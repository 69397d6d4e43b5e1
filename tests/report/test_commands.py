import io

import pandas as pd
import pytest
from rich.console import Console

from speechgrid_coordinator.report.comparing import publish_comparison
from speechgrid_shared.errors import InputError
from tests.report import synthetic
from tests.report.synthetic import published, ranked, run_of, spoken


def compared(kind, first, second, store, out):
    screen = io.StringIO()
    runs = run_of(kind, first, run="a"), run_of(kind, second, run="b")
    publish_comparison(*runs, store, out, Console(file=screen, width=200))
    return pd.read_csv(out / "a-vs-b/study-comparison.csv"), screen.getvalue()


def test_report_rebuilds_the_latest_run_from_the_store(coordinator, store, out, tmp_path):
    coordinator("report", "--store", store.url, status=2)
    record = run_of("gibberish", synthetic.gibberish(store))
    store.put_run(record.id, record.to_json())
    published(record, store, out)
    coordinator("report", "--store", store.url)
    for name in ("study/table.csv", "study/figure-1.png", "report.html"):
        assert (tmp_path / "results" / name).read_bytes() == (out / name).read_bytes()


def test_a_run_is_named_by_the_end_of_its_name(coordinator, store, tmp_path):
    for run in ("first-1a2b", "second-3c2b"):
        store.put_run(run, run_of("gibberish", synthetic.gibberish(store), run=run).to_json())
    coordinator("report", "2b", "--store", store.url, status=2)
    coordinator("report", "1a2b", "--store", store.url)
    assert "first-1a2b" in (tmp_path / "results/report.html").read_text()


def test_compare_tests_the_last_two_runs_and_names_what_changed(coordinator, store, tmp_path):
    for run, accuracy, states in (("a", 0.95, 8), ("b", 0.6, 3)):
        outcome = synthetic.recognition(store, {"word-hmm": accuracy})
        store.put_run(run, run_of("recognition", outcome, run=run, settings={"states": [states]}).to_json())
    coordinator("compare", "--store", store.url)
    test = pd.read_csv(tmp_path / "results/a-vs-b/study-comparison.csv").iloc[0]
    expected = [(ranked(spoken(), accuracy)["rank"] == 1).mean() for accuracy in (0.95, 0.6)]
    assert [test["first_value"], test["second_value"]] == pytest.approx(expected)
    assert test["significant"]
    assert "| states | 8 | 3 |" in (tmp_path / "results/a-vs-b/study-changes.md").read_text()


def test_a_run_does_not_differ_from_itself(store, out):
    outcome = synthetic.gibberish(store, seeds=(0, 1))
    tests, _ = compared("gibberish", outcome, outcome, store, out)
    assert tests[["measure", "difference", "p"]].values.tolist() == [
        [m, 0, 1] for m in ("test", "gibberish", "auc")
    ]


def test_only_shared_words_and_systems_are_compared_and_the_rest_is_named(store, out):
    first = synthetic.recognition(store, {"hmm": 0.9, "dtw": 0.8})
    second = synthetic.recognition(store, {"hmm": 0.9}, spoken(speakers=4))
    tests, screen = compared("recognition", first, second, store, out)
    assert tests[["tested", "unpaired"]].values.tolist() == [[80, 40]] * 2
    assert "Only in the first run: dtw" in screen
    assert "different words" in screen


def test_runs_with_no_word_in_common_get_no_test(store, out):
    other = spoken().assign(recording=lambda words: "other-" + words["recording"])
    outcomes = (synthetic.recognition(store, {"hmm": 0.9}, words) for words in (spoken(), other))
    tests, _ = compared("recognition", *outcomes, store, out)
    assert list(tests["tested"]) == [0, 0]
    assert tests["p"].isna().all()


def test_a_missing_fold_is_not_compared(store, out):
    whole = synthetic.recognition(store, {"hmm": 0.9})
    part = synthetic.recognition(store, {"hmm": 0.5}, failed={("hmm", "s1")})
    assert compared("recognition", whole, part, store, out)[0]["missing"].all()


def test_runs_of_different_studies_are_refused(store, out):
    with pytest.raises(InputError, match="share no experiment"):
        publish_comparison(run_of("gibberish", None), run_of("recognition", None), store, out, Console())

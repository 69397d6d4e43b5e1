import io
import socket
from dataclasses import replace

import pandas as pd
import pytest
from distributed import LocalCluster
from rich.console import Console

from speechgrid_coordinator.report import publish
from speechgrid_coordinator.report.comparing import publish_comparison, to_compare
from speechgrid_coordinator.statistics import scores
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


def test_two_experiments_of_one_run_are_compared(store, out):
    runs = [
        run_of("recognition", synthetic.recognition(store, {"hmm": a}), n) for n, a in (("x", 1), ("y", 0))
    ]
    store.put_run("r", replace(runs[0], id="r", experiments=[run.experiments[0] for run in runs]).to_json())
    assert to_compare("x", "y", store) == to_compare("r/x", "r/y", store)
    assert publish_comparison(*to_compare("x", "y", store), store, out, Console(quiet=True))
    assert pd.read_csv(out / "r-x-vs-r-y/x-comparison.csv")["difference"][0] == 1
    with pytest.raises(InputError, match="has no experiment 'z'; it has x, y"):
        to_compare("r/x", "r/z", store)


def test_a_dask_cluster_gives_the_same_bytes(store, tmp_path, monkeypatch):
    outcomes = {
        "gibberish": synthetic.gibberish(store),
        "recognition": synthetic.recognition(store, {"a": 0.8}),
    }
    experiments = [run_of(kind, outcome, kind).experiments[0] for kind, outcome in outcomes.items()]
    record, quiet = replace(run_of("gibberish", None), experiments=experiments), Console(quiet=True)
    store.put_run(record.id, record.to_json())
    publish(record, store, tmp_path / "here", quiet)
    monkeypatch.setattr(scores, "PARTITION_BYTES", 1)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        publish(record, store, tmp_path / "there", quiet, dask=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 20
    tables = [path for path in (tmp_path / "here").glob("*/[!.]*") if path.suffix != ".parquet"]
    assert len(tables) > 20
    for path in tables:
        assert path.read_bytes() == (tmp_path / "there" / path.parent.name / path.name).read_bytes(), (
            path.name
        )


def test_a_scheduler_that_does_not_answer_is_named(store, out, monkeypatch):
    monkeypatch.setattr(scores, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"):
            publish(run_of("gibberish", None), store, out, dask=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_result_that_turns_out_damaged_is_missing_and_not_exit_0(coordinator, store, tmp_path):
    record = run_of("recognition", synthetic.recognition(store, {"a": 0.9, "b": 0.8}))
    store.put_run(record.id, record.to_json())
    [file] = (tmp_path / "store").rglob(f"{record.experiments[0].outcome.cells[0].scores}.parquet")
    file.write_bytes(file.read_bytes()[::-1])
    coordinator("report", "--store", store.url, status=1)
    totals = pd.read_csv(tmp_path / "results/study/table.csv").query("fold == 'all'")
    assert list(totals["missing"]) == [True, False]


def test_a_run_does_not_differ_from_itself(store, out):
    outcome = synthetic.gibberish(store, seeds=(0, 1))
    tests, _ = compared("gibberish", outcome, outcome, store, out)
    assert tests[["measure", "difference", "p"]].values.tolist() == [
        [m, 0, 1] for m in ("test_minus_gibberish", "test", "gibberish", "eer", "auc")
    ]


def test_only_shared_words_and_systems_are_compared_and_the_rest_is_named(store, out, monkeypatch):
    monkeypatch.setattr(scores, "PARTITION_BYTES", 10_000)
    first = synthetic.recognition(store, {"hmm": 0.9, "dtw": 0.8})
    second = synthetic.recognition(store, {"hmm": 0.9}, spoken(speakers=4))
    tests, screen = compared("recognition", first, second, store, out)
    assert tests[["tested", "unpaired"]].values.tolist() == [[80, 40]] * 2
    assert "Only in the first: dtw" in screen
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

"""Planning jobs, scratch results, and results that go missing under a run."""

import threading
import time
from pathlib import Path

import numpy as np
import pytest

from benchmarks.simulation import Cluster, simulate
from speechgrid_coordinator.grid import Options, dry_run, run_plans
from speechgrid_coordinator.grid.graph import Node
from speechgrid_coordinator.grid.progress import Progress
from speechgrid_shared.errors import InputError
from speechgrid_shared.files import Folder
from speechgrid_shared.kinds.drill import ListingDrill, PlanningDrill
from speechgrid_shared.messages import Report
from speechgrid_shared.results import Result
from tests.grid.rig import drill, total, until, wave


def scanning(store, **scan):
    failures = yield [found := drill(2, kind=PlanningDrill, **scan)]
    if failures:
        raise InputError(f"in the corpus: {failures[0].message}")
    yield [drill(number) for number in range(total(store, found))]


def test_planning_jobs_run_even_in_a_dry_run_and_are_not_counted(store):
    assert str(dry_run({"a": scanning(store)}, store)).splitlines()[1].split() == [
        "a:",
        "drill",
        "2",
        "0",
        "2",
    ]
    assert not store.has(drill(0).key)
    finished = run_plans({"a": scanning(store, name="another")}, store, Options())
    assert (finished.ran, finished.cached) == (2, 0)


@pytest.mark.parametrize("start", [run_plans, dry_run])
def test_every_plans_bad_input_is_refused_before_any_work(store, start):
    def broken():
        raise InputError("no such word")
        yield

    plans = {**wave(job := drill(1)), "late": scanning(store, seconds=0.5, fault="bad input"), "b": broken()}
    with pytest.raises(InputError, match="no such word\nin the corpus: the drill asked for bad input"):
        start(plans, store, Options(workers=2))
    assert not store.has(job.key)


def test_a_plan_hears_of_the_failures_below_its_wave(store):
    def plan():
        return (yield [drill(1, drill(2, error)), drill(3)])

    error = drill(0, fault="error")
    finished = run_plans({"a": plan(), **wave(drill(9, fault="error"))}, store, Options())
    assert [failure.key for failure in finished.results["a"]] == [error.key]


def test_jobs_are_handed_out_while_a_plan_thinks(store):
    def slow():
        yield [first]
        until(lambda: store.has(last.key))
        return threading.current_thread()

    first = drill(1)
    last = drill(3, drill(2, first, seconds=0.2))
    assert (
        run_plans({"slow": slow(), **wave(last)}, store, Options()).results["slow"]
        != threading.current_thread()
    )


def test_scratch_results_go_unless_a_wave_or_a_failed_reader_needs_them(run, store):
    gone, listed, asked, needed = (drill(number, scratch=True) for number in range(1, 5))
    listing = drill(None, listed, kind=ListingDrill)
    top = drill(0, drill(0, gone), gone, listing, asked, seconds=0.3)
    finished = run(top, asked, drill(0, needed, fault="error"), drill(0, needed))
    assert (total(store, top), finished.ran) == (7, 8)
    assert [store.has(job.key) for job in (gone, listed, asked, needed)] == [False, False, True, True]
    assert run(top, asked).ran == 0
    run(later := drill(10, gone, listing))
    assert (total(store, later), store.has(listed.key)) == (13, False)


def test_a_later_wave_gets_a_scratch_result_back(store):
    def plan():
        yield [drill(0, drill(0, scratch), seconds=0.2)]
        assert not store.has(scratch.key)
        yield [second := drill(2, scratch)]
        return total(store, second)

    scratch = drill(1, scratch=True)
    assert run_plans({"a": plan()}, store, Options()).results == {"a": 3}


def test_damage_behind_a_listing_is_repaired(run, store):
    run(listing := drill(None, *(parts := [drill(number) for number in range(20)]), kind=ListingDrill))
    store.remove_each([part.key for part in parts])
    finished = run(top := drill(0, listing))
    assert (finished.ran, finished.failed, total(store, top)) == (21, 0, 190)


def test_a_lost_given_result_is_made_again_by_its_job_or_else_named(store, monkeypatch):
    def plan():
        yield [scan]
        store.remove_each([kept.key])
        return (yield [drill(0, kept)])

    # A drill gives nothing when it is run again, so the reader can only fail in the end.
    monkeypatch.setattr("speechgrid_coordinator.grid.scheduler.PAUSES", (0, 0))
    kept, scan = store.give(Result({"total": np.array(1)})), drill(5)
    store.put(scan.key, Result(keeps=[kept.key]), 0)
    (failure,) = run_plans({"a": plan()}, store, Options()).results["a"]
    assert total(store, scan) == 5
    assert f"could not read {kept.key} from the store; submit again" in failure.message


def test_results_that_vanish_during_a_run_are_there_at_its_end(store):
    def plan():
        yield [first, second]
        store.remove_each([first.key, second.key])
        yield [drill(3)]

    first, second = drill(1), drill(2)
    run_plans(wave(first), store, Options())
    assert not run_plans({"a": plan()}, store, Options()).failed
    assert (total(store, first), total(store, second)) == (1, 2)


def test_a_folder_that_remembers_failed_look_ups_is_waited_for(store, monkeypatch):
    def remembering(self, name):
        if hidden.get(name, 0) > time.monotonic():
            raise FileNotFoundError(name)
        if name.startswith("results") and not Path(self.url, name).exists():
            hidden[name] = time.monotonic() + 2
        return read(self, name)

    def plan():
        yield [job := drill(1)]
        return total(store, job)

    hidden, read = {}, Folder.read
    monkeypatch.setattr(Folder, "read", remembering)
    finished = run_plans({"a": plan()}, store, Options())
    assert (finished.results, finished.ran, finished.failed) == ({"a": 1}, 1, 0)


def test_tallies_of_one_label_add_up_in_one_row():
    progress = Progress(Options(), None, {})
    progress.state = "done"
    first, second, other = (Node(drill(n, label=label), "test", "done") for n, label in enumerate("aab"))
    for node, tally in [(first, (1, 10)), (other, (1, 2)), (second, (29, 90)), (second, (29, 90))]:
        progress.done(node, Report(node.job.key, "done", tallies={"WER": tally}))
    assert progress.status().rows == ["test: b  WER 50.00% of 2", "test: a  WER 30.00% of 100"]


def test_the_scheduler_runs_on_a_simulated_clock():
    shards = [drill(number, seconds=1000) for number in range(512)]
    assert simulate(
        wave(drill(0, *shards, seconds=500)), Cluster(slots=256, cores=1)
    ).working == pytest.approx(2500, abs=100)

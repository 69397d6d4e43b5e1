import signal
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgrid_coordinator.grid import Options, Unfinished, dry_run, run_plans
from speechgrid_coordinator.grid.board import Board
from speechgrid_coordinator.grid.graph import Graph
from speechgrid_coordinator.grid.scheduler import ATTEMPTS
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Needs
from speechgrid_shared.machine import Machine
from speechgrid_shared.store import Store
from tests.grid.rig import drill, family, is_dead, listening, slots_of, total, until, waiting, wave


def test_a_plan_gets_each_wave_back_and_a_second_run_has_nothing_to_do(store):
    def plan():
        yield [first := drill(1, drill(2), drill(3))]
        yield []
        yield [second := drill(total(store, first), first)]
        return total(store, second)

    finished = run_plans({"a": plan(), "b": plan()}, store, Options())
    assert (finished.results, finished.ran, finished.cached) == ({"a": 12, "b": 12}, 4, 0)
    again = run_plans({"a": plan()}, store, Options())
    assert (again.results, again.ran, again.cached) == ({"a": 12}, 0, 2)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sets(st.integers(0, 30), max_size=3), st.booleans()), min_size=1, max_size=30))
def test_a_graph_runs_just_what_is_needed_and_inputs_first(shape):
    jobs = []
    for number, (picks, _) in enumerate(shape):
        jobs.append(drill(number, *(jobs[pick % number] for pick in picks if number)))
    stored = {job.key for job, (_, cached) in zip(jobs, shape, strict=True) if cached}
    needed = {job.key for job in jobs[-3:]} - stored
    for job in reversed(jobs):
        if job.key in needed:
            needed |= {source.key for source in job.inputs} - stored
    graph, ran = Graph(lambda keys, _: [key in stored for key in keys]), []
    graph.add(graph.look_up(jobs[-3:], ""))
    while node := graph.take(lambda _: True):
        assert all(source.key in {*stored, *ran} for source in node.job.inputs)
        ran.append(node.job.key)
        graph.end(node, "done")
    assert sorted(ran) == sorted(needed)


def test_the_longest_chain_starts_first_however_deep():
    chain = start = drill(0, seconds=0.01)
    for number in range(5000):
        chain = drill(number, chain, seconds=0.01)
    graph = Graph(lambda keys, _: [False] * len(keys))
    graph.add(graph.look_up([drill(1, seconds=1), drill(2, seconds=9), chain], ""))
    assert [graph.take(lambda _: True).job.key for _ in range(2)] == [start.key, drill(2, seconds=9).key]


def test_a_failure_spares_the_other_jobs_and_a_crash_is_capped(run, store, capsys):
    error, crash, bad = (drill(0, fault=fault) for fault in ("error", "crash", "bad input"))
    finished = run(drill(1, error), crash, bad, sound := drill(2))
    assert (finished.ran, finished.failed, total(store, sound)) == (1, 4, 2)
    failures = {failure.key: failure for failure in finished.failures}
    assert "Traceback" in failures[error.key].log
    assert "status 70" in failures[crash.key].message
    assert (failures[bad.key].bad_input, failures[bad.key].log) == (True, "")
    assert capsys.readouterr().err.count("trying again") == ATTEMPTS - 1


def test_fail_fast_does_not_wait_for_other_jobs(run):
    finished = run(drill(0, fault="error"), drill(1, seconds=600), workers=2, fail_fast=True)
    assert isinstance(finished.results["only"], Unfinished)


def test_bad_input_in_any_plan_comes_before_work(store):
    def broken():
        raise InputError("no such word")
        yield

    with pytest.raises(InputError, match="no such word"):
        run_plans({**wave(job := drill(1)), "broken": broken()}, store, Options())
    assert not store.has(job.key)


def test_damage_that_only_a_reader_finds_is_repaired_down_the_chain(run, store):
    run(middle := drill(2, bottom := drill(1)))
    for job in (bottom, middle):
        with next(Path(store.url).rglob(f"{job.key}.arrays")).open("r+b") as file:
            file.write(b"\x7f")
        assert store.has(job.key)
    finished = run(top := drill(4, middle))
    assert (finished.ran, finished.cached, finished.failed, total(store, top)) == (3, 0, 0, 7)


def test_audio_that_has_changed_is_never_used(run, store, tmp_path):
    (path := tmp_path / "a.wav").write_bytes(b"first")
    job = listening(store, path)
    path.write_bytes(b"second")
    (failure,) = run(job).failures
    assert failure.bad_input
    assert failure.message == f"{path}: has changed since the run was submitted"


def test_a_dry_run_counts_and_writes_nothing(run, store):
    run(drill(1))
    before = list(store.files.below(""))
    preview = dry_run(wave(drill(3, drill(1), drill(2))), store)
    assert str(preview).splitlines()[2].split() == ["all", "3", "1", "2"]
    assert list(store.files.below("")) == before


def test_a_store_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write to the store"):
        run_plans(wave(drill(1)), Store(str(tmp_path / "file")), Options())


def test_a_job_past_its_time_limit_fails_and_frees_its_slot(run):
    finished = run(drill(0, seconds=600), drill(1), workers=1, time_limit=2)
    assert (finished.ran, [f.message for f in finished.failures]) == (1, ["it passed the time limit of 2 s"])


def test_a_job_far_past_its_estimate_is_shown_as_such(run_behind, store, monkeypatch):
    monkeypatch.setattr("speechgrid_coordinator.grid.progress.OVERDUE_SECONDS", 0)
    job = drill(0, seconds=600, label="stuck")
    job.cost = 0.01
    run_behind(job, run_id="r")
    until(lambda: waiting(store, "r") == "only: drill stuck is far past its estimate")


def test_a_pool_runs_no_more_memory_than_the_machine_has(run_behind, run, store):
    memory = Machine.detect().memory
    (failure,) = run(drill(0, wants=Needs(memory=2 * memory))).failures
    assert "GB of memory, and the job needs" in failure.message
    run_behind(
        *(drill(n, seconds=600, wants=Needs(memory=0.4 * memory)) for n in range(3)), workers=3, run_id="r"
    )
    until(lambda: "jobs take turns" in waiting(store, "r") and Board(store).status("r").count("running") == 2)


UNGUARDED_SCRIPT = """
import resource, atexit
atexit.register(lambda: print("pages", resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt))
from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_shared.store import Store
from tests.grid.rig import drill, wave
print("the script began", flush=True)
plans = wave(drill(0, seconds=600), drill(1, label="the quick one"))
run_plans(plans, Store(".speechgrid"), Options(workers=2))
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_coordinator_and_what_is_finished_stays(rig, store, ending):
    (rig.folder / "script.py").write_text(UNGUARDED_SCRIPT)
    script = rig.start(sys.executable, "script.py")
    rig.expect(script, "the quick one")
    assert len(until(lambda: slots_of(script)[1:])) == 1
    processes = family(script)
    script.send_signal(ending)
    until(lambda: all(map(is_dead, processes)), 10)
    assert store.has(drill(1).key)
    assert rig.output(script).count("the script began") == 1
    if ending == signal.SIGINT:  # what the slots have used counts as the script's
        assert int(rig.output(script).partition("pages")[2].split()[0]) > 5000

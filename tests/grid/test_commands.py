import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from speechgrid_coordinator.grid.board import Board
from speechgrid_coordinator.grid.dashboard import render
from speechgrid_coordinator.grid.reporter import Cancelled
from speechgrid_coordinator.grid.status import Stage, Status, WorkerView, process_mark, whoami
from speechgrid_shared.results import Result
from tests.grid.rig import PROGRAMS, drill, until


def test_a_local_run_can_be_watched_and_cancelled(run_behind, rig, coordinator, store):
    future = run_behind(drill(0, fault="error"), drill(1, seconds=600), workers=2, run_id="night-1a2b")
    until(lambda: Board(store).log("night-1a2b") and Board(store).status("night-1a2b").count("failed"))
    watcher = rig.coordinator("watch")
    (status,) = json.loads(coordinator("status", "--json").stdout)
    assert (status["state"], status["stages"][0]["running"]) == ("running", 1)
    assert "1 of 2 slots busy" in coordinator("workers").stdout
    assert "Traceback" in coordinator("logs", "1a2b").stdout
    coordinator("cancel")
    assert isinstance(future.exception(30), Cancelled)
    assert "The run was cancelled" in rig.finish(watcher, status=1)


def test_someone_elses_run_is_cancelled_only_by_force_and_a_dead_one_is_lost(coordinator, store):
    board, now = Board(store), time.time()
    board.post("theirs", "status", Status("theirs", "", "other@there", "running", now, now))
    board.post("dead", "status", Status("dead", "", "other@there", "running", 0, 1))
    assert [status.state for status in board.statuses()] == ["lost", "running"]
    coordinator("cancel", status=2)
    assert "belongs to other@there" in coordinator("cancel", "theirs", status=2).stderr
    assert not board.fetch("theirs", "cancel")
    coordinator("cancel", "theirs", "--force")
    assert board.fetch("theirs", "cancel")


def test_gc_spares_what_kept_runs_rest_on_and_what_is_not_ours(run, store, coordinator):
    shared = drill(1)
    run(old := drill(2, shared), kept := drill(3, shared))
    run(kept)  # cached, so this run never looks its input up
    stray = Path(store.url) / "results" / "mine" / "table.csv"
    partial = Path(store.url) / "results" / kept.key[:2] / f"{kept.key}.arrays.0.partial"
    stray.parent.mkdir()
    for path in (stray, partial):
        path.touch()
        os.utime(path, (0, 0))
    assert "Removed 1 files" in coordinator("gc").stdout
    coordinator("gc", "--keep", 1, "--dry-run")
    assert store.has(old.key)
    coordinator("gc", "--keep", 1)
    assert [store.has(job.key) for job in (shared, kept, old)] == [True, True, False]
    assert (stray.exists(), partial.exists(), len(Board(store).runs())) == (True, False, 1)


def test_gc_spares_a_run_that_only_seems_lost_and_the_parts_of_its_results(store, coordinator):
    board, part = Board(store), store.give(Result(summary={"a": "shard"}))
    whole, other = (store.give(Result(summary={"n": n}, keeps=[part.key])) for n in range(2))
    for run, process, result in [("stopped", process_mark(), whole), ("dead", f"{os.getpid()}:0", other)]:
        board.post(run, "status", Status(run, "", whoami(), "running", 0, 1, process=process))
        board.post(run, "keys", [result.key])
    coordinator("gc", "--keep", 0)
    assert (board.runs(), store.has(whole.key), store.has(other.key)) == (["stopped"], True, False)


def test_a_closed_pipe_is_no_error_and_a_full_disk_is_one(tmp_path):
    def status(output):
        done = subprocess.run([PROGRAMS / "coordinator", "status"], cwd=tmp_path, stdout=output, stderr=-1)
        return done.returncode, done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        assert status(closed) == (0, b"")
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    with Path("/dev/full").open("w") as full:
        assert status(full) == (2, b"cannot write the output: No space left on device\n")


STUCK_THREAD = """
import threading, time
from speechgrid_coordinator import cli
cli.CLOSING_SECONDS = 0.5
with cli.guarded():
    threading.Thread(target=time.sleep, args=[600]).start()
    print("publishing")
    time.sleep(600)
"""


def test_an_interrupt_does_not_wait_for_a_thread_that_never_ends(rig):
    rig.expect(command := rig.start(sys.executable, "-c", STUCK_THREAD), "publishing")
    command.send_signal(signal.SIGINT)
    rig.finish(command, status=130, seconds=20)


def screen(status, width=80, height=24):
    console = Console(width=width, height=height, color_system=None)
    with console.capture() as captured:
        console.print(render(status, height))
    return captured.get()


@given(st.integers(0, 30), st.integers(0, 200), st.integers(0, 20), st.integers(0, 20), st.text(min_size=1))
def test_the_dashboard_fits_80_by_24_whatever_it_shows(stages, workers, problems, rows, text):
    status = Status("run", text, "me", "running", 0, 9, text, problems=[text] * problems, rows=[text] * rows)
    status.stages = [Stage(f"{text}{number}", 10, 1, 2, 1, 3, 99.0) for number in range(stages)]
    status.workers = [WorkerView(f"{text}{number}", 8, [(text * 40, 3.0)] * 2) for number in range(workers)]
    shown = screen(status)
    assert shown.count("\n") <= 24
    assert "\x1b" not in shown
    assert ("slots busy" in shown, "problems" in shown) == (workers > 0, problems > 0)


def test_users_text_is_never_markup_or_an_escape():
    text = "[red]<b>[/x]:smile:\x1b[2J"
    status = Status(
        "r",
        text,
        "me",
        "running",
        0,
        1,
        text,
        [Stage(text, 1)],
        [WorkerView("w", 1, [(text, 1)])],
        [text],
        [text],
    )
    assert screen(status, width=120).count(r"[red]<b>[/x]:smile:\x1b[2J") == 6

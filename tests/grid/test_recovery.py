"""Whatever befalls a real study on a real Redis, its tables are those of an undisturbed run."""

import json
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.grid.rig import family, is_dead, running_jobs, slots_of, tables, until


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, demo_corpus):
    study = {"kind": "gibberish", "corpus": "demo", "tasks": {"The": ["the"]}, "mixtures": [1, 2, 3, 4]}
    corpus = {"path": str(demo_corpus), "include": {"speaker": ["f1", "f2", "f3", "m1", "m2", "m3"]}}
    path = tmp_path_factory.mktemp("undisturbed") / "experiment.yaml"
    path.write_text(json.dumps({"corpora": {"demo": corpus}, "experiments": {"study": study}}))
    return path


@pytest.fixture(scope="module")
def undisturbed(experiment, coordinator_in):
    coordinator_in(experiment.parent, "submit", experiment)
    return tables(experiment.parent / "results")


@pytest.fixture
def submit(rig, experiment, redis_url, undisturbed):
    return lambda *options: rig.coordinator("submit", experiment, "--broker", redis_url, *options)


@pytest.fixture
def ends_well(rig, undisturbed):
    def check(coordinator):
        output = rig.finish(coordinator)
        assert tables(rig.folder / "results") == undisturbed
        return output

    return check


@pytest.fixture
def caught(rig, redis_url, submit):
    """Start a worker and a run, and hold the worker's one slot still in the middle of a job."""

    def catch(*options):
        worker, coordinator = rig.worker(redis_url), submit(*options)
        (slot,) = until(lambda: slots_of(worker), 60, pause=0.002)
        slot.suspend()
        until(lambda: running_jobs(redis_url))
        return coordinator, worker, slot

    return catch


def test_a_jobs_process_is_killed(caught, ends_well):
    coordinator, _, slot = caught()
    slot.kill()
    assert "its process was killed" in ends_well(coordinator)


def test_a_whole_worker_is_killed(caught, ends_well, rig, redis_url):
    coordinator, worker, slot = caught()
    worker.kill()
    slot.resume()
    until(lambda: is_dead(slot))
    rig.worker(redis_url)
    assert "trying again" in ends_well(coordinator)


def test_the_coordinator_is_killed_and_the_file_submitted_again(
    caught, ends_well, submit, store, rig, redis_url
):
    rig.environment["SPEECHGRID_LEASE"] = "15"  # the job must end before its run is taken for dead
    rig.finish(submit("--dry-run"))  # so that the job that is caught is no planning job
    coordinator, _, slot = caught()
    (key,) = until(lambda: running_jobs(redis_url))
    coordinator.kill()
    slot.resume()
    until(lambda: store.has(key))
    assert " jobs: 0 cached" not in ends_well(submit())


def test_redis_is_restarted_empty(caught, ends_well, rig, redis_server, store):
    coordinator, _, slot = caught()
    (key,) = until(lambda: running_jobs(redis_server.url))
    redis_server.kill()
    slot.resume()
    rig.expect(coordinator, "is down")
    until(lambda: store.has(key))
    time.sleep(1)  # for the finished job's report to be lost
    redis_server.start()
    assert "trying again" in ends_well(coordinator)


def test_a_worker_is_frozen_past_its_lease_and_woken(caught, ends_well, rig, redis_url):
    coordinator, worker, _ = caught()
    for process in family(worker):
        process.suspend()
    rig.expect(coordinator, "its worker fell silent")
    other = rig.worker(redis_url)
    until(lambda: slots_of(other))
    for process in family(worker):
        process.resume()
    ends_well(coordinator)


def test_files_in_the_store_are_truncated(experiment, submit, ends_well, rig, redis_url, store):
    shutil.copytree(experiment.parent / ".speechgrid", store.url)
    for number, receipt in enumerate(sorted(Path(store.url).glob("results/*/*.json"))):
        files = sorted(receipt.parent.glob(f"{receipt.stem}.*"))
        victim = files[number % len(files)]
        victim.write_bytes(victim.read_bytes()[:-10])
    rig.worker(redis_url)
    assert " jobs: 0 cached" in ends_well(submit())


def test_a_detached_run_is_followed_through_the_broker(submit, undisturbed, rig, redis_url):
    announced = rig.finish(submit("--detach"))
    try:
        watcher = rig.coordinator("watch", "--broker", redis_url, "--store", "elsewhere")
        rig.expect(watcher, "no workers")
        rig.worker(redis_url)
        assert announced.partition("Run ")[2].split()[0] in rig.finish(watcher)
    except BaseException:
        rig.finish(rig.coordinator("cancel"))
        raise
    (log,) = (rig.folder / "results").glob("*.log")
    until(lambda: "Report:" in log.read_text())
    assert tables(rig.folder / "results") == undisturbed


@pytest.fixture
def small_disk(rig):
    """A 32 MB file system in a mount namespace of its own, which needs no privilege."""
    (mount := rig.folder / "disk").mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    script = 'mount -t tmpfs -o size=32m none "$0"'
    if not shutil.which("unshare") or subprocess.run([*command, script, mount], check=False).returncode:
        pytest.skip("cannot mount a small file system here")
    holder = rig.start(*command, f"{script} && echo mounted && exec sleep 600", mount)
    rig.expect(holder, "mounted")
    return Path(f"/proc/{holder.pid}/root{mount}")


def test_the_disk_fills_up_and_is_freed(caught, ends_well, rig, small_disk):
    coordinator, _, slot = caught("--store", small_disk / "store")
    with suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(33 << 20))
    slot.resume()
    rig.expect(coordinator, "No space left on device")
    (small_disk / "ballast").unlink()
    ends_well(coordinator)

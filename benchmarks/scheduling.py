"""What the scheduler and the queue cost, measured with jobs that only sleep."""

import resource
import sys
import time
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import redis

from benchmarks.measure import show
from speechgrid_coordinator.grid import Finished, Options, run_plans
from speechgrid_shared.broker import BEAT
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.drill import Drill
from speechgrid_shared.store import Store
from tests.grid.rig import Rig, family, wave

EMPTY_JOBS = 5000


def sleepers(count: int, seconds: float, name: str = "") -> list[Job]:
    return [Job(Drill(name=f"{name}{n}", seconds=seconds), cost=seconds) for n in range(count)]


def run(folder: Any, jobs: list[Job], broker: str | None = None) -> Finished:
    finished = run_plans(wave(*jobs), Store(f"{folder}/store"), Options(broker=broker, progress=False))
    assert not finished.cached and not finished.failed
    return finished


def busy_share(rig: Rig) -> None:
    _, url = rig.redis()
    for worker in [rig.worker(url, 16) for _ in range(4)]:
        rig.expect(worker, "is ready")
    finished = run(rig.folder, sleepers(64 * 15, 2), url)
    show(
        "share of time that 64 slots are busy, on 2 s jobs",
        finished.ran * 2 / 64 / finished.seconds,
        least=0.9,
    )


def big_graph(size: int, folder: str) -> None:
    """Shards, sums of ten shards, and many readers of each sum. Prints seconds and peak megabytes."""
    began = time.perf_counter()
    shards = sleepers(size * 10 // 20, 0)
    sums = [Job(Drill(inputs=tuple(shards[start : start + 10]))) for start in range(0, len(shards), 10)]
    readers = [Job(Drill(name=str(n), inputs=(each, sums[0]))) for each in sums for n in range(9)]
    assert run(folder, readers).ran == size
    print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)


def growth(rig: Rig) -> None:
    (small, _), (large, megabytes) = (
        map(float, rig.finish(rig.start(sys.executable, "-m", __name__, size, size), seconds=900).split())
        for size in (10_000, 100_000)
    )
    show("seconds to plan and run 100,000 empty jobs", large)
    show("that over the time of 10,000 (10 is linear)", large / small, most=12)
    show("the coordinator's peak memory, MB", megabytes, most=1000)


BARE_CELERY = """
import os, celery, redis
app = celery.Celery("bare", broker=os.environ["BARE_BROKER"])
app.conf.update(task_ignore_result=True, worker_disable_prefetch=os.environ["BARE_PREFETCH"] == "no")
client = redis.Redis.from_url(os.environ["BARE_BROKER"])

@app.task(name="nothing")
def nothing():
    client.incr("done")
"""


def bare_rate(rig: Rig, prefetch: str) -> float:
    """A prefork worker whose task only counts itself."""
    from celery import Celery

    _, url = rig.redis()
    (rig.folder / "bare.py").write_text(BARE_CELERY)
    rig.environment |= {"BARE_BROKER": url, "BARE_PREFETCH": prefetch}
    quiet = ("--without-mingle", "--without-gossip", "--without-heartbeat")
    worker = rig.start(sys.executable, "-m", "celery", "-A", "bare", "worker", "-c", 2, *quiet)
    with Celery(broker=url) as app, app.producer_or_acquire() as producer, redis.from_url(url) as client:
        for count in (100, EMPTY_JOBS):  # the first round warms it up
            client.set("done", 0)
            began = time.perf_counter()
            for _ in range(count):
                app.send_task("nothing", producer=producer)
            while int(client.get("done")) < count:
                assert worker.poll() is None, rig.output(worker)
                time.sleep(0.01)
        return EMPTY_JOBS / (time.perf_counter() - began)


def our_rate(rig: Rig) -> float:
    _, url = rig.redis()
    rig.worker(url, 2)
    run(rig.folder, sleepers(100, 0, "warm-up"), url)
    return EMPTY_JOBS / run(rig.folder, sleepers(EMPTY_JOBS, 0), url).seconds


def message_costs(rig: Rig, count: int = 3000) -> tuple[float, float, float]:
    """CPU seconds for each empty job, the coordinator's and all others', and the wait for a run's first."""
    server, url = rig.redis()
    worker = rig.worker(url, 2)
    run(rig.folder, sleepers(20, 0, "warm-up"), url)
    jobs, others = sleepers(count, 0), [*family(server), *family(worker)]

    def spent() -> tuple[float, float]:
        return time.process_time(), sum(sum(process.cpu_times()[:2]) for process in others)

    before = spent()
    run(rig.folder, jobs, url)
    after = spent()
    first = []
    for trial in range(10):
        time.sleep(BEAT * trial / 10)  # for each phase of the worker's heartbeat
        first.append(run(rig.folder, sleepers(1, 0, f"first {trial}"), url).seconds)
    return (after[0] - before[0]) / count, (after[1] - before[1]) / count, mean(first)


def on_a_rig(measure: Any, *arguments: str) -> Any:
    with TemporaryDirectory() as folder, Rig(folder) as rig:
        return measure(rig, *arguments)


def main() -> None:
    ours, bare = on_a_rig(our_rate), max(on_a_rig(bare_rate, prefetch) for prefetch in ("yes", "no"))
    show("empty jobs a second through Redis, each with a stored receipt", ours)
    show("that over bare Celery's rate, with or without prefetch as is faster", ours / bare, least=0.7)
    on_a_rig(busy_share)
    on_a_rig(growth)


if __name__ == "__main__":
    big_graph(int(sys.argv[1]), sys.argv[2])

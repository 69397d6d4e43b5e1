"""Kill job processes, workers, Redis and the coordinator at random, and check every result.

The jobs sleep and add up their inputs, so the right answers are known without running anything.
"""

import random
import sys
import time
from collections import Counter
from contextlib import suppress
from subprocess import Popen
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measure import show
from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store
from tests.grid.rig import Rig, drill, free_ports, running_jobs, slots_of, until, wave

SEED, KILLS, JOBS = 1, 100, 600
VICTIMS = {"job's process": 55, "fork server": 5, "worker": 20, "Redis": 10, "coordinator": 10}


def graph(number: int) -> dict[Job, int]:
    """Random jobs with their right totals."""
    rng, totals = random.Random(SEED + number), {}
    for _ in range(JOBS):
        value, inputs = rng.randrange(10**6), rng.sample(list(totals), min(len(totals), rng.randrange(3)))
        job = drill(value, *inputs, seconds=rng.uniform(0.05, 0.5))
        totals[job] = value + sum(totals[source] for source in inputs)
    return totals


def busy_slots(workers: list[Popen], coordinator: Popen) -> list[psutil.Process]:
    """Wait for some, or on a slow machine the workers would always be killed before they had started."""
    until(lambda: any(map(slots_of, workers)) or coordinator.poll() is not None, 300, pause=0.1)
    return [slot for worker in workers for slot in slots_of(worker)]


def survive(rig: Rig) -> None:
    rng, kills, wrong, graphs = random.Random(SEED), Counter[str](), 0, 0
    store, (port,) = Store(str(rig.folder / "store")), free_ports(1)
    redis, url = rig.redis(port)
    workers = [rig.worker(url, 3) for _ in range(3)]
    while kills.total() < KILLS:
        submit = (sys.executable, "-m", __name__, graphs, store.url, url)
        coordinator = rig.start(*submit)
        while kills.total() < KILLS:
            time.sleep(rng.uniform(0.2, 1.2))
            (victim,), index = rng.choices(list(VICTIMS), list(VICTIMS.values())), rng.randrange(len(workers))
            if coordinator.poll() is not None:
                break
            if victim == "coordinator":
                coordinator.kill()
                coordinator = rig.start(*submit)
            elif victim == "Redis":
                redis.kill()
                redis.wait()
                redis, _ = rig.redis(port)
            elif victim == "worker":
                workers[index].kill()
                workers[index] = rig.worker(url, 3)
            elif slots := busy_slots(workers, coordinator):
                with suppress(psutil.NoSuchProcess):
                    slot = slots[kills.total() % len(slots)]
                    (slot.parent() if victim == "fork server" else slot).kill()
            else:
                continue
            kills[victim] += 1
        rig.finish(coordinator, seconds=600)
        for job, total in graph(graphs).items():
            wrong += not store.verify(job.key) or int(store.arrays(job.key)["total"]) != total
        graphs += 1
    print("  killed:", ", ".join(f"{victim} {count}" for victim, count in kills.items()))
    show(f"wrong or missing results of {graphs * JOBS}, after {KILLS} kills", wrong, most=0)


def restart(rig: Rig) -> None:
    _, url = rig.redis()
    doomed = rig.worker(url)
    rig.start(sys.executable, "-m", __name__, "endless", rig.folder / "store", url)
    until(lambda: running_jobs(url), 120)
    heir = rig.worker(url)
    rig.expect(heir, "taking jobs")
    doomed.kill()
    killed = time.monotonic()
    until(lambda: slots_of(heir), 120)
    show(
        "seconds until a killed worker's job restarts, at the default lease",
        time.monotonic() - killed,
        most=30,
    )


def main() -> None:
    with TemporaryDirectory() as folder, Rig(folder) as rig:
        restart(rig)
    with TemporaryDirectory() as folder, Rig(folder, SPEECHGRID_LEASE="3") as rig:
        survive(rig)


if __name__ == "__main__":  # the coordinator
    which, store_url, broker = sys.argv[1:]
    jobs = [drill(0, seconds=600)] if which == "endless" else graph(int(which))
    sys.exit(run_plans(wave(*jobs), Store(store_url), Options(broker=broker)).failed > 0)

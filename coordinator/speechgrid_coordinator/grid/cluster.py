"""The executor for many machines: Celery workers that listen to a Redis.

Local jobs stay on this machine. Other planning jobs fill its slots first, and only then those of any workers.
"""

import json
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

from msgspec import to_builtins

from speechgrid_coordinator.grid.executor import TICK, Executor
from speechgrid_coordinator.grid.leases import Attempt, Leases, Queue
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared import broker
from speechgrid_shared.broker import BEAT, EXPIRY, TASK, BrokerDown, BrokerRefused, Notice, Presence, key
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import Job, Needs
from speechgrid_shared.messages import PARAMS_LIMIT, Report, Ticket
from speechgrid_shared.results import Result
from speechgrid_shared.staging import AudioUnavailable, open_in_place, stage
from speechgrid_shared.store import Damaged, Store

UPLOADS = 8  # jobs whose audio is staged at once
REFUSALS = ("failed", "bad input", "unfit")


class Cluster(Executor):
    def __init__(self, store: Store, options: Options):
        self._broker = broker.Broker(options.broker or "")
        super().__init__(store, options, preload=False)
        self._app, self._run = broker.celery_app(self._broker.address), options.run_id
        self._queues: dict[tuple[Needs, bool], Queue] = {}
        self._declined: set[str] = set()  # jobs whose audio some worker lacked
        self._leases = Leases(options.lease)
        self._uploader = ThreadPoolExecutor(UPLOADS)
        self._staging: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # by digest
        self._outbox: deque[tuple[Attempt, str, Ticket]] = deque()
        self._workers: list[WorkerView] = []
        self._waiting = ""
        self._give_up_at = self._next_look = 0.0
        self._reached = self._closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    def expect(self, jobs: Iterable[Job]) -> None:
        for needs in {job.needs for job in jobs if not (job.needs.local or job.params.planning)}:
            self._queue(needs, declined=False)

    def has_room(self, job: Job) -> bool:
        """Queue few jobs, since a later job may be more urgent; but enough short ones to keep workers fed."""
        if self._stays(job):
            return super().has_room(job)
        queue = self._queue(job.needs, declined=False)
        if job.params.planning:
            return queue.out < queue.slots
        return queue.out <= queue.slots or (queue.out < 4 * queue.slots + 64 and queue.cost < queue.slots)

    def start(self, job: Job, name: str) -> None:
        if self._stays(job):
            return super().start(job, name)
        shared_disk, ticket = self._store.files.shared_disk, self._ticket(job)
        queue = self._queue(job.needs, declined=shared_disk and job.key in self._declined)
        queue.out += 1
        send = partial(self._send, queue, job, name)
        if (job.audio and not shared_disk) or job.key in self._declined or _is_long(ticket):
            return self._after(self._uploader.submit(self._upload, job, ticket), send)
        return send(ticket)

    def collect(self) -> list[Report]:
        try:
            if self._outbox:
                self._publish()
            if self._queues and self.now() >= self._next_look:
                self._look_around()
        except BrokerDown as error:
            self._give_up_at = self._give_up_at or self.now() + 2 * self._options.lease
            if not self._reached and (isinstance(error, BrokerRefused) or self.now() > self._give_up_at):
                raise
            self._waiting = str(error)
            self._leases.excuse(self.now())
        return super().collect()

    def view(self) -> tuple[list[WorkerView], str]:
        local, waiting = super().view()
        return [*self._workers, *(view for view in local if view.jobs)], self._waiting or waiting

    def close(self) -> None:
        self._closed = True
        super().close()
        self._uploader.shutdown(wait=False, cancel_futures=True)
        if self._reached:
            with suppress(BrokerDown), self._broker.client() as client:
                client.delete(key("reports", self._run), *(key(each.name) for each in self._queues.values()))
                self._announce(patience=0)  # workers drop whatever they still run for us
        self._app.close()
        self._broker.close()

    def _stays(self, job: Job) -> bool:
        return job.needs.local or (job.params.planning and super().has_room(job))

    def _queue(self, needs: Needs, *, declined: bool) -> Queue:
        if (needs, declined) not in self._queues:
            self._queues[needs, declined] = Queue(f"queue:{self._run}:{len(self._queues)}")
            self._next_look = 0.0
        return self._queues[needs, declined]

    def _upload(self, job: Job, ticket: Ticket) -> Ticket | Report:
        """Store what a worker will need. If the audio has changed here, no worker can do better."""
        files = self._store.files
        try:
            for audio in (file for listed in job.audio for file in self._store.audio_files(listed).values()):
                if files.shared_disk:
                    open_in_place(audio).close()
                elif not self._closed:  # Python waits for this thread before it exits
                    with self._staging[audio.digest]:
                        stage(files, audio)
            if _is_long(ticket):
                given = self._store.give(Result(summary={"params": ticket.params}))
                return ticket._replace(params="", params_key=given.key)
        except Damaged as error:
            return Report(job.key, "damaged", error.key)
        except AudioUnavailable as error:
            return Report(job.key, "bad input", str(error))
        except StoreUnavailable as error:
            return Report(job.key, "no store", str(error))
        return ticket

    def _send(self, queue: Queue, job: Job, name: str, ticket: Ticket | Report) -> None:
        queue.out -= 1
        if isinstance(ticket, Report):
            self._reports.append(ticket)
        else:
            self._outbox.append((self._leases.grant(job, queue, self.now()), name, ticket))

    def _publish(self) -> None:
        """No queue is declared, or Redis would keep its binding for ever."""
        with self._broker.client(), self._app.producer_or_acquire() as producer:
            send = partial(self._app.send_task, TASK, producer=producer, declare=[], kwargsrepr="{}")
            while self._outbox:
                attempt, name, ticket = self._outbox[0]
                send((attempt.number, to_builtins(ticket)), queue=attempt.queue.name, argsrepr=name[:200])
                self._outbox.popleft()

    def _listen(self) -> None:
        last = b"0"
        while not self._closed:
            try:
                with self._broker.client() as client:
                    streams = client.xread({key("reports", self._run): last}, block=1000)
                for last, fields in streams[0][1] if streams else ():  # noqa: B007
                    self._inbox.put(partial(self._receive, *json.loads(fields[b"report"])))
            except (BrokerDown, ValueError, AttributeError):  # the last two, if it is closed under us
                time.sleep(TICK)

    def _receive(self, number: int, fields: list[Any]) -> None:
        report = Report(*fields)
        attempt = self._leases.attempts.get(report.key)
        # Of an attempt that lapsed, only a success still matters.
        if report.verdict == "done" or (attempt and attempt.number == number):
            self._leases.release(report.key)
            if attempt and attempt.job.params.planning and report.verdict in REFUSALS:
                super().start(attempt.job, "")  # that worker may not see the user's files as they are here
                return
            self._reports.append(report)
            if report.verdict == "unfit":
                self._declined.add(report.key)

    def _look_around(self) -> None:
        if self._announce(patience=4 * self._options.lease):
            self._leases.excuse(self.now())
        self._reached, queues = True, {queue.name: queue for queue in self._queues.values()}
        with self._broker.client() as client:
            for name, queue in queues.items():
                length, _ = client.pipeline().llen(key(name)).expire(key(name), EXPIRY).execute()
                queue.see_length(length, self.now())
        roster = [seen for seen in self._broker.roster("workers", Presence) if seen[1] <= self._options.lease]
        for name, queue in queues.items():
            queue.slots = sum(worker.slots for _, _, worker in roster if worker.queues.get(name) == "")
        self._workers = [self._see(*seen) for seen in roster if seen[2].queues.keys() & queues.keys()]
        self._reports += self._leases.lapse(self.now())
        self._waiting = self._why_waiting({name: worker for name, _, worker in roster})
        self._next_look = self.now() + (BEAT if all(queue.slots for queue in queues.values()) else TICK / 2)

    def _see(self, name: str, age: float, worker: Presence) -> WorkerView:
        """Renew the leases of a worker's jobs, and describe it."""
        refusals = [worker.queues.get(queue.name, "") for queue in self._queues.values()]
        view = WorkerView(name, worker.slots, refusal=refusals[0] if all(refusals) else "")
        for run, job_key, seconds in worker.jobs:
            view.jobs.append((job_key if run == self._run else f"a job of run {run}", seconds + age))
            if run == self._run:
                self._leases.see_running(job_key, name, self.now() - age)
        return view

    def _why_waiting(self, workers: dict[str, Presence]) -> str:
        if not workers:
            return f"no workers listen to {self._broker.address}; start one with `worker --broker URL`"
        unserved = [queue.name for queue in self._queues.values() if queue.waiting and not queue.slots]
        for queue, (name, worker) in product(unserved, workers.items()):
            if refusal := worker.queues.get(queue):
                return f"no worker can take some jobs; {name}: {refusal}"
        theirs = all(sum(run != self._run for run, _, _ in w.jobs) >= w.slots for w in workers.values())
        return "the workers are busy with other runs" if theirs else ""

    def _announce(self, *, patience: float) -> bool:
        """Tells whether Redis had forgotten the run."""
        queues = {queue.name: route for route, queue in self._queues.items()}
        notice = Notice(self._store.url, broker.versions(), queues, patience)
        return self._broker.sign("runs", self._run, notice)


def _is_long(ticket: Ticket) -> bool:
    return len(json.dumps(ticket.params)) > PARAMS_LIMIT

"""The executor for many machines: Celery workers that listen to a Redis. Local jobs stay on this machine."""

import json
import threading
import time
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from msgspec import to_builtins

from speechgrid_coordinator.grid.executor import TICK
from speechgrid_coordinator.grid.leases import Leases
from speechgrid_coordinator.grid.local import LocalExecutor
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared import broker
from speechgrid_shared.broker import BEAT, EXPIRY, TASK, BrokerDown, BrokerRefused, Notice, key
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import Job, Needs
from speechgrid_shared.messages import PARAMS_LIMIT, Report, Ticket
from speechgrid_shared.results import Result
from speechgrid_shared.staging import AudioUnavailable, open_in_place, stage
from speechgrid_shared.store import Damaged, Store

UPLOADS = 8  # jobs whose audio is staged at once


@dataclass
class _Queue:
    name: str
    leases: Leases
    slots: int = 0  # of the workers that serve it
    uploads: int = 0


class Cluster(LocalExecutor):
    def __init__(self, store: Store, options: Options):
        self._broker = broker.Broker(options.broker or "")
        super().__init__(store, options, preload=False)
        self._app, self._run = broker.celery_app(self._broker.address), options.run_id
        self._queues: dict[tuple[Needs, bool], _Queue] = {}
        self._declined: set[str] = set()  # jobs whose audio some worker lacked
        self._numbers = count(1)
        self._uploader = ThreadPoolExecutor(UPLOADS)
        self._staging: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # by digest
        self._outbox: deque[tuple[_Queue, str, int, Ticket]] = deque()
        self._workers: list[WorkerView] = []
        self._waiting = ""
        self._give_up_at = self._next_look = 0.0
        self._reached = False
        threading.Thread(target=self._listen, daemon=True).start()

    def has_room(self, job: Job) -> bool:
        """Queue few jobs, since a later job may be more urgent; but enough short ones to keep workers fed."""
        if job.needs.local:
            return super().has_room(job)
        queue = self._queue(job.needs, declined=False)
        out = len(queue.leases.attempts) + queue.uploads
        return out <= queue.slots or (out < 4 * queue.slots + 64 and queue.leases.cost < queue.slots)

    def start(self, job: Job, name: str) -> None:
        if job.needs.local:
            super().start(job, name)
            return
        shared_disk, ticket = self._store.files.shared_disk, self._ticket(job)
        queue = self._queue(job.needs, declined=shared_disk and job.key in self._declined)
        queue.uploads += 1
        send = partial(self._send, queue, job, name)
        if (job.audio and not shared_disk) or job.key in self._declined or _is_long(ticket):
            self._uploader.submit(self._relay, partial(self._upload, job, ticket), send)
        else:
            send(ticket)

    def collect(self) -> list[Report]:
        try:
            self._publish()
            if self._queues and self.now() >= self._next_look:
                self._look_around()
        except BrokerDown as error:
            self._give_up_at = self._give_up_at or self.now() + 2 * self._options.lease
            if not self._reached and (isinstance(error, BrokerRefused) or self.now() > self._give_up_at):
                raise
            self._waiting = str(error)
            self._excuse()
        return super().collect()

    def view(self) -> tuple[list[WorkerView], str]:
        local, waiting = super().view()
        return [*self._workers, *(view for view in local if view.jobs)], self._waiting or waiting

    def close(self) -> None:
        super().close()
        self._uploader.shutdown(wait=False, cancel_futures=True)
        with suppress(BrokerDown), self._broker.client() as client:
            if self._reached:
                client.delete(
                    key("reports", self._run), *(key(queue.name) for queue in self._queues.values())
                )
                self._announce(patience=0)  # workers drop whatever they still run for us
        self._app.close()
        self._broker.close()

    def _queue(self, needs: Needs, *, declined: bool) -> _Queue:
        if (needs, declined) not in self._queues:
            name = f"queue:{self._run}:{len(self._queues)}"
            self._queues[needs, declined] = _Queue(name, Leases(self._options.lease))
            self._app.amqp.queues.add(name, no_declare=True)  # or Redis would keep its binding for ever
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

    def _send(self, queue: _Queue, job: Job, name: str, ticket: Ticket | Report) -> None:
        queue.uploads -= 1
        if isinstance(ticket, Report):
            self._reports.append(ticket)
        else:
            queue.leases.grant(job, number := next(self._numbers), self.now())
            self._outbox.append((queue, name, number, ticket))

    def _publish(self) -> None:
        while self._outbox:
            queue, name, number, ticket = self._outbox[0]
            shown = {"task_id": f"{self._run}-{number}", "argsrepr": name[:200]}  # by Celery's monitors
            with self._broker.client():
                self._app.send_task(TASK, (number, to_builtins(ticket)), queue=queue.name, **shown)
            self._outbox.popleft()

    def _listen(self) -> None:
        last = b"0"
        while not self._closed:
            try:
                with self._broker.client() as client:
                    streams = client.xread({key("reports", self._run): last}, block=1000)
            except (BrokerDown, ValueError, AttributeError):  # the last two, if it is closed under us
                time.sleep(TICK)
                continue
            for last, fields in streams[0][1] if streams else ():  # noqa: B007
                self._inbox.put(partial(self._receive, *json.loads(fields[b"report"])))

    def _receive(self, number: int, fields: list[Any]) -> None:
        report = Report(*fields)
        attempts = [queue.leases.attempts.get(report.key) for queue in self._queues.values()]
        # Of an attempt that lapsed, only a success still matters.
        if report.verdict == "done" or any(attempt and attempt.number == number for attempt in attempts):
            self._reports.append(report)
            for queue in self._queues.values():
                queue.leases.release(report.key)
            if report.verdict == "unfit":
                self._declined.add(report.key)

    def _look_around(self) -> None:
        if self._announce(patience=4 * self._options.lease):
            self._excuse()
        queues, self._reached = list(self._queues.values()), True
        with self._broker.client() as client:
            pipeline = client.pipeline(transaction=False)
            for queue in queues:
                pipeline.llen(key(queue.name)).expire(key(queue.name), EXPIRY)
            lengths = pipeline.execute()[::2]
        sightings = sorted(self._broker.roster("workers").items())
        roster, now = {name: seen for name, seen in sightings if seen.age <= self._options.lease}, self.now()
        self._workers = [view for name, seen in roster.items() if (view := self._see(name, seen, now))]
        reasons = []
        for queue, length in zip(queues, lengths, strict=True):
            answers = {name: entry["queues"].get(queue.name) for name, (_, entry) in roster.items()}
            queue.slots = sum(
                roster[name].entry["slots"] for name, refusal in answers.items() if refusal == ""
            )
            queue.leases.see_queue(length, now)
            self._reports += queue.leases.lapse(now)
            if length and not queue.slots:
                reasons += [
                    f"no worker can take some jobs; {name}: {why}" for name, why in answers.items() if why
                ]
        if not roster:
            reasons.append(
                f"no workers listen to {self._broker.address}; start one with `worker --broker URL`"
            )
        elif any(lengths) and not any(a.worker for queue in queues for a in queue.leases.attempts.values()):
            busy = self._workers and all(len(view.jobs) >= view.slots for view in self._workers)
            reasons += ["the workers are busy with other runs"] if busy else []
        self._waiting = reasons[0] if reasons else ""
        self._next_look = now + (BEAT if all(queue.slots for queue in queues) else TICK / 2)

    def _see(self, name: str, sighting: broker.Sighting, now: float) -> WorkerView | None:
        """Renew the leases of a worker's jobs, and describe it if it has looked at this run."""
        age, entry = sighting
        answers = [
            entry["queues"][queue.name] for queue in self._queues.values() if queue.name in entry["queues"]
        ]
        jobs = []
        for run, job_key, seconds in entry["jobs"]:
            jobs.append((job_key if run == self._run else f"a job of run {run}", seconds + age))
            for queue in self._queues.values() if run == self._run else ():
                queue.leases.see_running(job_key, name, now - age)
        return WorkerView(name, entry["slots"], jobs, answers[0] if all(answers) else "") if answers else None

    def _excuse(self) -> None:
        for queue in self._queues.values():
            queue.leases.excuse(self.now())

    def _announce(self, *, patience: float) -> bool:
        """Tells whether Redis had forgotten the run."""
        queues = {queue.name: route for route, queue in self._queues.items()}
        notice = Notice(self._store.url, broker.versions(), queues, patience)
        return self._broker.sign("runs", self._run, to_builtins(notice))


def _is_long(ticket: Ticket) -> bool:
    return len(json.dumps(ticket.params)) > PARAMS_LIMIT

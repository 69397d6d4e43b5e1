"""The executor for many machines: Celery workers that listen to a Redis."""

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from speechgrid_coordinator.grid.executor import TICK, name_of
from speechgrid_coordinator.grid.leases import Leases
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.broker import (
    BEAT,
    EXPIRY,
    Broker,
    BrokerDown,
    BrokerRefused,
    celery_message,
    key,
    versions,
)
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import AudioUnavailable, Job
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.store import Store

UPLOADS = 8  # jobs whose audio is staged at once


class Cluster:
    def __init__(self, url: str, store: Store, run: str, lease: float):
        self._broker, self._store, self._run, self._lease = Broker(url), store, run, lease
        self._queue, self._reports = key("queue", run), key("reports", run)
        self._staged = not store.files.shared_disk
        self._leases = Leases(lease)
        self._uploader = ThreadPoolExecutor(UPLOADS)
        self._uploads: dict[Future[None], Job] = {}
        self._outbox: list[str] = []
        self._last_report = b"0"
        self._workers: list[WorkerView] = []
        self._running: list[Job] = []
        self._slots = 0
        self._wanted_since: float | None = None
        self._next_look = 0.0
        self._reached = self._closed = False
        self.waiting = ""

    def prepare(self, kinds: set[str]) -> None:
        self._wanted_since = self._wanted_since or time.monotonic()

    def has_room(self) -> bool:
        """Queue few jobs, since a later job may be more urgent; but enough short ones to keep workers fed."""
        out = len(self._leases.attempts) + len(self._uploads)
        return out <= self._slots or (out < 4 * self._slots + 64 and self._leases.cost < self._slots)

    def start(self, job: Job) -> None:
        if self._staged and job.audio:
            self._uploads[self._uploader.submit(self._stage, job)] = job
        else:
            self._publish(job)

    def collect(self) -> list[Report]:
        reports = self._finish_uploads()
        try:
            reports += self._exchange()
            if time.monotonic() >= self._next_look:
                reports += self._look_around()
        except BrokerDown as error:
            assert self._wanted_since
            given_up = (
                isinstance(error, BrokerRefused) or time.monotonic() - self._wanted_since > 2 * self._lease
            )
            if given_up and not self._reached:
                raise
            self.waiting = str(error)
            time.sleep(TICK)
            self._leases.excuse(time.monotonic())
        return reports

    def workers(self) -> list[WorkerView]:
        return self._workers

    def running(self) -> list[Job]:
        return self._running

    def close(self) -> None:
        self._closed = True
        self._uploader.shutdown(wait=False, cancel_futures=True)
        if self._reached:
            with suppress(BrokerDown), self._broker.client() as client:
                client.delete(self._queue, self._reports)
                self._announce(stopped=True)  # workers drop whatever they still run for us
        self._broker.close()

    def _stage(self, job: Job) -> None:
        for audio in job.audio:
            if not self._closed:  # Python waits for this thread before it exits
                self._store.stage(audio)

    def _finish_uploads(self) -> list[Report]:
        reports = []
        for upload in [upload for upload in self._uploads if upload.done()]:
            job = self._uploads.pop(upload)
            try:
                upload.result()
                self._publish(job)
            except AudioUnavailable as error:
                reports.append(Report(job.key, "bad input", str(error)))
            except StoreUnavailable as error:
                reports.append(Report(job.key, "no store", str(error)))
        return reports

    def _publish(self, job: Job) -> None:
        number = self._leases.grant(job, time.monotonic()).number
        arguments = [self._run, number, Ticket.of(job, self._store.url, staged=self._staged)]
        self._outbox.append(celery_message(self._queue, f"{self._run}-{number}", arguments))

    def _exchange(self) -> list[Report]:
        """Send the jobs that are due and wait a tick for reports, in one round trip."""
        with self._broker.client() as client:
            pipeline = client.pipeline(transaction=False)
            if self._outbox:
                pipeline.lpush(self._queue, *self._outbox).expire(self._queue, EXPIRY)
            patience = TICK / 10 if self._uploads else TICK
            pipeline.xread({self._reports: self._last_report}, block=round(1000 * patience))
            streams = pipeline.execute()[-1]
        self._outbox.clear()
        reports = []
        for self._last_report, fields in streams[0][1] if streams else ():
            number, values = json.loads(fields[b"report"])
            report = Report(*values)
            attempt = self._leases.attempts.get(report.key)
            if attempt and attempt.number == number:
                reports.append(_whose_fault(attempt.job, report) if report.verdict == "unfit" else report)
            elif report.verdict == "done":  # of an attempt that lapsed, only a success still matters
                reports.append(report)
            else:
                continue
            self._leases.release(report.key)
        return reports

    def _look_around(self) -> list[Report]:
        wiped = self._announce(stopped=False)
        with self._broker.client() as client:
            queued = client.llen(self._queue)
        roster = self._broker.roster("workers")
        now = time.monotonic()
        if wiped:
            self._leases.excuse(now)
        self._leases.see_queue(queued, now)
        workers, running = [], []
        for name, (age, entry) in sorted(roster.items()):
            if age > self._lease or self._run not in entry["runs"]:
                continue
            workers.append(view := WorkerView(name, entry["slots"], refusal=entry["runs"][self._run]))
            for run, job_key, seconds in entry["jobs"]:
                if run != self._run:
                    view.jobs.append((f"a job of run {run}", seconds + age))
                elif attempt := self._leases.attempts.get(job_key):
                    self._leases.see_running(job_key, name, now - age)
                    view.jobs.append((name_of(attempt.job), seconds + age))
                    running.append(attempt.job)
        self._workers, self._running = workers, running
        self._slots = sum(worker.slots for worker in workers if not worker.refusal)
        self._reached, self._next_look = True, now + (BEAT if self._slots else 0)
        self.waiting = self._why_waiting(anyone=any(age <= self._lease for age, _ in roster.values()))
        return list(self._leases.lapse(now))

    def _announce(self, *, stopped: bool) -> bool:
        entry = {"store": self._store.url, "versions": versions(), "stopped": stopped}
        return self._broker.sign("runs", self._run, entry)

    def _why_waiting(self, *, anyone: bool) -> str:
        if not anyone:
            return f"no workers listen to {self._broker.address}; start one with `worker --broker URL`"
        if not self._workers:
            return "the workers are checking the store"
        if not self._slots:
            return f"no worker can take these jobs; {self._workers[0].name}: {self._workers[0].refusal}"
        if not self._running and all(len(w.jobs) >= w.slots for w in self._workers if not w.refusal):
            return "the workers are busy with other runs"
        return ""


def _whose_fault(job: Job, report: Report) -> Report:
    """A worker lacks something. If the audio has gone or changed here too, no worker will do better."""
    try:
        for audio in job.audio:
            audio.read()
    except AudioUnavailable as error:
        return report._replace(verdict="bad input", message=str(error))
    return report

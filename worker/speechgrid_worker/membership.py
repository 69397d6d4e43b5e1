"""A worker's part in the cluster: show that it lives, choose its queues, report on its jobs."""

import json
import logging
import math
import os
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from speechgrid_shared import broker
from speechgrid_shared.broker import BEAT, EXPIRY, GONE, Broker, BrokerDown, Notice, Presence, key
from speechgrid_shared.errors import InputError
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.pool import Pool
from speechgrid_shared.store import Store, run_file

log = logging.getLogger("worker")

REPORTS_KEPT = 10_000  # of a run; one that is dropped unread costs no more than a lease
STORE_PAUSE = 2  # seconds until a store that failed is checked again
UNFIT_PAUSE = 30  # and until jobs are tried again whose audio was lacking
OVER = "its run seemed to be over"


@dataclass
class _Run:
    notice: Notice
    alive_until: float = 0.0
    refusal: str | None = None  # of all its jobs: empty if there is none, and None until that is known
    check_at: float = 0.0
    lack: str = ""  # why one of its jobs was last declined
    lack_until: float = 0.0


class Member:
    """The heartbeat comes from this process and not from a job's, so no job can hold it up."""

    def __init__(self, redis: Broker, pool: Pool):
        self.name = f"speechgrid-{os.getpid()}@{socket.gethostname()}"
        self._broker, self.pool = redis, pool
        self._runs: dict[str, _Run] = {}
        self._refusals: dict[str, str] = {}  # of each queue; empty if it is served
        self._leave_by = math.inf
        self._left = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Member":
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._heart.join()
        with suppress(BrokerDown), self._broker.client() as client:
            client.hdel(key("workers"), self.name)

    def queues(self) -> set[str]:
        return {queue for queue, refusal in self._refusals.items() if not refusal}

    def leave(self, grace: float) -> None:
        """Jobs that have not ended in `grace` seconds are handed back."""
        self._leave_by = min(self._leave_by, time.monotonic() + grace)

    def attempt(self, number: int, ticket: Ticket) -> Report:
        run = self._runs.get(ticket.run)
        refusal = self._refusal(run) if run else OVER
        if refusal or not run:  # its message was already on the way
            report = Report(ticket.key, "returned", refusal)
        else:
            report = self.pool.attempt(ticket)
            if report.verdict == "unfit":
                run.lack, run.lack_until = report.message, time.monotonic() + UNFIT_PAUSE
            elif report.verdict == "no store":
                run.refusal, run.check_at = report.message, time.monotonic() + STORE_PAUSE
        if report.verdict != "done":
            log.info(f"run {ticket.run}: {ticket.kind} job {ticket.key}: {report.verdict}: {report.message}")
        content = json.dumps([number, report._replace(worker=self.name)], ensure_ascii=False)
        stream, fields = key("reports", ticket.run), {"report": content.encode(errors="replace")}
        with suppress(BrokerDown), self._broker.client() as client:  # the lease covers a report that is lost
            pipeline = client.pipeline(transaction=False)
            pipeline.xadd(stream, fields, maxlen=REPORTS_KEPT).expire(stream, EXPIRY).execute()
        return report

    def _refusal(self, run: _Run) -> str:
        return "it is stopping" if self._leave_by < math.inf else run.refusal or ""

    def _keep_beating(self) -> None:
        said = ""
        while not self._left.is_set():
            if time.monotonic() >= self._leave_by:
                self.pool.drop(lambda _: True, "its worker was stopped")
            try:
                self._follow_runs()
                self._sign()
                news = f"{self.name} is ready on {self._broker.address}, with {self.pool.machine}"
            except BrokerDown as error:
                news = f"{error} (will keep trying)"
                for run in self._runs.values():  # their coordinators cannot be heard meanwhile
                    run.alive_until = time.monotonic() + GONE
            if news != said:
                log.info(said := news)
            self._left.wait(BEAT)

    def _follow_runs(self) -> None:
        now = time.monotonic()
        for name, age, notice in self._broker.roster("runs", Notice):
            run = self._runs.setdefault(name, _Run(notice))
            run.notice, run.alive_until = notice, now - age + notice.patience
        self._runs = {name: run for name, run in self._runs.items() if run.alive_until > now}
        self.pool.drop(lambda ticket: ticket.run not in self._runs, OVER)
        for name, run in self._runs.items():
            if run.check_at <= now:
                run.check_at = math.inf
                # A store that answers at once is served from this beat on. One that hangs holds nothing up.
                (checking := threading.Thread(target=_check, args=(name, run), daemon=True)).start()
                checking.join(BEAT / 10 / len(self._runs))

    def _sign(self) -> None:
        now, refusals = time.monotonic(), {}
        for name, run in self._runs.items():
            for queue, (needs, declined) in run.notice.queues.items() if run.refusal is not None else ():
                lack = self.pool.machine.lacks(needs)
                recent = run.lack if declined and now < run.lack_until else ""
                refusals[queue] = refusal = self._refusal(run) or (f"it {lack}" if lack else recent)
                if refusal != self._refusals.get(queue):
                    log.info(f"run {name}: " + (f"leaving jobs: {refusal}" if refusal else "taking jobs"))
        self._refusals = refusals
        jobs = [(job.ticket.run, job.ticket.key, now - job.began) for job in list(self.pool.running)]
        self._broker.sign("workers", self.name, Presence(self.pool.machine.slots, jobs, refusals))


def _check(name: str, run: _Run) -> None:
    run.refusal = _trouble(name, run.notice)
    if run.refusal:
        run.check_at = time.monotonic() + STORE_PAUSE


def _trouble(run: str, notice: Notice) -> str:
    """A folder of the same name is not enough: it must hold what the coordinator wrote, and take a file."""
    ours = broker.versions()
    if differing := [f"{k} {ours.get(k)}, not {v}" for k, v in notice.versions.items() if ours.get(k) != v]:
        return f"it runs another version ({'; '.join(differing)})"
    try:
        files = Store(notice.store).files
        files.size(run_file(run, "status"))
        files.write(probe := run_file(run, f"probe-{os.urandom(8).hex()}"), [b"{}"])
        files.remove(probe)
    except FileNotFoundError:
        return f"it does not see the coordinator's store at {notice.store}"
    except InputError as error:
        return str(error)
    return ""

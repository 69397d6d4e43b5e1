"""A worker's part in the cluster: show that it lives, follow the runs, report on its jobs."""

import json
import logging
import math
import os
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from speechgrid_shared.broker import BEAT, EXPIRY, Broker, BrokerDown, key
from speechgrid_shared.messages import Report, Ticket
from speechgrid_worker.admission import STORE_PAUSE, UNFIT_PAUSE, Admission
from speechgrid_worker.crew import Crew

log = logging.getLogger("worker")

REPORTS_KEPT = 10_000  # of a run; one that is dropped unread costs no more than a lease


class Member:
    """The heartbeat comes from this process and not from a job's, so no job can hold it up."""

    def __init__(self, broker: Broker, crew: Crew, slots: int):
        self.name = f"{socket.gethostname()}-{os.getpid()}"
        self._broker, self._crew, self.slots = broker, crew, slots
        self._admission = Admission()
        self._leave_by = math.inf
        self._left = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Member":
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._heart.join()
        with suppress(BrokerDown):
            self._broker.strike("workers", self.name)

    def queues(self) -> set[str]:
        return {key("queue", run) for run, refusal in self._answers().items() if not refusal}

    def leave(self, grace: float) -> None:
        """Jobs that have not ended in `grace` seconds are handed back."""
        self._leave_by = min(self._leave_by, time.monotonic() + grace)

    def attempt(self, run: str, number: int, fields: list[Any]) -> None:
        ticket = Ticket(*fields)
        if refusal := self._answers().get(run):  # its message was already on the way
            report = Report(ticket.key, "returned", refusal)
        else:
            report = self._crew.attempt(run, ticket)
        if report.verdict in ("unfit", "no store"):
            self._admission.refuse(
                run, report.message, UNFIT_PAUSE if report.verdict == "unfit" else STORE_PAUSE
            )
        elif report.verdict != "done":
            log.info(
                "run %s: %s job %s: %s: %s", run, ticket.kind, ticket.key, report.verdict, report.message
            )
        stream, content = key("reports", run), json.dumps([number, report._replace(worker=self.name)])
        with suppress(BrokerDown), self._broker.client() as client:  # the lease covers a report that is lost
            pipeline = client.pipeline(transaction=False)
            pipeline.xadd(stream, {"report": content}, maxlen=REPORTS_KEPT).expire(stream, EXPIRY).execute()

    def _answers(self) -> dict[str, str]:
        answers = self._admission.answers()
        return answers if self._leave_by == math.inf else dict.fromkeys(answers, "it is stopping")

    def _keep_beating(self) -> None:
        connected = None
        while not self._left.is_set():
            if time.monotonic() >= self._leave_by:
                self._crew.drop(lambda _: True, "its worker was stopped")
            try:
                self._beat()
            except BrokerDown as error:
                if connected is not False:
                    log.warning("%s (will keep trying)", error)
                connected = False
            else:
                if not connected:
                    log.info("%s is ready, with %d slots, on %s", self.name, self.slots, self._broker.address)
                connected = True
            self._left.wait(BEAT)

    def _beat(self) -> None:
        runs = {run: sighting.entry for run, sighting in self._broker.roster("runs").items()}
        stopped = {run for run, entry in runs.items() if entry["stopped"]}
        self._crew.drop(lambda job: job.run in stopped, "its run was stopped")
        self._admission.consider({run: entry for run, entry in runs.items() if run not in stopped})
        now = time.monotonic()
        jobs = [(job.run, job.key, round(now - job.began, 1)) for job in self._crew.running()]
        self._broker.sign("workers", self.name, {"slots": self.slots, "runs": self._answers(), "jobs": jobs})

"""The processes that run jobs, for a local run and for a Celery worker alike.

Each slot is a ProcessPoolExecutor of one process, so a job that crashes or is killed takes no other with it.
"""

import atexit
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from typing import Any

import psutil

from speechgrid_shared.machine import Machine
from speechgrid_shared.messages import LOG_LIMIT, Report, Ticket

UNKNOWN = 255  # the exit code of a process whose fork server has died, though it may itself live
_starting = threading.Lock()


@dataclass(eq=False)
class Running:
    ticket: Ticket
    began: float = field(default_factory=time.monotonic)
    slot: "_Slot | None" = None  # until there is memory for it
    dropped: str = ""  # why, once it has been


def start_fork_server() -> None:
    """It imports the handlers while the caller goes on, so the sooner the better."""
    if sys.platform == "linux":
        multiprocessing.set_forkserver_preload(["speechgrid_worker.preload"])
        with _without_the_callers_code():
            multiprocessing.forkserver.ensure_running()


class Pool:
    def __init__(self, machine: Machine, *, preload: bool = True):
        """With `preload`, a fork server starts to import the handlers now, once for all slots."""
        self.machine = machine
        self._method = "forkserver" if preload and sys.platform == "linux" else "spawn"
        self._idle: list[_Slot] = []
        self._closed = False
        self._line, self._room = threading.Lock(), threading.Condition()
        self.running: list[Running] = []
        if self._method == "forkserver":
            start_fork_server()

    def wait_for_imports(self) -> None:
        with _without_the_callers_code():
            multiprocessing.get_context(self._method).Process().start()  # type: ignore[attr-defined]

    def attempt(self, ticket: Ticket) -> Report:
        """Blocks the calling thread until the job has ended."""
        if lack := self.machine.lacks(ticket.needs):
            return Report(ticket.key, "unfit", f"this machine {lack}")
        self.running.append(job := Running(ticket))
        slot = self._seat(job)
        try:
            report = slot.attempt(ticket, lambda: self._closed or bool(job.dropped))
        except (OSError, EOFError, BrokenExecutor) as error:
            report = Report(ticket.key, "crashed", f"no process could be started: {error}")
        with self._room:
            self.running.remove(job)
            self._idle.append(slot)
            if self._closed or report.verdict == "crashed":
                self._idle.pop().close()
            self._room.notify_all()
        return Report(ticket.key, "returned", job.dropped) if job.dropped else report

    def drop(self, which: Callable[[Ticket], bool], why: str) -> None:
        for job in list(self.running):
            if which(job.ticket):
                job.dropped = why
                if job.slot:
                    job.slot.kill()

    def close(self) -> None:
        with self._room:
            self._closed = True
            self.drop(lambda _: True, "its pool was closed")
            while self._idle:
                self._idle.pop().close()

    def _seat(self, job: Running) -> "_Slot":
        """Wait in line for memory and the GPU. A slot may keep a model, so it counts as its largest job."""
        needs = job.ticket.needs

        def fits(others: list[_Slot]) -> bool:
            return sum(slot.memory for slot in others) + needs.memory <= self.machine.memory

        def busy() -> list[_Slot]:
            return [other.slot for other in self.running if other.slot and other is not job]

        with self._line, self._room:
            self._room.wait_for(lambda: fits(busy()) and not (needs.gpu and any(s.gpu for s in busy())))
            self._idle.sort(key=lambda slot: (slot.gpu == needs.gpu, -abs(slot.memory - needs.memory)))
            slot = self._idle.pop() if self._idle else _Slot(self._method)
            while not fits(busy() + self._idle):
                self._idle.pop().close()
            slot.memory, slot.gpu = max(slot.memory, needs.memory), slot.gpu or needs.gpu
            job.slot, job.began = slot, time.monotonic()
            return slot


class _Slot:
    def __init__(self, method: str):
        self.memory, self.gpu = 0.0, False
        self._context = multiprocessing.get_context(method)
        self._executor: ProcessPoolExecutor | None = None
        self._process: Any = None

    def attempt(self, ticket: Ticket, dropped: Callable[[], bool]) -> Report:
        if not (self._process and self._process.is_alive()):  # a death while idle is no fault of this job
            self._start()
        assert self._executor
        if dropped():
            self.kill()
        try:
            report = self._executor.submit(_call, "attempt", ticket).result(ticket.time_limit)
        except TimeoutError:
            self._fate()
            report = Report(ticket.key, "failed", f"it passed the time limit of {ticket.time_limit:g} s")
        except BrokenExecutor:
            report = Report(ticket.key, "crashed", f"its process {self._fate()}")
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - LOG_LIMIT))
        if printed := self._output.read().decode(errors="replace"):
            self._output.truncate(0)
        return report._replace(log=(printed + report.log)[-LOG_LIMIT:])

    def kill(self) -> None:
        """With whatever programs its job has started."""
        if (process := self._process) and process.exitcode in (None, UNKNOWN):
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)

    def close(self) -> None:
        if self._executor:
            self._fate()
            self._output.close()
        self._executor = self._process = None

    def _start(self) -> None:
        self.close()
        with tempfile.NamedTemporaryFile() as output:
            self._output = os.fdopen(os.dup(output.fileno()), "r+b", buffering=0)
            with _without_the_callers_code():
                self._executor = ProcessPoolExecutor(1, self._context)
                entered = self._executor.submit(_call, "enter", dict(os.environ), output.name)
            pid = entered.result()
        self._process = next((each for each in multiprocessing.active_children() if each.pid == pid), None)

    def _fate(self) -> str:
        assert self._executor
        self.kill()
        self._executor.shutdown()
        code = self._process.exitcode if self._process else None
        if code in (-signal.SIGKILL, UNKNOWN, None):
            return "was killed, perhaps for want of memory"
        return f"ended with status {code}" if code >= 0 else f"died: {signal.strsignal(-code)}"


def _call(function: str, *arguments: Any) -> Any:
    return resolve_name(f"speechgrid_worker.slot:{function}")(*arguments)


@contextmanager
def _without_the_callers_code() -> Iterator[None]:
    """A new process would run the caller's script again, and import modules from the current folder."""
    with _starting:
        main = sys.modules["__main__"]
        spec, was_safe = getattr(main, "__spec__", None), "PYTHONSAFEPATH" in os.environ
        main.__spec__ = ModuleSpec("__main__", None)
        os.environ.setdefault("PYTHONSAFEPATH", "1")
        try:
            yield
        finally:
            main.__spec__ = spec
            if not was_safe:
                del os.environ["PYTHONSAFEPATH"]


@atexit.register
def _reap_fork_server() -> None:
    """Only if it is waited for does the slots' CPU time count as ours."""
    for child in () if multiprocessing.active_children() else psutil.Process().children():
        with suppress(psutil.Error):
            if "multiprocessing.forkserver" in " ".join(child.cmdline()):
                child.kill()
                child.wait()

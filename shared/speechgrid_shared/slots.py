"""Processes that run one job at a time, for the local pool and for Celery workers alike.

They are forked from a nursery, a fresh interpreter that has imported the handlers. So the imports are paid
for once, the caller's threads and `__main__` do not matter, and no slot is forked from a threaded process.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from speechgrid_shared.messages import Report, Ticket

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
    ),
    "1",
) | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}  # a process with threads is not safe to fork
LOG_LIMIT = 8000  # bytes of a job's output that are reported


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Channel:
    """Lines of JSON over a socket, as questions and answers."""

    def __init__(self, end: socket.socket):
        self.socket = end

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, message: Any) -> None:
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Any:
        chunks = [b""]
        while not chunks[-1].endswith(b"\n"):
            chunks.append(self.socket.recv(1 << 16))
            if not chunks[-1]:
                raise ConnectionResetError("the process has ended")
        return json.loads(b"".join(chunks))


class Nursery:
    """The caller's end of worker.nursery."""

    def __init__(self, kinds: Iterable[str]):
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "speechgrid_worker.nursery", str(theirs.fileno()), *kinds],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,  # the lifeline: it closes however we end
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C is ours to handle
            )
        self.channel = Channel(ours)  # readable once the imports are done
        self.ready = False
        self._turn = threading.Lock()

    def wait_until_ready(self) -> None:
        with self._turn:
            self.ready = self.ready or self.channel.receive()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, *descriptors: int) -> int:
        self.wait_until_ready()
        with self._turn:
            socket.send_fds(self.channel.socket, [b"fork"], descriptors)
            return int(self.channel.receive())

    def reap(self, process: int) -> int:
        """Kill a slot if it lives, and give its exit code."""
        with self._turn:
            self.channel.socket.sendall(str(process).encode())
            return int(self.channel.receive())

    def close(self) -> None:
        """Kill every slot. The nursery waits for them and we for it, so their CPU time counts as ours."""
        self.channel.socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2 if self.ready else 0)
        if self.is_alive():
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()


class Slot:
    """The caller's end of one process. After a "crashed" report it is closed, and of no more use."""

    def __init__(self, nursery: Nursery):
        self._nursery = nursery
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours)
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._key = ""
        self.closed = False
        with theirs:
            try:
                self.process = nursery.fork(theirs.fileno(), self._output.fileno())
            except OSError:
                self.close()
                raise

    @staticmethod
    def first_alive(idle: list["Slot"]) -> "Slot | None":
        """Take a slot off the list. One that was killed while idle must not count against the next job."""
        while idle:
            slot = idle.pop()
            try:
                slot.channel.socket.recv(1, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return slot
            except OSError:
                pass
            slot._fate()
            slot.close()
        return None

    def start(self, ticket: Ticket) -> None:
        self._key = ticket.key
        with suppress(OSError):  # `finish` will tell
            self.channel.send(ticket)

    def finish(self) -> Report:
        try:
            report = Report(*self.channel.receive())
        except OSError:
            report = Report(self._key, "crashed", f"its process {self._fate()}", self._printed())
            self.close()
            return report
        return report._replace(log=self._printed() + report.log)

    def abort(self) -> None:
        """From any thread: make `finish` kill the process and return."""
        with suppress(OSError):
            self.channel.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.closed = True
        self.channel.socket.close()
        self._output.close()

    def _fate(self) -> str:
        try:
            code = self._nursery.reap(self.process)
        except OSError:
            return "was killed"
        if code == -signal.SIGKILL:
            return "was killed, perhaps for want of memory"
        return f"ended with status {code}" if code >= 0 else f"died: {signal.strsignal(-code)}"

    def _printed(self) -> str:
        if not (size := self._output.seek(0, os.SEEK_END)):
            return ""
        self._output.seek(max(0, size - LOG_LIMIT))
        printed = self._output.read().decode(errors="replace")
        self._output.truncate(self._output.seek(0))  # the slot shares this position
        return printed

"""python -m speechgrid_worker.nursery SOCKET [KIND...]: import the handlers once, then fork slots on request.

shared.slots is the other end.
"""

import fcntl
import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pkgutil import resolve_name
from typing import NoReturn

from speechgrid_shared.kinds import KINDS
from speechgrid_shared.slots import Channel
from speechgrid_worker import slot


def main() -> NoReturn:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    # Systemd and Slurm signal every process of a worker, and it is the worker that decides about its jobs.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _die_with_owner()
    _preload(sys.argv[2:])
    slots: set[int] = set()
    with suppress(OSError):
        channel.send(True)
        while True:
            request, descriptors, _, _ = socket.recv_fds(channel.socket, 64, 2)
            if not request:
                break
            if request == b"fork":
                slots.add(answer := _fork(channel, *descriptors))
            else:
                slots.remove(int(request))
                answer = _reap(int(request))
            channel.send(answer)
    for process in slots:
        _reap(process)
    os._exit(0)  # there is nothing to flush, and unloading Numba takes a while


def _die_with_owner() -> None:
    """When the owner's end of stdin closes, Linux kills our group with SIGIO, even in compiled code."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _preload(kinds: list[str]) -> None:
    gc.disable()  # imports make little garbage, and collecting it in the slots would copy the shared pages
    with suppress(Exception):  # the job that needs it will report it
        for kind in kinds:
            resolve_name(KINDS[kind].handler)
        if "speechgrid_worker.compiled" in sys.modules:
            _start_libraries()
    gc.freeze()
    gc.enable()


def _start_libraries() -> None:
    """At first use, Numba imports SciPy and Arrow imports pandas, only to learn whether they are there.

    That takes half a second. Both do without, and import them later if a job calls for them.
    """
    import pyarrow.parquet

    from speechgrid_worker import compiled

    sys.meta_path.insert(0, _Hidden)
    try:
        compiled.start()
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(_Hidden)


class _Hidden:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in ("pandas", "scipy.linalg"):
            raise ModuleNotFoundError(name)


def _fork(channel: Channel, jobs: int, output: int) -> int:
    if process := os.fork():
        os.close(jobs)
        os.close(output)
        return process
    try:
        channel.socket.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        if sys.platform != "linux":  # macOS's system libraries do not survive a fork
            os.set_inheritable(jobs, True)
            os.execv(sys.executable, [sys.executable, "-P", "-m", slot.__name__, str(jobs)])
        slot.serve(jobs)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _reap(process: int) -> int:
    os.kill(process, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


if __name__ == "__main__":
    main()

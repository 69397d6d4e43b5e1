"""What runs in a slot of the pool: decode a job, call its handler, store the result."""

import errno
import faulthandler
import fcntl
import multiprocessing
import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from functools import cache, partial
from pkgutil import resolve_name

from speechgrid_shared.errors import InputError
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import decoded
from speechgrid_shared.kinds import KINDS
from speechgrid_shared.messages import MESSAGE_LIMIT, Report, Ticket
from speechgrid_shared.staging import AudioUnavailable
from speechgrid_shared.store import Damaged, Receipt, Store

_store_at = cache(Store)


def use_one_thread() -> None:
    """Before NumPy is imported. A job has one core, and a process with threads is not safe to fork."""
    limits = "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS NUMBA_NUM_THREADS"
    os.environ.update(dict.fromkeys(limits.split(), "1"), JE_ARROW_MALLOC_CONF="background_thread:false")


def enter(environment: dict[str, str], output: str) -> int:
    """Become a slot, and give its process ID."""
    os.environ.clear()  # the fork server's may be out of date
    os.environ.update(environment)
    use_one_thread()
    os.setpgid(0, 0)  # out of reach of Ctrl-C, and to be killed with whatever it starts
    # Systemd and Slurm signal every process of a worker, and it is the worker that decides about its jobs.
    signal.signal(signal.SIGTERM, lambda *_: None)
    # When the owner's end of this pipe closes, Linux kills our group with SIGIO, even in compiled code.
    lifeline = multiprocessing.parent_process().sentinel  # type: ignore[union-attr]
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    faulthandler.enable()
    return os.getpid()


def attempt(ticket: Ticket) -> Report:
    report = _attempt(ticket)
    with suppress(OSError):
        sys.stdout.flush()
    return report._replace(message=report.message[:MESSAGE_LIMIT])


def _attempt(ticket: Ticket) -> Report:
    report = partial(Report, ticket.key)
    try:
        receipt = _result(ticket, _store_at(ticket.store))
    except Damaged as error:
        return report("damaged", error.key)
    except AudioUnavailable as error:
        return report("unfit", str(error))
    except StoreUnavailable as error:
        return report("no store", str(error))
    except InputError as error:
        return report("bad input", str(error))
    except MemoryError:
        return report("crashed", "it ran out of memory", traceback.format_exc())
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):  # as in Numba's cache
            return report("no store", f"a disk is full: {error}")
        return report("failed", f"{type(error).__name__}: {error}", traceback.format_exc())
    return report("done", seconds=receipt.seconds, headline=receipt.headline, tallies=receipt.tallies)


def _result(ticket: Ticket, store: Store) -> Receipt:
    if not store.has(ticket.key):  # or another run or an earlier attempt got there first
        kind = KINDS[ticket.kind]
        handler = resolve_name(kind.handler)
        params = decoded(kind, ticket.params or store.summary(ticket.params_key)["params"])
        began = time.perf_counter()
        result = handler(params, store)
        if not store.has(ticket.key):  # leave alone what others may be reading by now
            return store.put(ticket.key, result, time.perf_counter() - began)
    return store.receipt(ticket.key)

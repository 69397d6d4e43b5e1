"""Run jobs one after another: fetch the inputs, call the handler, store the result."""

import errno
import faulthandler
import socket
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
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.slots import Channel
from speechgrid_shared.staging import AudioUnavailable
from speechgrid_shared.store import Damaged, Receipt, Store

_store_at = cache(Store)


def serve(descriptor: int) -> None:
    faulthandler.enable()
    channel = Channel(socket.socket(fileno=descriptor))
    with suppress(ConnectionError):
        while True:
            report = attempt(Ticket(*channel.receive()))
            with suppress(OSError):
                sys.stdout.flush()
            channel.send(report)


def attempt(ticket: Ticket) -> Report:
    report = partial(Report, ticket.key)
    if lack := _lack(ticket):
        return report("unfit", lack)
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
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):  # as in Numba's cache
            return report("no store", f"a disk is full: {error}")
        return report("failed", f"{type(error).__name__}: {error}", traceback.format_exc())
    return report("done", seconds=receipt.seconds, headline=receipt.headline)


def _lack(ticket: Ticket) -> str:
    if ticket.kind not in KINDS or KINDS[ticket.kind].version != ticket.version:
        return f"it does not have version {ticket.version} of '{ticket.kind}' jobs"
    return ""


def _result(ticket: Ticket, store: Store) -> Receipt:
    if store.has(ticket.key):  # another run or an earlier attempt got there first
        return store.receipt(ticket.key)
    kind = KINDS[ticket.kind]
    handler, params = resolve_name(kind.handler), decoded(kind, ticket.params)
    began = time.perf_counter()
    result = handler(params, store)
    if store.has(ticket.key):  # leave alone what others may be reading by now
        return store.receipt(ticket.key)
    return store.put(ticket.key, result, time.perf_counter() - began)


if __name__ == "__main__":
    serve(int(sys.argv[1]))

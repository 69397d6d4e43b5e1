"""Run jobs one after another: fetch the inputs, call the handler, store the result."""

import errno
import faulthandler
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from pkgutil import resolve_name

from speechgrid_shared.errors import InputError
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import AudioFile, AudioUnavailable
from speechgrid_shared.kinds import KINDS
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.results import Handler, Task
from speechgrid_shared.slots import Channel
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
        return report("returned" if ticket.staged else "unfit", str(error))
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
    for group, name, release in ticket.params.get("plugins", ()):
        from speechgrid_shared import plugins

        plugin = plugins.find(group, name)
        if plugin is None or plugin.release != release:
            return f"it does not have release {release} of the plugin '{name}'"
    return ""


def _result(ticket: Ticket, store: Store) -> Receipt:
    if store.has(ticket.key):  # another run or an earlier attempt got there first
        return store.receipt(ticket.key)
    handler = _handler(ticket.kind)
    read = store.staged if ticket.staged else AudioFile.read
    task = Task(
        ticket.params,
        {name: [store.arrays(key) for key in keys] for name, keys in ticket.inputs.items()},
        [partial(_open, read, AudioFile(*fields)) for fields in ticket.audio],
    )
    began = time.perf_counter()
    result = handler(task)
    if store.has(ticket.key):  # leave alone what others may be reading by now
        return store.receipt(ticket.key)
    return store.put(ticket.key, result, time.perf_counter() - began)


@cache
def _handler(kind: str) -> Handler:
    return resolve_name(KINDS[kind].handler)


def _open(read: Callable[[AudioFile], bytes], audio: AudioFile) -> BytesIO:
    file = BytesIO(read(audio))
    file.name = audio.path  # for messages
    return file


if __name__ == "__main__":
    serve(int(sys.argv[1]))

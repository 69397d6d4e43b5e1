"""The fork server imports this, so that its slots start with the handlers and their libraries loaded."""

import gc
import signal
import sys
from contextlib import suppress
from pkgutil import resolve_name

on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for our owner to handle
gc.disable()  # imports make little garbage, and collecting it in the slots would copy the shared pages
resolve_name("speechgrid_worker.slot:use_one_thread")()
for kind in resolve_name("speechgrid_shared.kinds:KINDS").values():
    with suppress(Exception):  # the job that needs it will report it
        resolve_name(kind.handler)
with suppress(Exception):  # Numba and Arrow load more at first use
    if "speechgrid_worker.compiled" in sys.modules:
        resolve_name("speechgrid_worker.compiled:start")()
        resolve_name("pyarrow:array")([0])
gc.freeze()
gc.enable()
signal.signal(signal.SIGINT, on_interrupt)

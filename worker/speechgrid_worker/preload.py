"""The fork server imports this, so that its slots start with the handlers and their libraries loaded."""

import gc
import signal
import sys
from contextlib import suppress
from pkgutil import resolve_name

# A slot imports the other handlers when it first needs them.
COMMON_KINDS = ("scan", "split", "features", "train", "likelihood", "rank")

on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for our owner to handle
gc.disable()  # imports make little garbage, and collecting it in the slots would copy the shared pages
resolve_name("speechgrid_worker.slot:use_one_thread")()
for kind in COMMON_KINDS:
    with suppress(Exception):  # the job that needs it will report it
        resolve_name(resolve_name("speechgrid_shared.kinds:KINDS")[kind].handler)
with suppress(Exception):  # Numba and Arrow load more at first use
    if "speechgrid_worker.compiled" in sys.modules:
        resolve_name("speechgrid_worker.compiled:start")()
        resolve_name("pyarrow.parquet")
        resolve_name("pyarrow:array")([0])
        resolve_name("speechgrid_worker.features.mfcc")
gc.freeze()
gc.enable()
signal.signal(signal.SIGINT, on_interrupt)

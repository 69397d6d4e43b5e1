"""The command line. `speechgrid.cli` adds the commands that need the workers' numerics too."""

import atexit
import errno
import gc
import io
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import Annotated

import typer

from speechgrid_coordinator.commands import COMMANDS
from speechgrid_shared.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130
CLOSING_SECONDS = 5  # that an interrupted run has to stop its jobs and post its status


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"speechgrid {version('speechgrid')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Run speech-recognition experiments on this machine or on many.

    Exit status: 0 done, 1 some jobs failed, 2 bad input, 130 interrupted.
    """


def application(commands: Mapping[str, str]) -> typer.Typer:
    # Help is plain text, because drawing it with Rich would double the time that it takes.
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name, module in commands.items():
        app.command(name)(pkgutil.resolve_name(f"{module}:{name}"))
    return app


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Ctrl-C waits for an import to end: inside one it can be swallowed, and leave the import lock held."""
    if any("<frozen importlib" in step.f_code.co_filename for step, _ in traceback.walk_stack(frame)):
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    else:
        _exit_within(CLOSING_SECONDS)
        raise KeyboardInterrupt


def _exit_within(seconds: float) -> None:
    """Python waits for threads at exit, and those of a pool that was interrupted as it started never end."""
    signal.signal(signal.SIGALRM, lambda *_: os._exit(INTERRUPTED))
    signal.setitimer(signal.ITIMER_REAL, seconds)


class _Output(io.TextIOWrapper):
    """Whoever closes a pipe wants no more, which is no error. Any other failure to write is one."""

    def write(self, text: str) -> int:
        try:
            super().write(text)
            self.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if error.errno != errno.EPIPE and self is sys.stdout:
                raise InputError(f"cannot write the output: {error.strerror}") from None
        return len(text)


@contextmanager
def guarded() -> Iterator[None]:
    """Turn signals, bad input and trouble with the output into exit statuses."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):  # a locale may lack a word's letter
            setattr(sys, name, _Output(stream.buffer, stream.encoding, "backslashreplace"))
    try:
        yield
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def main(commands: Mapping[str, str] = COMMANDS) -> None:
    # Idle BLAS threads spin on the workers' cores, and the collector would walk all of pandas and Dask
    # many times while they load and once more at exit. Together they cost a third of a cached run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    sys.setswitchinterval(0.001)  # so that plans and imports keep the scheduler's threads waiting less
    with guarded():
        application({name: commands[name] for name in sys.argv[1:2] if name in commands} or commands)()

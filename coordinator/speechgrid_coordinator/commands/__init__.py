"""One plain function for each command, and the options that several of them take.

`coordinator --help` imports all these modules, so they import what is slow inside their functions.
"""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

# Each command's module. Its function has the command's name.
COMMANDS = {
    "inspect": f"{__name__}.inspect",
    "init": f"{__name__}.init",
    "submit": f"{__name__}.submit",
    "score": f"{__name__}.score",
    "report": f"{__name__}.report",
    "compare": f"{__name__}.compare",
    "align": f"{__name__}.align",
    "export": f"{__name__}.export",
    "watch": f"{__name__}.runs",
    "status": f"{__name__}.runs",
    "workers": f"{__name__}.runs",
    "logs": f"{__name__}.runs",
    "cancel": f"{__name__}.runs",
    "gc": f"{__name__}.gc",
    "schema": f"{__name__}.schema",
}

# Both are in the working directory: an experiment file or a corpus may well be read-only.
DEFAULT_STORE = ".speechgrid"
DEFAULT_OUT = Path("results")
STORE_VARIABLE, BROKER_VARIABLE = "SPEECHGRID_STORE", "SPEECHGRID_BROKER"


def _not_empty(store: str) -> str:
    if not store:  # as from an unset shell variable, which would fill the working directory
        raise BadParameter("it is empty")
    return store


StoreOption = Annotated[
    str,
    Option(
        "--store",
        envvar=STORE_VARIABLE,
        callback=_not_empty,
        metavar="URL",
        help="Where the results of jobs are kept: a folder or s3://bucket/prefix.",
    ),
]
BrokerOption = Annotated[
    str | None,
    Option(
        "--broker",
        envvar=BROKER_VARIABLE,
        metavar="URL",
        help="The Redis that the workers listen to. Without it, jobs run on this machine.",
    ),
]
WorkersOption = Annotated[
    int | None,
    Option("--workers", min=1, metavar="N", help="Processes, without --broker. By default one a core."),
]
OutOption = Annotated[
    Path,
    Option("--out", file_okay=False, metavar="DIR", help="The folder for tables, figures and the report."),
]

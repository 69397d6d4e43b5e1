"""One plain function for each command, and the options that several of them take.

`coordinator --help` imports all these modules, so they import what is slow inside their functions.
"""

from pathlib import Path
from typing import Annotated

from typer import Option

# Both are in the working directory: an experiment file or a corpus may well be read-only.
DEFAULT_STORE = ".speechgrid"
DEFAULT_OUT = Path("results")

StoreOption = Annotated[
    str,
    Option(
        "--store",
        envvar="SPEECHGRID_STORE",
        metavar="URL",
        help="Where the results of jobs are kept: a folder or s3://bucket/prefix.",
    ),
]
BrokerOption = Annotated[
    str | None,
    Option(
        "--broker",
        envvar="SPEECHGRID_BROKER",
        metavar="URL",
        help="The Redis that the workers listen to. Without it, jobs run on this machine.",
    ),
]
WorkersOption = Annotated[
    int | None,
    Option("--workers", min=1, metavar="N", help="Processes on this machine. By default one for each core."),
]
OutOption = Annotated[
    Path,
    Option("--out", file_okay=False, metavar="DIR", help="The folder for tables, figures and the report."),
]

"""The `worker` command."""

import logging
import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from speechgrid_shared.errors import InputError


def work(
    broker: Annotated[
        str, typer.Option(envvar="SPEECHGRID_BROKER", metavar="URL", help="The Redis that runs are sent to.")
    ],
    concurrency: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Jobs at a time. By default one for each core.")
    ] = None,
    memory: Annotated[
        float | None, typer.Option(min=0.1, metavar="GB", help="For all its jobs. By default the machine's.")
    ] = None,
    gpu: Annotated[bool | None, typer.Option(help="Take jobs that need a GPU. By default if any.")] = None,
    grace: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long jobs may go on after SIGTERM.")
    ] = 20,
) -> None:
    """Run the jobs of whoever submits to a broker.

    On SIGTERM it takes no more, and hands back those that outlast the grace. Ctrl-C hands them back at once.
    """
    from speechgrid_shared.broker import TIMEOUT, Broker, BrokerDown, BrokerRefused, key
    from speechgrid_shared.machine import Machine
    from speechgrid_shared.pool import Pool
    from speechgrid_worker.celery_app import serve
    from speechgrid_worker.membership import Member

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", level=logging.ERROR)
    logging.getLogger("worker").setLevel(logging.INFO)
    logging.getLogger("celery.worker.consumer").setLevel(logging.CRITICAL)  # we tell of outages, and once
    redis = Broker(broker)
    try:
        with redis.client() as client, client.pubsub() as channels:  # as Celery's remote control will
            channels.psubscribe(key("probe"))
            channels.get_message(timeout=TIMEOUT)
    except BrokerDown as error:
        if isinstance(error, BrokerRefused):  # otherwise it may not be up yet
            raise
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # for the fork server to inherit: Slurm signals it too
    pool = Pool(Machine.detect(concurrency, memory, gpu))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    pool.wait_for_imports()
    with closing(pool), Member(redis, pool) as member:
        serve(redis, member, grace)


def main() -> None:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(context_settings={"help_option_names": ["-h", "--help"]})(work)
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

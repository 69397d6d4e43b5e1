"""The Celery worker. Each of its threads only waits for one slot of the process pool."""

import signal
from typing import Any

from celery.concurrency.thread import TaskPool
from celery.worker import state
from msgspec import convert

from speechgrid_shared.broker import POLL, TASK, Broker, celery_app
from speechgrid_shared.messages import Ticket
from speechgrid_worker.membership import Member


class JobNotDone(Exception):
    """Tells Celery's monitors what the coordinator hears in a report."""


def serve(broker: Broker, member: Member, grace: float) -> None:
    """Until SIGTERM or Ctrl-C."""
    app = celery_app(broker.address)
    followed: set[str] = set()

    @app.task(name=TASK, throws=(JobNotDone,))
    def attempt(number: int, ticket: list[Any]) -> None:
        report = member.attempt(number, convert(ticket, Ticket))
        if report.verdict != "done":
            raise JobNotDone(f"{report.verdict}: {report.message}")

    def follow_queues() -> None:
        wanted = member.queues()
        for name in wanted - followed:
            worker.consumer.add_task_queue(name, no_declare=True)
            followed.add(name)
        for name in followed - wanted:
            worker.consumer.cancel_task_queue(name)
            followed.remove(name)

    class Threads(TaskPool):
        def register_with_event_loop(self, loop: Any) -> None:  # on each new connection
            self.loop = loop
            loop.call_repeatedly(POLL, follow_queues)

        def on_apply(self, *arguments: Any, **options: Any) -> Any:
            result = super().on_apply(*arguments, **options)
            # Wake the event loop, or it would sleep on before it fetched the next job.
            result.f.add_done_callback(lambda _: self.loop.call_soon(lambda: None))
            return result

    def stop(number: int, _: object) -> None:
        impatient = number == signal.SIGINT or state.should_stop is not None
        member.leave(0 if impatient else grace)
        state.should_stop = 0

    options = {"pool_cls": Threads, "without_mingle": True, "without_gossip": True}
    worker = app.WorkController(hostname=member.name, concurrency=member.pool.machine.slots, **options)
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    worker.start()

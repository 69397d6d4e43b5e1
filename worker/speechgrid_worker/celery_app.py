"""Celery, set up for delivery that is quick rather than certain: the coordinator's leases make it certain."""

import signal
from typing import Any

from celery import Celery
from celery.concurrency.thread import TaskPool
from celery.worker import state
from kombu import Queue

from speechgrid_shared.broker import TASK, TIMEOUT, Address, key
from speechgrid_worker.membership import Member

POLL = 0.25  # seconds until a change in the runs that we serve takes effect


def make_app(address: Address) -> Celery:
    app = Celery("speechgrid", set_as_current=False)
    app.conf.update(
        broker_read_url=address.url,
        broker_use_ssl=address.tls,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "ack_emulation": False,  # a message that Celery restored would only run twice
            "priority_steps": [0],
            "polling_interval": POLL,
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
        },
        accept_content=["json"],
        task_ignore_result=True,
        task_queues=[_queue(key("idle"))],  # Celery insists on one
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
    )
    return app


def serve(address: Address, member: Member, grace: float) -> None:
    """Until SIGTERM or Ctrl-C. Each of Celery's threads only waits for one of the crew's processes."""
    app = make_app(address)

    @app.task(name=TASK)
    def attempt(run: str, number: int, ticket: list[Any]) -> None:
        member.attempt(run, number, ticket)

    class Pool(TaskPool):
        def register_with_event_loop(self, loop: Any) -> None:  # on each new connection
            self._loop = loop
            loop.call_repeatedly(POLL, lambda: _follow(worker.consumer, member.queues()))

        def on_apply(self, *arguments: Any, **options: Any) -> Any:
            result = super().on_apply(*arguments, **options)
            # Wake the event loop, or it would sleep on before it fetched the next job.
            result.f.add_done_callback(lambda _: self._loop.call_soon(lambda: None))
            return result

    def stop(number: int, _: object) -> None:
        impatient = number == signal.SIGINT or state.should_stop is not None
        member.leave(0 if impatient else grace)
        state.should_stop = 0

    worker = app.WorkController(
        hostname=member.name,
        pool_cls=Pool,
        concurrency=member.slots,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    worker.start()


def _queue(name: str) -> Queue:
    return Queue(name, no_declare=True)  # coordinators push straight onto the list, and need no binding


def _follow(consumer: Any, wanted: set[str]) -> None:
    current = {queue.name for queue in consumer.task_consumer.queues} - {key("idle")}
    for name in wanted - current:
        consumer.task_consumer.add_queue(_queue(name))
        consumer.task_consumer.consume()
    for name in current - wanted:
        consumer.task_consumer.cancel_by_queue(name)

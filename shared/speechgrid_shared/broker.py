"""What coordinators and workers keep in Redis. None of it is the truth, so Redis may be wiped at any time.

speechgrid:runs, :workers    rosters: who is there, renewed as long as they are
speechgrid:queue:RUN:N       a run's Celery queues, one for each set of needs, so that runs take turns
speechgrid:reports:RUN       how its attempts ended
speechgrid:board:RUN:NAME    its status and log
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import msgspec
import redis
from celery import Celery
from kombu import Queue
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Needs
from speechgrid_shared.kinds import KINDS
from speechgrid_shared.store import FORMAT

PROTOCOL = 2  # raise it when a message changes shape
TASK = "speechgrid.attempt"
BEAT = 0.5  # seconds between two signs of life
POLL = 0.1  # seconds until a change in the queues that a worker serves takes effect
GONE = 60  # seconds of silence after which a roster forgets
TIMEOUT = 5  # seconds to wait for Redis to answer
EXPIRY = 3600  # seconds after which the queue and reports of a dead run are dropped
TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")

Roster = Literal["runs", "workers"]
E = TypeVar("E")


class BrokerDown(InputError):
    """Redis does not answer, for now."""


class BrokerRefused(BrokerDown):
    """The password, certificate, database or permission is wrong, which waiting seldom cures."""


class Address:
    """A broker's URL. It prints without its password."""

    def __init__(self, url: str):
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
            database = int(parts.path.strip("/") or 0)
        except ValueError:
            valid = False
        if not valid or "@" in parts.query + parts.fragment:
            raise InputError(
                "a broker's address is redis://[:PASSWORD@]HOST[:PORT][/NUMBER], or rediss:// for TLS; "
                "percent-encode any / ? # or @ in the password"
            )
        files = dict(parse_qsl(parts.query))
        if files and (parts.scheme == "redis" or files.keys() - TLS_FILES):
            raise InputError(f"only rediss:// takes options, and only {', '.join(TLS_FILES)}")
        for file in files.values():
            if not Path(file).is_file():
                raise InputError("there is no such certificate file", file)
        # Celery would cut the address at a semicolon.
        account, at, host = parts.netloc.rpartition("@")
        account = ":".join(quote(unquote(part), safe="") for part in account.split(":", 1))
        self.url = f"{parts.scheme}://{account}{at}{host}/{database}"
        self._public = f"{parts.scheme}://{host}/{database}"
        # Left to itself, Celery would accept any certificate.
        verified = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        self.tls: dict[str, Any] = verified | files if parts.scheme == "rediss" else {}

    def __repr__(self) -> str:
        return self._public


class Notice(msgspec.Struct):
    """What a run tells the workers. The defaults let them read, and refuse, that of an older release."""

    store: str
    versions: dict[str, int]
    # Of each queue: its jobs' needs, and whether they are those that some worker has declined.
    queues: dict[str, tuple[Needs, bool]] = {}
    patience: float = 0  # seconds of its silence after which its jobs are stopped


class Presence(msgspec.Struct):
    """What a worker tells the runs."""

    slots: int
    jobs: list[tuple[str, str, float]]  # of each: its run, its key and its seconds so far
    queues: dict[str, str] = {}  # why it leaves each queue to others; empty if it serves it


class Broker:
    def __init__(self, url: str):
        self.address = Address(url)
        self._client = redis.Redis.from_url(
            self.address.url,
            protocol=2,
            socket_timeout=TIMEOUT,
            socket_connect_timeout=TIMEOUT,
            retry=Retry(NoBackoff(), 0),
            **self.address.tls,
        )

    @contextmanager
    def client(self) -> Iterator[Any]:
        """Within it, the errors of Redis and of Celery's connection to it become ours."""
        try:
            yield self._client
        except (redis.RedisError, OperationalError) as raised:
            error = raised.__cause__ if isinstance(raised, OperationalError) else raised
            if isinstance(error, redis.OutOfMemoryError):
                raise BrokerDown(f"the broker {self.address} is out of memory: {error}") from None
            if isinstance(error, redis.AuthenticationError) or "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise BrokerRefused(f"cannot sign in to the broker {self.address}: {error}") from None
            if isinstance(error, redis.ResponseError):
                raise BrokerRefused(f"the broker {self.address} refuses: {error}") from None
            raise BrokerDown(f"the broker {self.address} is down: {error}") from None

    def sign(self, roster: Roster, name: str, entry: Notice | Presence) -> bool:
        """Make or renew an entry. Tells whether the roster lacked it."""
        with self.client() as client:
            return bool(client.hset(key(roster), name, msgspec.json.encode([_now(client), entry])))

    def roster(self, roster: Roster, kind: type[E]) -> list[tuple[str, float, E]]:
        """Each name with its entry's age, by Redis's clock, since machines' clocks differ, and its entry."""
        with self.client() as client:
            entries, now, present = client.hgetall(key(roster)), _now(client), []
            for name, value in sorted(entries.items()):
                signed, entry = msgspec.json.decode(value)
                if now - signed > GONE:
                    client.hdel(key(roster), name)
                else:
                    present.append((name.decode(), now - signed, msgspec.convert(entry, kind)))
        return present

    def close(self) -> None:
        self._client.close()


def key(*parts: str) -> str:
    return ":".join(("speechgrid", *parts))


def versions() -> dict[str, int]:
    """What a coordinator and a worker must agree on."""
    return {"messages": PROTOCOL, "store": FORMAT} | {name: kind.version for name, kind in KINDS.items()}


def celery_app(address: Address) -> Celery:
    """Set up for delivery that is quick rather than certain: the coordinator's leases make it certain."""
    app = Celery("speechgrid", set_as_current=False)
    app.conf.update(
        broker_read_url=address.url,
        broker_write_url=address.url,
        broker_use_ssl=address.tls,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "global_keyprefix": key(""),
            "ack_emulation": False,  # a message that Celery restored would only run twice
            "max_retries": 0,  # at connecting: its callers try again, and say why they wait
            "priority_steps": [0],
            "polling_interval": POLL,
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
        },
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        task_queues=[Queue("idle", no_declare=True)],  # Celery insists on one
        worker_disable_prefetch=True,
    )
    return app


def _now(client: Any) -> float:
    seconds, microseconds = client.time()
    return seconds + microseconds / 1e6

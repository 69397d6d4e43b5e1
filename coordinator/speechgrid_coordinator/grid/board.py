"""Where a run posts its status and log, and finds a request to cancel it."""

import json
from functools import partial
from typing import Any

import msgspec

from speechgrid_coordinator.grid.status import Event, Status
from speechgrid_shared.errors import InputError, suggestion
from speechgrid_shared.store import FORMAT, Store, run_file, run_named

WEEK = 7 * 24 * 3600


class Board:
    """In the store."""

    def __init__(self, store: Store):
        self._store, self.place = store, f"the store {store.url}"

    def runs(self) -> list[str]:
        return self._store.runs_with("status")

    def post(self, run: str, name: str, value: Any) -> None:
        self._write(run, name, json.dumps({"format": FORMAT, name: msgspec.to_builtins(value)}).encode())

    def fetch(self, run: str, name: str) -> Any:
        """None if it is absent, damaged, or from a later release."""
        try:
            posted = json.loads(self._read(run, name) or b"")
            return posted[name] if posted["format"] <= FORMAT else None
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None

    def status(self, run: str) -> Status | None:
        fields = self.fetch(run, "status")
        return msgspec.convert(fields, Status).as_of_now() if fields else None

    def statuses(self) -> list[Status]:
        """Oldest first."""
        return sorted(filter(None, map(self.status, self.runs())), key=lambda status: status.began)

    def find(self, name: str | None) -> Status:
        """The run whose name ends so. With no name the latest, preferring one's own, then a running one."""
        if name is None:
            if statuses := self.statuses():
                return max(statuses, key=lambda s: (s.is_mine, s.state == "running", s.began))
            raise InputError(f"there are no runs in {self.place}")
        runs = self.runs()
        if (run := run_named(name, runs)) in runs and (status := self.status(run)):
            return status
        raise InputError(f"there is no run '{name}' in {self.place}{suggestion(name, runs)}")

    def log(self, run: str) -> list[Event]:
        return [Event(*fields) for fields in self.fetch(run, "log") or ()]

    def _write(self, run: str, name: str, content: bytes) -> None:
        self._store.files.write(run_file(run, name), [content])

    def _read(self, run: str, name: str) -> bytes | None:
        return self._store.files.read(run_file(run, name))


class BrokerBoard(Board):
    """For machines that can reach the broker but not the store."""

    def __init__(self, url: str):
        from speechgrid_shared.broker import Broker, key

        self._broker, self._key = Broker(url), partial(key, "board")
        self.place = f"the broker {self._broker.address}"

    def runs(self) -> list[str]:
        with self._broker.client() as client:
            names = client.scan_iter(self._key("*", "status"), count=1000)
            return sorted({name.decode().split(":")[2] for name in names})

    def _write(self, run: str, name: str, content: bytes) -> None:
        with self._broker.client() as client:
            client.set(self._key(run, name), content, ex=WEEK)

    def _read(self, run: str, name: str) -> bytes | None:
        with self._broker.client() as client:
            return client.get(self._key(run, name))

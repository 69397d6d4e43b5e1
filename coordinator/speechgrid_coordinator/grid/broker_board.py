"""A board in Redis, for machines that can reach the broker but not the store."""

from speechgrid_coordinator.grid.board import Board
from speechgrid_shared.broker import Broker, key

WEEK = 7 * 24 * 3600


class BrokerBoard(Board):
    def __init__(self, url: str):
        self._broker = Broker(url)
        self.place = f"the broker {self._broker.address}"

    def runs(self) -> list[str]:
        with self._broker.client() as client:
            names = client.scan_iter(key("board", "*", "status"), count=1000)
            return sorted({name.decode().split(":")[2] for name in names})

    def _write(self, run: str, name: str, content: bytes) -> None:
        with self._broker.client() as client:
            client.set(key("board", run, name), content, ex=WEEK)

    def _read(self, run: str, name: str) -> bytes | None:
        with self._broker.client() as client:
            return client.get(key("board", run, name))

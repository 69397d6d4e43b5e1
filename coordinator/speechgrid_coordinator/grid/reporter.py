"""Keep the terminal and the boards up to date, from threads, so that neither holds the scheduler up."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from speechgrid_coordinator.grid.board import Board
from speechgrid_coordinator.grid.display import Display
from speechgrid_coordinator.grid.progress import Progress
from speechgrid_coordinator.grid.status import Event, Status
from speechgrid_shared.errors import InputError

FRAME = 0.25  # seconds between two looks at the progress
POST = 1.0  # and between two posts to a board
KEPT = 500  # events of each level in the log, so that rows never crowd out a failure


class Cancelled(KeyboardInterrupt):
    """`coordinator cancel` is Ctrl-C from elsewhere."""


class Reporter:
    def __init__(self, progress: Progress, keys: set[str], display: Display | None, boards: Sequence[Board]):
        """The first board is the store's, and also gets the keys that the run rests on."""
        self._progress, self._keys, self._display, self._boards = progress, keys, display, boards
        self._run = progress.status().run
        self._log: dict[str, deque[Event]] = {}
        self._events = 0
        self._posted: dict[tuple[Board, str], int] = {}
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._cancelled_by = ""

    def __enter__(self) -> "Reporter":
        self._boards[0].post(self._run, "status", self._progress.status())  # or fail at once
        self._repeat(FRAME, self._show)
        for board in self._boards:
            self._repeat(POST, self._post, board)
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._progress.state = "cancelled" if isinstance(error, Cancelled) else "interrupted"
        else:
            self._progress.state = "failed" if error or self._progress.failures else "done"
            # The caller shows the error; this is for those who watch from elsewhere.
            self._progress.problems += [f"stopped: {error}"] if error else []
        self._stop.set()
        for thread in self._threads:
            thread.join(2)
        status = self._show()
        if self._display:
            self._display.close(status)
        self._posted.clear()  # in case `gc` was told to forget the run meanwhile
        for board in self._boards:
            self._post(board)

    def raise_if_cancelled(self) -> None:
        if self._cancelled_by:
            self._progress.events.append(Event(time.time(), "note", f"cancelled by {self._cancelled_by}"))
            raise Cancelled

    def _repeat(self, interval: float, action: Callable[..., object], *arguments: object) -> None:
        def loop() -> None:
            action(*arguments)
            while not self._stop.wait(interval):
                action(*arguments)

        self._threads.append(threading.Thread(target=loop, daemon=True))
        self._threads[-1].start()

    def _show(self) -> Status:
        status, unshown = self._progress.status(), self._progress.events
        events = [unshown.popleft() for _ in range(len(unshown))]
        for event in events:
            self._log.setdefault(event.level, deque(maxlen=KEPT)).append(event)
        self._events += len(events)
        if self._display:
            self._display.show(status, events)
        return status

    def _post(self, board: Board) -> None:
        with suppress(InputError):  # the board is out of reach, and will get the next post
            self._cancelled_by = board.fetch(self._run, "cancel") or self._cancelled_by
            if board is self._boards[0]:
                self._post_if_grown(board, "keys", len(self._keys), lambda: list(self._keys))
            self._post_if_grown(board, "log", self._events, self._whole_log)
            board.post(self._run, "status", self._progress.status())

    def _post_if_grown(self, board: Board, name: str, size: int, content: Callable[[], object]) -> None:
        if self._posted.get((board, name)) != size:
            board.post(self._run, name, content())
            self._posted[board, name] = size

    def _whole_log(self) -> list[Event]:
        return sorted(event for events in list(self._log.values()) for event in list(events))

"""Find the files of a store that no kept run uses."""

import time
from collections import defaultdict
from collections.abc import Collection

from speechgrid_coordinator.grid.board import Board
from speechgrid_shared.errors import InputError
from speechgrid_shared.files import Entry
from speechgrid_shared.store import Store

GRACE = 3600  # seconds for which a file that no run claims is spared: its run may be about to


def garbage(store: Store, forgotten: Collection[str]) -> list[Entry]:
    """What no run but the forgotten ones uses, receipts first, and then those runs' own files."""
    board = Board(store)
    # Listed before the claims are read, so that nothing written after that can be taken for unclaimed.
    stored = [*store.files.below("results"), *store.files.below("audio")]
    run_files = defaultdict(list)
    for entry in store.files.below("runs"):
        if entry.name.count("/") == 2:
            run_files[entry.name.split("/")[1]].append(entry)
    kept: set[str] = set()
    released: set[str] = set()
    for run, entries in run_files.items():
        claims = board.fetch(run, "keys")
        needs_keys = any(entry.name.endswith(("/keys.json", "/record.json")) for entry in entries)
        if claims is None and needs_keys and run not in forgotten:
            raise InputError(f"cannot tell which results run {run} uses; forget it with --forget {run}")
        (released if run in forgotten else kept).update(claims or ())

    for keys in (kept, released):
        unread = keys & {_key_of(entry) for entry in stored if entry.name.startswith("results/")}
        while unread:
            unread = {part for parts in store.files.each(store.parts_of, unread) for part in parts} - keys
            keys |= unread

    def unused(entry: Entry) -> bool:
        key, old = _key_of(entry), time.time() - entry.modified > GRACE
        if not _is_digest(key):
            return False
        if entry.name.endswith(".partial"):  # left by a process that was killed as it wrote
            return old
        return key not in kept and (old or key in released)

    results = sorted(filter(unused, stored), key=lambda entry: not entry.name.endswith(".json"))
    return [*results, *(entry for run in forgotten for entry in run_files[run])]


def _key_of(entry: Entry) -> str:
    return entry.name.rpartition("/")[2].partition(".")[0]


def _is_digest(name: str) -> bool:
    """A store may be a folder that also holds its owner's own results or audio."""
    return len(name) == 32 and not name.strip("0123456789abcdef")

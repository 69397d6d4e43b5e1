from concurrent.futures import ThreadPoolExecutor

import pytest

from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_coordinator.grid.board import Board
from speechgrid_shared.store import Store
from tests.grid.rig import Rig, wave

LEASE = 2


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, SPEECHGRID_LEASE=str(LEASE)) as rig:
        yield rig


@pytest.fixture
def store(tmp_path):
    """The default store of commands that run in the test's folder."""
    return Store(str(tmp_path / ".speechgrid"))


@pytest.fixture
def run(store):
    return lambda *jobs, **options: run_plans(wave(*jobs), store, Options(**{"lease": LEASE} | options))


@pytest.fixture
def run_behind(run, store):
    """Start a run in a thread, and give its future. What is still running at the end is cancelled."""
    with ThreadPoolExecutor() as threads:
        yield lambda *jobs, **options: threads.submit(run, *jobs, **options)
        for name in Board(store).runs():
            Board(store).post(name, "cancel", "the end of the test")

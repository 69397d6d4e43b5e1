import pytest

from speechgrid_shared.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"

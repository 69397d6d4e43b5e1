import pytest

from speechgrid_shared.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")

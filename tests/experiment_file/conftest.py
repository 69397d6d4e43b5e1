import pytest

from speechgrid_coordinator.experiment_file import load
from speechgrid_shared.errors import InputError


@pytest.fixture
def read(tmp_path):
    """Load text or bytes as an experiment file that has an empty folder `speech` beside it."""
    (tmp_path / "speech").mkdir()

    def load_content(content, only=()):
        file = tmp_path / "e.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(file, only)

    return load_content


@pytest.fixture
def refusal(read, tmp_path):
    """The message with which a file is refused, without its folder."""

    def message(content, only=()):
        with pytest.raises(InputError) as raised:
            read(content, only)
        return str(raised.value).replace(f"{tmp_path}/", "")

    return message

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import redis
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# The suite gets a fresh XDG_CACHE_HOME, in which every run would download its models again.
_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
os.environ.setdefault("HF_HOME", str(_cache / "huggingface"))

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _nothing_of_the_user(tmp_path_factory):
    """No test may reach the user's store, broker, cloud account or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "SPEECHGRID_STORE", "SPEECHGRID_BROKER")):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def demo_corpus():
    """The folder of the synthetic corpus that the repository ships."""
    return ROOT / "examples" / "demo" / "corpus"


@pytest.fixture(scope="session")
def speech_data():
    """The folder of real corpora, which are not ours to ship."""
    if not os.environ.get("SPEECHGRID_DATA"):
        pytest.skip("SPEECHGRID_DATA does not name a folder of real speech")
    return (ROOT / os.environ["SPEECHGRID_DATA"]).resolve()


class RedisServer:
    """A real server on loopback that keeps nothing on disk, so it comes back empty after `kill`."""

    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.folder = folder

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                with redis.Redis.from_url(self.url) as client:
                    client.ping()
                return
            except redis.ConnectionError:
                time.sleep(0.01)
        pytest.fail(f"redis-server ended with status {self.process.returncode}")

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.fail("redis-server is not on the PATH; scripts/test installs it")
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    server.start()
    yield server
    server.kill()


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def programs():
    """The folder that holds the `coordinator` and `worker` commands."""
    return Path(sys.executable).parent


@pytest.fixture(scope="session")
def coordinator_in(programs):
    """Run the command in a folder, check its exit status unless that is None, and return the process."""

    def run(folder, *arguments, status=0, env=None):
        done = subprocess.run(
            [programs / "coordinator", *map(str, arguments)],
            cwd=folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def coordinator(coordinator_in, tmp_path):
    """Run the command in the test's own folder, which then holds the default store and output."""
    return lambda *arguments, **options: coordinator_in(tmp_path, *arguments, **options)

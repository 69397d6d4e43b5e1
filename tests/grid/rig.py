"""Real workers, coordinators and servers, for the tests and the benchmarks of the grid."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from speechgrid_coordinator.grid.board import Board
from speechgrid_shared.broker import Broker, Presence
from speechgrid_shared.jobs import AudioFile, Job, file_digest, stamp_of
from speechgrid_shared.kinds.drill import Drill

PROGRAMS = Path(sys.executable).parent


class Rig:
    """Starts processes in a folder, each with a log, and kills them all at the end."""

    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        path = os.pathsep.join(
            [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        )
        self.environment = os.environ | {"PYTHONPATH": path} | environment
        self._logs = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._logs:
            if process.poll() is None:
                for member in family(process):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()

    def start(self, *command):
        path = self.folder / f"process-{len(self._logs)}.log"
        with path.open("wb") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": self.environment}
            process = subprocess.Popen(list(map(str, command)), cwd=self.folder, **options)
        self._logs[process] = path
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def worker(self, broker, slots=1, *options, within=()):
        return self.start(*within, PROGRAMS / "worker", "--broker", broker, "--concurrency", slots, *options)

    def coordinator(self, *arguments, within=()):
        return self.start(*within, PROGRAMS / "coordinator", *arguments)

    def expect(self, process, text, seconds=60):
        until(lambda: text in self.output(process) or process.poll() is not None, seconds)
        assert text in self.output(process), self.output(process)

    def finish(self, process, status=0, seconds=120):
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        assert process.returncode == status, self.output(process)
        return self.output(process)

    def redis(self, port=None, *options, within=()):
        """Start a Redis that keeps nothing on disk. Gives it, and its URL on loopback."""
        port = port or free_ports(1)[0]
        server = self.start(
            *within, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", *options
        )
        self.expect(server, "Ready to accept")
        return server, f"redis://127.0.0.1:{port}/0"

    def s3(self, host="127.0.0.1", within=()):
        """Start SeaweedFS with one bucket, put its keys in the environment, and give a store's address."""
        keys = {"accessKey": "speechgrid", "secretKey": secrets.token_hex(16)}
        identity = {
            "name": "speechgrid",
            "credentials": [keys],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        (self.folder / "weed").mkdir()
        services = [
            f"{name}.port{api}" for name in ("s3", "master", "volume", "filer") for api in ("", ".grpc")
        ]
        ports = dict(zip(services, free_ports(len(services)), strict=True))
        self.start(
            *(*within, "weed", "server", "-dir=weed", "-ip=127.0.0.1", "-master.peers=none"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=32"),
            *("-s3", "-s3.config=s3.json", f"-s3.ip.bind={host}", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *(f"-{name}={port}" for name, port in ports.items()),
        )
        self.environment |= {
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        endpoint = f"http://{host}:{ports['s3.port']}"
        self.finish(self.start(*within, sys.executable, "-c", MAKE_BUCKET, endpoint))
        return f"s3://speechgrid/store?endpoint_url={endpoint}"


MAKE_BUCKET = """
import socket, sys, time, s3fs
host, port = sys.argv[1].removeprefix("http://").split(":")
while socket.socket().connect_ex((host, int(port))):
    time.sleep(0.1)
s3fs.S3FileSystem(endpoint_url=sys.argv[1]).mkdir("speechgrid")
"""


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def until(condition, seconds=30, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)
    return value


def family(process):
    root = psutil.Process(process.pid)
    return [root, *root.children(recursive=True)]


def slots_of(process):
    """The processes that run jobs, below a worker or a coordinator."""
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        servers = psutil.Process(process.pid).children()
        slots = [slot for server in servers for slot in server.children() if not is_dead(slot)]
        return [slot for slot in slots if os.getpgid(slot.pid) == slot.pid]  # once it has entered
    return []


def is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def running_jobs(url):
    """The keys that workers say they are running."""
    roster = Broker(url).roster("workers", Presence)
    return [key for _, age, worker in roster if age < 1 for _, key, _ in worker.jobs]


def drill(value, *inputs, kind=Drill, scratch=False, label="", **params):
    params = kind(value=value, inputs=inputs, **params)
    return Job(params, cost=params.seconds or 0.01, scratch=scratch, label=label)


def listening(store, path, value=0, kind=Drill):
    """A drill that reads a file as its audio."""
    audio = AudioFile(file_digest(path), str(path), stamp_of(path))
    return drill(value, kind=kind, audio=store.give_audio([audio]), digests=(audio.digest,))


def total(store, job):
    return int(store.arrays(job.key)["total"])


def wave(*jobs):
    """The plans of a run that has just these jobs."""
    return {"only": (each for each in [jobs])}


def waiting(store, run):
    status = Board(store).status(run)
    return status.waiting if status else ""


def tables(out):
    found = {str(path.relative_to(out)): path.read_text() for path in sorted(out.rglob("*.csv"))}
    assert found, f"there are no tables in {out}"
    return found

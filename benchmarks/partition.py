"""Three workers with no sight of the corpus, each on its own network, and one cut off for a minute.

Needs root, iproute2, nftables and SeaweedFS. It makes its own network namespaces, and removes them.
"""

import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.experiments import gibberish, librispeech, write
from benchmarks.measure import Skipped, show, speech_data
from tests.grid.rig import Rig, slots_of, tables, until

HUB, OUTAGE = "10.77.0.1", 60


def within(namespace: str) -> tuple[str, ...]:
    return "ip", "netns", "exec", namespace


def do(namespace: str, command: str) -> None:
    subprocess.run([*within(namespace), *command.split()], check=True)


@contextmanager
def network(hosts: int) -> Iterator[list[str]]:
    """A hub with a bridge, then the hosts that are plugged into it."""
    hub, *others = names = [f"speechgrid-{os.getpid()}-{number}" for number in range(hosts + 1)]
    try:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            do(name, "ip link set lo up")
        do(hub, "ip link add name switch up type bridge")
        do(hub, f"ip address add {HUB}/24 dev switch")
        for number, name in enumerate(others, 2):
            do(hub, f"ip link add name port{number} up master switch type veth peer name cable netns {name}")
            do(name, f"ip address add 10.77.0.{number}/24 dev cable")
            do(name, "ip link set cable up")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


@contextmanager
def cut_off(host: str) -> Iterator[None]:
    """Packets vanish without an error, as when a switch fails."""
    do(host, "nft add table inet cut")
    for hook in ("input", "output"):
        do(host, f"nft add chain inet cut {hook} {{ type filter hook {hook} priority 0 ; policy drop ; }}")
    yield
    do(host, "nft delete table inet cut")


def main() -> None:
    corpus = speech_data() / "librispeech"
    if os.geteuid() or not all(map(shutil.which, ("ip", "nft", "weed"))):
        raise Skipped("it needs root, and ip, nft and weed on the PATH")
    with TemporaryDirectory() as folder, network(3) as (hub, *hosts), Rig(folder) as rig:
        file = write(gibberish(librispeech()), rig.folder)
        rig.finish(rig.coordinator("submit", file, "--out", "local"), seconds=600)

        password = secrets.token_hex(16)
        rig.redis(6379, "--bind", HUB, "--requirepass", password, within=within(hub))
        broker, store = f"redis://:{password}@{HUB}:6379/0", rig.s3(HUB, within(hub))
        # `ip netns exec` gives each its own mounts, so an empty file system can hide the corpus.
        hide = ("sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(corpus))
        workers = [rig.worker(broker, within=(*within(host), *hide)) for host in hosts]
        for worker in workers:
            rig.expect(worker, "is ready")
            assert not any(Path(f"/proc/{worker.pid}/root{corpus}").iterdir())

        def submit(name: str) -> subprocess.Popen:
            options = "--broker", broker, "--store", store.replace("/store?", f"/{name}?"), "--out", name
            return rig.coordinator("submit", file, *options, within=within(hub))

        coordinator = submit("parted")
        until(lambda: slots_of(workers[0]), 120)  # it has just taken a job
        with cut_off(hosts[0]):
            time.sleep(OUTAGE)
        output = rig.finish(coordinator, seconds=600)
        show("jobs that were taken from the cut-off worker", output.count("trying again"), least=1)

        for worker in workers[1:]:
            worker.terminate()
            rig.finish(worker)
        rig.finish(submit("healed"), seconds=600)
        for name, what in [
            ("parted", "three workers, one cut off"),
            ("healed", "that worker alone, afterwards"),
        ]:
            same = tables(rig.folder / name) == tables(rig.folder / "local")
            show(f"tables equal to a local run's (1 if so): {what}", same, least=1)

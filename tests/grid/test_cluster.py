import json
import shutil
import signal
import subprocess
import sys
from functools import partial
from zlib import crc32

import pytest
import redis

from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_coordinator.grid.board import Board
from speechgrid_coordinator.grid.leases import Leases, Queue
from speechgrid_coordinator.grid.reporter import Cancelled
from speechgrid_shared.broker import Address, celery_app, key
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Needs, digest
from speechgrid_shared.kinds.drill import Drill, PlanningDrill
from speechgrid_shared.store import Store
from tests.grid.rig import drill, free_ports, listening, running_jobs, total, until, waiting, wave


def test_a_lease_lasts_while_its_attempt_is_queued_or_running():
    leases, queue = Leases(10), Queue("")
    running, lost, queued = jobs = [drill(number) for number in range(3)]
    for job in jobs:
        leases.grant(job, queue, now=0)
    queue.see_length(1, now=9)
    leases.see_running(running.key, "a", when=8)
    assert [(report.key, report.verdict) for report in leases.lapse(now=11)] == [(lost.key, "crashed")]
    leases.excuse(now=12)
    assert not list(leases.lapse(now=21))
    assert {(r.key, r.verdict) for r in leases.lapse(now=23)} == {
        (j.key, "returned") for j in (running, queued)
    }


def test_a_lost_message_is_sent_again_and_a_long_job_is_not(rig, redis_url, run_behind, store, capsys):
    future = run_behind(drill(1, seconds=3), broker=redis_url, run_id="r")
    until(lambda: "no workers" in waiting(store, "r"))
    with redis.Redis.from_url(redis_url) as client:
        message = json.loads(client.lpop(key("queue", "r", "0")))
        # Nor does a message in another format than JSON harm a worker.
        client.lpush(key("idle"), json.dumps(message | {"content-type": "application/x-python-serialize"}))
    worker = rig.worker(redis_url)
    assert future.result(60).ran == 1
    (retry,) = [line for line in capsys.readouterr().err.splitlines() if "trying again" in line]
    assert "its message was lost" in retry
    assert worker.poll() is None


def test_a_worker_says_why_it_leaves_jobs_and_takes_the_others(
    rig, redis_url, run_behind, store, monkeypatch
):
    rig.worker(redis_url, 1, "--memory", 2, "--no-gpu")
    futures = []
    for name, needs, reason in [
        ("plugin", Needs(packages=(("plp", "1.0"),)), "it does not have plp 1.0"),
        ("release", Needs(packages=(("numpy", "0.1"),)), "and the job needs 0.1"),
        ("gpu", Needs(gpu=True), "it has no GPU"),
        ("memory", Needs(memory=3), "it has 2 GB of memory, and the job needs 3"),
    ]:
        urgent, other = [drill(n, seconds=9, wants=needs) for n in range(200)], drill(0, name=name)
        futures.append(run_behind(*urgent, other, broker=redis_url, run_id=name))
        until(lambda: reason in waiting(store, name) and store.has(other.key))  # noqa: B023

    with redis.Redis.from_url(redis_url) as client:
        elsewhere = {"store": str(rig.folder / "unshared"), "versions": {}, "patience": 60}
        elsewhere["queues"] = {"its queue": [{}, False]}
        client.hset(key("runs"), "elsewhere", json.dumps([client.time()[0], elsewhere]))
        until(lambda: b"does not see the coordinator's store" in b"".join(client.hvals(key("workers"))))

    monkeypatch.setattr(Drill, "version", 99)
    futures.append(run_behind(drill(2), broker=redis_url, run_id="version"))
    until(lambda: "drill 2, not 99" in waiting(store, "version"))
    assert not any(future.done() for future in futures)


def test_on_sigterm_a_short_job_is_finished_and_a_long_one_handed_back(rig, redis_url, run_behind, store):
    worker = rig.worker(redis_url, 2, "--grace", 2.5)
    run_behind(short := drill(1, seconds=2), drill(2, seconds=600), broker=redis_url, run_id="r", lease=600)
    until(lambda: len(running_jobs(redis_url)) == 2)
    worker.send_signal(signal.SIGTERM)
    rig.finish(worker)
    assert store.has(short.key)
    until(lambda: any("its worker was stopped" in event.text for event in Board(store).log("r")))


def test_two_runs_take_turns_and_cancelling_one_spares_the_other(rig, redis_url, run_behind, coordinator):
    rig.worker(redis_url)
    jobs = [drill(number, seconds=0.2) for number in range(1000)]
    big = run_behind(*jobs, broker=redis_url, run_id="big")
    until(lambda: running_jobs(redis_url))
    assert run_behind(drill(-1), drill(-2), broker=redis_url).result(30).ran == 2

    stuck = run_behind(endless := drill(0, seconds=600), broker=redis_url, run_id="stuck")
    until(lambda: running_jobs(redis_url) == [endless.key])
    assert "of run stuck" in coordinator("workers", "--broker", redis_url).stdout
    assert "big, stuck" in coordinator("cancel", "--broker", redis_url, status=2).stderr
    coordinator("cancel", "stuck", "--broker", redis_url)
    assert isinstance(stuck.exception(30), Cancelled)
    until(lambda: set(running_jobs(redis_url)) & {job.key for job in jobs})
    assert not big.done()


@pytest.fixture
def guarded_redis(rig):
    """A Redis that wants a password, over TLS with a certificate of its own. Gives its URL without trust."""
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert"]
    subprocess.run([*request, *subject], cwd=rig.folder, check=True, capture_output=True)
    (port,) = free_ports(1)
    server = rig.start(
        *("redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", port, "--save", ""),
        *("--tls-cert-file", "cert", "--tls-key-file", "key", "--tls-auth-clients", "no"),
        *("--requirepass", "hunter/2"),
    )
    until(lambda: "Ready to accept" in rig.output(server) or server.poll() is not None)
    if server.poll() is not None:
        pytest.skip("this redis-server was built without TLS")
    return f"rediss://:hunter%2F2@127.0.0.1:{port}/0"


def test_tls_is_verified_and_the_password_shows_nowhere(rig, guarded_redis, run, store, capsys):
    trusted = f"{guarded_redis}?ssl_ca_certs={rig.folder / 'cert'}"
    worker = rig.worker(trusted)
    assert run(drill(1), broker=trusted).ran == 1
    said = [capsys.readouterr().err, rig.output(worker), rig.finish(rig.worker(guarded_redis), status=2)]
    for url, cause in [
        (guarded_redis, "CERTIFICATE_VERIFY_FAILED"),
        (trusted.replace("%2F", ""), "password"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            run(drill(2), broker=url)
        said.append(str(refusal.value))
    said += [store.files.read(entry.name).decode() for entry in store.files.below("runs")]
    assert "hunter" not in "".join(said)


def test_celery_sees_workers_and_jobs_behind_any_password(rig, run_behind):
    url = rig.redis(None, "--requirepass", "hunter;2+:")[1].replace("//", "//:hunter;2+:@")
    rig.environment["SPEECHGRID_BROKER"] = url
    worker = rig.worker(url)
    run_behind(drill(1, seconds=600, label="slow"), broker=url)
    until(lambda: running_jobs(url))
    seen = rig.finish(
        rig.start(sys.executable, "-m", "celery", "-A", "speechgrid_worker", "inspect", "active")
    )
    assert f"speechgrid-{worker.pid}@" in seen
    assert "speechgrid.attempt" in seen
    assert "hunter" not in seen + rig.output(worker)


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        ((), ("/0", "/99"), "refuses: DB index is out of range"),
        (
            ("--user", "ann", "on", ">hunter2", "~other:*", "+@all"),
            ("//", "//ann:hunter2@"),
            "refuses: .*permission",
        ),
        (("--maxmemory", "1"), ("", ""), "is out of memory"),
    ],
)
def test_a_broker_that_refuses_is_not_said_to_be_down(rig, run, options, change, cause):
    url = rig.redis(None, *options)[1].replace(*change)
    with pytest.raises(InputError, match=cause) as refusal:
        run(drill(1), broker=url, lease=0.2)
    assert "hunter" not in str(refusal.value)


def test_a_worker_whose_user_may_not_use_channels_says_so(rig):
    url = rig.redis(None, "--user", "ann", "on", ">hunter2", "~*", "resetchannels", "+@all")[1]
    said = rig.finish(rig.worker(url.replace("//", "//ann:hunter2@")), status=2)
    assert ("channel" in said, "hunter" in said) == (True, False)


def test_messages_are_small_and_local_jobs_need_no_worker(rig, redis_url, run_behind, store):
    big = drill(1, local := drill(2, wants=Needs(local=True)), name="é" * 100_000)
    future = run_behind(big, drill(3, local, name="é" * 2800, wants=Needs(0.5)), broker=redis_url, run_id="r")
    with redis.Redis.from_url(redis_url) as client:
        for number in "01":
            assert len(until(partial(client.lindex, key("queue", "r", number), 0))) < 64_000
    rig.worker(redis_url)
    assert (future.result(60).ran, total(store, big)) == (3, 3)


@pytest.fixture
def unseen_file(rig, redis_url):
    """A file that the only worker does not have."""
    (folder := rig.folder / "corpus").mkdir()
    (folder / "a.wav").write_bytes(b"sound")
    script = 'mount -t tmpfs none "$0" && exec "$@"'
    hide = "unshare", "--map-root-user", "--mount", "sh", "-c", script, folder
    if not shutil.which("unshare") or subprocess.run([*hide, "true"], check=False).returncode:
        pytest.skip("cannot hide a folder here")
    return folder / "a.wav", rig.worker(redis_url, within=hide)


def test_planning_needs_no_worker_and_spills_over_to_any(rig, redis_url, run, run_behind, store):
    assert not run(*(drill(n, kind=PlanningDrill) for n in range(3)), broker=redis_url, workers=1).failed
    slow, quick = drill(3, kind=PlanningDrill, seconds=600), drill(4, kind=PlanningDrill)
    rig.worker(redis_url)
    run_behind(slow, quick, broker=redis_url, workers=1)
    until(lambda: store.has(quick.key))


def test_planning_that_a_worker_cannot_do_is_done_here(rig, redis_url, run, store, unseen_file):
    file, worker = unseen_file
    rig.expect(worker, "is ready")
    reading = listening(store, file, kind=PlanningDrill)
    assert not run(drill(0, kind=PlanningDrill, seconds=2), reading, broker=redis_url, workers=1).failed
    assert "a.wav: cannot be read" in rig.output(worker)
    assert total(store, reading) == crc32(b"sound")


def test_a_worker_that_lacks_one_jobs_audio_takes_the_others(rig, redis_url, run_behind, store, unseen_file):
    last = drill(1, drill(2, seconds=1))
    future = run_behind(listening(store, unseen_file[0]), last, broker=redis_url, run_id="r")
    until(lambda: "a.wav: cannot be read" in waiting(store, "r") and store.has(last.key))
    rig.worker(redis_url)
    assert future.result(60).ran == 3


COORDINATOR = """
import sys
from speechgrid_coordinator.cli import guarded
from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_shared.store import Store
from tests.grid.rig import drill, wave
with guarded():
    options = Options(sys.argv[1], broker=sys.argv[2], lease=1)
    run_plans(wave(drill(0, seconds=600)), Store(".speechgrid"), options)
"""


def test_however_a_coordinator_ends_its_jobs_stop(rig, redis_url, store):
    rig.worker(redis_url)
    for ending in (signal.SIGHUP, signal.SIGTERM, signal.SIGKILL):
        coordinator = rig.start(sys.executable, "-c", COORDINATOR, ending.name, redis_url)
        until(lambda: running_jobs(redis_url))
        coordinator.send_signal(ending)
        rig.finish(coordinator, -9 if ending == signal.SIGKILL else 130)
        until(lambda: not running_jobs(redis_url))
    assert [status.state for status in Board(store).statuses()[:2]] == ["interrupted"] * 2


def test_celery_is_told_to_verify_certificates():
    with celery_app(Address("rediss://127.0.0.1")).connection_for_read() as connection:
        assert connection.ssl["ssl_cert_reqs"].name == "CERT_REQUIRED"


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:6379",
        "amqp://:hunter2@h",
        "redis://:hunter2/x@h",
        "redis://:1#hunter2@h",
        "rediss://h?ssl_cert_reqs=none",
    ],
)
def test_a_wrong_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="redis") as refusal:
        Address(url)
    assert "hunter2" not in str(refusal.value)


def test_a_broker_that_never_answers_is_given_up(run, redis_server):
    redis_server.kill()
    with pytest.raises(InputError, match="is down"):
        run(drill(1), broker=redis_server.url, lease=0.2)


@pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS's weed is not on the PATH")
def test_with_s3_the_audio_is_staged(rig, redis_url, monkeypatch):
    url = rig.s3()
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.setenv(name, rig.environment[name])
    rig.worker(redis_url)
    store = Store(url)
    (path := rig.folder / "a.wav").write_bytes(b"sound")
    first, second = listening(store, path), listening(store, path, 1)
    path.rename(rig.folder / "elsewhere.wav")
    assert "cannot be read" in run_plans(wave(first), store, Options(broker=redis_url)).failures[0].message
    (rig.folder / "elsewhere.wav").rename(path)
    assert run_plans(wave(top := drill(1, first)), store, Options(broker=redis_url)).ran == 2
    assert total(store, top) == crc32(b"sound") + 1
    path.unlink()
    assert run_plans(wave(top, second), store, Options(broker=redis_url)).ran == 1
    rig.finish(rig.coordinator("gc", "--keep", 1, "--store", url))
    assert [entry.name.split("/")[-1] for entry in store.files.below("audio")] == [f"{digest(b'sound')}.0"]
    assert [status.state for status in Board(store).statuses()] == ["done"]
    rig.finish(rig.coordinator("gc", "--keep", 0, "--store", url))
    assert not [*store.files.below("runs"), *store.files.below("results"), *store.files.below("audio")]

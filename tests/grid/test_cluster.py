import json
import shutil
import signal
import subprocess
from zlib import crc32

import pytest
import redis

from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_coordinator.grid.board import StoreBoard
from speechgrid_coordinator.grid.leases import Leases
from speechgrid_coordinator.grid.reporter import Cancelled
from speechgrid_shared.broker import Address, celery_message, key
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile, Job, digest
from speechgrid_shared.kinds import KINDS
from speechgrid_shared.store import Store
from tests.grid.rig import drill, free_ports, running_jobs, until, wave


def waiting(store, run):
    status = StoreBoard(store).status(run)
    return status.waiting if status else ""


def test_a_lease_lasts_while_its_attempt_is_queued_or_running():
    leases = Leases(10)
    running, lost, queued = jobs = [drill(number) for number in range(3)]
    for job in jobs:
        leases.grant(job, now=0)
    leases.see_queue(1, now=9)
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
        assert client.delete(key("queue", "r"))
        # Nor does a message in another format than JSON harm a worker.
        pickled = json.loads(celery_message(key("idle"), "x", [])) | {
            "content-type": "application/x-python-serialize"
        }
        client.lpush(key("idle"), json.dumps(pickled))
    worker = rig.worker(redis_url)
    assert future.result(60).ran == 1
    (retry,) = [line for line in capsys.readouterr().err.splitlines() if "trying again" in line]
    assert "its message was lost" in retry
    assert worker.poll() is None


def test_a_worker_says_why_it_takes_no_jobs_and_fails_none(rig, redis_url, run_behind, store, monkeypatch):
    rig.worker(redis_url)
    futures = [run_behind(drill(1, plugins=[["features", "plp", "1.0"]]), broker=redis_url, run_id="plugin")]
    until(lambda: "does not have release 1.0 of the plugin 'plp'" in waiting(store, "plugin"))

    with redis.Redis.from_url(redis_url) as client:
        elsewhere = {"store": str(rig.folder / "unshared"), "versions": {}, "stopped": False}
        client.hset(key("runs"), "elsewhere", json.dumps([client.time()[0], elsewhere]))
        until(lambda: b"does not see the coordinator's store" in b"".join(client.hvals(key("workers"))))

    monkeypatch.setitem(KINDS, "drill", KINDS["drill"]._replace(version=99))
    futures.append(run_behind(drill(2), broker=redis_url, run_id="version"))
    until(lambda: "another version (drill 1, not 99)" in waiting(store, "version"))
    assert not any(future.done() for future in futures)


def test_on_sigterm_a_short_job_is_finished_and_a_long_one_handed_back(rig, redis_url, run_behind, store):
    worker = rig.worker(redis_url, 2, "--grace", 2.5)
    run_behind(short := drill(1, seconds=2), drill(2, seconds=600), broker=redis_url, run_id="r", lease=600)
    until(lambda: len(running_jobs(redis_url)) == 2)
    worker.send_signal(signal.SIGTERM)
    rig.finish(worker)
    assert store.has(short.key)
    until(lambda: any("its worker was stopped" in event.text for event in StoreBoard(store).log("r")))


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


def test_celery_is_told_to_verify_certificates():
    from speechgrid_worker.celery_app import make_app

    with make_app(Address("rediss://127.0.0.1")).connection_for_read() as connection:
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
    audio = AudioFile(digest(b"sound"), str(path))
    store.files.write(f"audio/{audio.digest[:2]}/{audio.digest}", [b"sou"])  # an earlier copy, damaged
    first, second = (Job("drill", {"value": value}, audio=[audio]) for value in (0, 1))
    assert run_plans(wave(top := drill(1, first)), store, Options(broker=redis_url)).ran == 2
    assert store.arrays(top.key)["total"] == crc32(b"sound") + 1
    path.unlink()
    assert run_plans(wave(top, second), store, Options(broker=redis_url)).ran == 1
    assert [status.state for status in StoreBoard(store).statuses()] == ["done", "done"]
    rig.finish(rig.coordinator("gc", "--keep", 0, "--store", url))
    assert not [*store.files.below("runs"), *store.files.below("results"), *store.files.below("audio")]

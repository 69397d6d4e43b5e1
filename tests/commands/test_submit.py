"""The command as users run it, on the demo corpus."""

import csv
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
import redis

EXPERIMENTS = """\
corpora:
  demo:
    path: {corpus}
    include: {{speaker: [f1, m1]}}
experiments:
  common words:
    kind: gibberish
    corpus: demo
    protocol: paper
    tasks:
      Two: [the, a]
      <b>=1+1: [{word}]
    mixtures: [{mixtures}]
"""


def write_file(folder, corpus, mixtures="1, 2", word="of", more=""):
    folder.mkdir(exist_ok=True)
    (folder / "e.yaml").write_text(EXPERIMENTS.format(corpus=corpus, mixtures=mixtures, word=word) + more)
    return folder / "e.yaml"


def tables(folder):
    return {file.name: file.read_bytes() for file in (folder / "results" / "common words").glob("*.csv")}


def jobs_run(process):
    return int(re.search(r"cached, (\d+) run", process.stderr)[1])


@pytest.fixture(scope="module")
def first(coordinator_in, demo_corpus, tmp_path_factory):
    """One local run: its working directory, its file, which lies elsewhere, and its process."""
    folder = tmp_path_factory.mktemp("first run é")
    file = write_file(tmp_path_factory.mktemp("file"), demo_corpus)
    return folder, file, coordinator_in(folder, "submit", file)


@pytest.fixture
def warm(first, tmp_path):
    """The test's own folder has the store of the first run."""
    shutil.copytree(first[0] / ".speechgrid", tmp_path / ".speechgrid")


def test_a_run_prints_table_1_and_writes_only_in_the_working_directory(first):
    folder, file, process = first
    rows = list(csv.DictReader(tables(folder)["table.csv"].decode("utf-8-sig").splitlines()))
    assert [row["task"] for row in rows] == ["Two", "<b>=1+1"]
    for row in rows:
        assert min(float(row["train"]), float(row["test"])) > float(row["gibberish"])
        assert re.search(rf"{re.escape(row['task'])} .*{float(row['test']):.2f}", process.stdout)
    assert sorted(entry.name for entry in folder.iterdir()) == [".speechgrid", "results"]
    assert list(file.parent.iterdir()) == [file]


def test_submitting_again_runs_no_job(first, warm, coordinator, tmp_path):
    assert jobs_run(coordinator("submit", first[1])) == 0
    assert tables(tmp_path) == tables(first[0])


def test_one_more_mixture_count_runs_only_its_jobs(warm, coordinator, demo_corpus, tmp_path):
    file = write_file(tmp_path, demo_corpus, mixtures="1, 2, 3")
    assert re.search(r"^all .* 2$", coordinator("submit", file, "--dry-run").stdout, re.MULTILINE)
    assert not (tmp_path / "results").exists()
    assert jobs_run(coordinator("submit", file)) == 2


def test_redis_and_two_workers_give_the_same_tables(first, coordinator, programs, redis_url, tmp_path):
    with redis.Redis.from_url(redis_url) as client:
        client.config_set("requirepass", "hunter2")
    broker = redis_url.replace("//", "//:hunter2@")
    with ExitStack() as stack:
        for _ in range(2):
            worker = subprocess.Popen([programs / "worker", "--broker", broker, "--concurrency", "1"])
            stack.enter_context(worker)
            stack.callback(worker.terminate)
        process = coordinator("submit", first[1], "--broker", broker)
    assert jobs_run(process) == jobs_run(first[2]) > 0
    assert tables(tmp_path) == tables(first[0])
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"hunter2" not in written + process.stdout.encode() + process.stderr.encode()


def test_a_detached_run_goes_on_alone(first, warm, coordinator, tmp_path):
    announced = coordinator("submit", first[1], "--detach", "--only", "common words").stdout
    background = psutil.Process(int(re.search(r"process (\d+)", announced)[1]))
    while background.is_running() and background.status() != psutil.STATUS_ZOMBIE:
        psutil.wait_procs([background], timeout=0.2)
    assert tables(tmp_path) == tables(first[0])


def test_ctrl_c_ends_with_status_130(warm, programs, demo_corpus, tmp_path):
    file = write_file(
        tmp_path, demo_corpus, mixtures="64", more="    iterations: 1000\n    seeds: [1, 2, 3]\n"
    )
    command = [programs / "coordinator", "submit", file]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("Reading corpus demo")
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


@pytest.fixture
def corpus(demo_corpus, tmp_path):
    """A copy of two speakers, without the dictionary."""
    for speaker in ("f1", "m1"):
        shutil.copytree(demo_corpus / speaker, tmp_path / "corpus" / speaker)
    return tmp_path / "corpus"


@pytest.fixture
def refusal(coordinator, tmp_path):
    def message(*arguments):
        said = coordinator("submit", *arguments, status=2).stderr
        assert "Traceback" not in said
        assert not (tmp_path / "results").exists()
        return said.replace(f"{tmp_path}/", "")

    return message


def test_a_missing_path_is_named(refusal, corpus, tmp_path):
    said = refusal(write_file(tmp_path, "korpus"))
    assert "e.yaml:3: corpora.demo.path: korpus does not exist; did you mean 'corpus'?" in said


def test_broken_yaml_is_placed(refusal, corpus, tmp_path):
    assert "e.yaml:12: not valid YAML" in refusal(write_file(tmp_path, corpus, word="[of"))


def test_every_unreadable_recording_is_named(refusal, corpus, tmp_path):
    for name in ("f1/f1_02.ogg", "m1/m1_03.ogg"):
        (corpus / name).write_text("no audio")
    said = refusal(write_file(tmp_path, corpus))
    assert all(part in said for part in ("2 bad recordings", "f1_02.ogg", "m1_03.ogg"))


def test_words_absent_from_the_corpus_or_the_dictionary_are_placed_at_once(refusal, corpus, tmp_path):
    for grid in corpus.glob("*/*.TextGrid"):
        grid.write_text(grid.read_text().replace('"of"', '"ovv"'))
    second = "  second:\n    kind: gibberish\n    corpus: demo\n    tasks: {One: [zebra]}\n"
    *_, unknown, unspoken = refusal(write_file(tmp_path, corpus, word="ovv", more=second)).splitlines()
    assert re.match(r"e\.yaml:12: .*'ovv'.*dictionary", unknown)
    assert re.match(r"e\.yaml:17: .*'zebra'", unspoken)


def test_an_output_folder_that_cannot_be_made_is_found_before_any_work(refusal, corpus, tmp_path):
    assert "e.yaml/out: results cannot be written" in refusal(
        write_file(tmp_path, corpus), "--out=e.yaml/out"
    )
    assert not (tmp_path / ".speechgrid").exists()


def test_help_imports_nothing_slow(programs):
    command = [sys.executable, "-X", "importtime", programs / "coordinator", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "submit" in done.stdout
    assert not re.findall(r"\| +(numpy|pydantic|rich|celery|redis|fsspec)$", done.stderr, re.MULTILINE)


INTERRUPTED_IMPORT = """
import time
from speechgrid_coordinator import cli

def command():
    import interrupted
    time.sleep(10)

cli.application = lambda names: command
cli.main()
"""


def test_ctrl_c_lets_an_import_end(tmp_path):
    (tmp_path / "interrupted.py").write_text(
        "import signal; signal.raise_signal(signal.SIGINT); print('whole')"
    )
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"whole\n", b"")

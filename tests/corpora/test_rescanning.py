"""A run reads again only the parts of a corpus that may have changed."""

import os

import pytest

from speechgrid_coordinator.corpora import parts
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.cuts.scanning import Scanner
from speechgrid_shared.store import Store
from tests.studies.in_process import finish, run_jobs


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "store"))


@pytest.fixture
def scan(folder, store, monkeypatch):
    """Gives the corpus, and the keys of the jobs that read its two parts."""
    monkeypatch.setattr(parts, "MOST_FILES", 1)
    monkeypatch.setattr("speechgrid_shared.remembering.SETTLED_SECONDS", -1)
    folder.audio("ann/a.wav", "bo/b.wav")
    folder.text("ann/a.lab", "one")
    folder.text("bo/b.lab", "two")

    def scanned():
        settings = CorpusSettings(path=folder.root, skip_bad=True)
        corpora, jobs = finish(Scanner(store).scan({"c": settings}), store)
        return corpora["c"], {job.key for job in jobs if job.kind == "scan"}

    return scanned


def test_only_the_part_with_a_changed_label_is_read_again(folder, scan):
    _, first = scan()
    assert len(first) == 2 and scan()[1] == first
    before = (folder.root / "bo/b.lab").stat()
    os.utime(folder.text("bo/b.lab", "six"), ns=(before.st_atime_ns, before.st_mtime_ns))
    corpus, second = scan()
    assert corpus.words == {"one": 1, "six": 1} and len(first & second) == 1


def test_a_new_label_file_is_noticed(folder, scan):
    scan()
    folder.textgrid("bo/b.TextGrid", {"words": [(0.1, 0.5, "ten")]})
    assert scan()[0].words == {"one": 1, "ten": 1}


def test_a_part_with_a_fault_is_always_read_again(folder, scan):
    folder.text("bo/b.wav", "no audio")
    assert len(scan()[1] & scan()[1]) == 1


def test_files_that_were_just_written_are_always_read_again(scan, monkeypatch):
    monkeypatch.setattr("speechgrid_shared.remembering.SETTLED_SECONDS", 3600)
    assert not scan()[1] & scan()[1]


def test_a_scan_refuses_other_files_than_those_that_were_listed(folder, store, scan):
    plan = Scanner(store).scan({"c": CorpusSettings(path=folder.root)})
    settling = plan.send(run_jobs(next(plan), store))
    folder.text("bo/b.lab", "three")
    (failure,) = run_jobs(settling, store)
    assert "changed while it was read" in failure.message


def test_a_lost_shard_is_made_again(store, scan):
    store.remove_each([scan()[0].shards[0].cuts.key])
    assert [cut.words for cut in scan()[0].read(store)] == [("one",), ("two",)]

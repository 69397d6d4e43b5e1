"""A study's summary of stored shards, against `score` on the same texts."""

import random
from hashlib import sha256

import pandas as pd
import pytest

import speechgrid
from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.studies.transcription.summary import summarise
from speechgrid_shared.results import Result
from speechgrid_shared.scoring.errors import Reference
from speechgrid_shared.scoring.normaliser import Normaliser
from speechgrid_shared.store import Store

DETAILS = {"normaliser": "basic", "units": "words"}


def texts(seed, speakers=6):
    """The last speaker says nothing, so all that is heard there is inserted."""
    rng = random.Random(seed)
    ids = [f"s{speaker}-{take}" for speaker in range(speakers) for take in range(5)]
    spoken = {name: " ".join(rng.choices("abc", k=rng.randint(1, 8))) for name in ids}
    return spoken if seed else spoken | {name: "" for name in ids if name.startswith("s5")}


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path))


def cells(store, labels, reference, hypotheses, shards=1):
    ids = list(reference)
    speakers = [name.split("-")[0] for name in ids]
    errors = Reference(ids, speakers, list(reference.values()), Normaliser()).errors(
        list(map(hypotheses.get, ids))
    )
    made = []
    for shard in range(shards):
        part = errors.take(list(range(shard, len(ids), shards)))
        key = sha256(repr((labels, shard, shards)).encode()).hexdigest()
        times = {"start": [0.0] * len(part), "end": [2.0] * len(part)}
        store.put(key, Result(table=dict(zip(part.column_names, part.columns, strict=True)) | times), 0.0)
        made.append(Cell(labels, key))
    return made


@pytest.mark.parametrize(("speakers", "shards"), [(6, 1), (6, 7), (1, 2)])
def test_a_study_gives_the_tables_of_score(store, speakers, shards):
    reference, systems = texts(0, speakers), {"one": texts(1, speakers), "two": texts(2, speakers)}
    del systems["two"]["s0-0"]
    stored = [cells(store, {"system": name}, reference, heard, shards) for name, heard in systems.items()]
    findings = summarise(Outcome([*stored[0], *stored[1]], details=DETAILS), store)

    scores = speechgrid.score(reference, *systems.values(), names=list(systems))
    for name, expected in scores.tables.items():
        pd.testing.assert_frame_equal(findings.tidy[name][expected.columns], expected)
    assert findings.complete
    assert findings.notes[0] == scores.notes[0]
    most = (
        scores.tables["utterances"]
        .query("system == 'one'")
        .eval("substitutions + deletions + insertions")
        .max()
    )
    worst = findings.alignments[0]
    assert (sum(said != heard for said, heard in worst.pairs), worst.end) == (most, 2.0)


def test_adaptation_and_costs(store):
    reference = texts(1)
    adapted = cells(store, {"system": "hmm", "adapted": True}, reference, reference)
    unadapted = cells(store, {"system": "hmm", "adapted": False}, reference, {})
    outside = cells(store, {"system": "outside"}, reference, reference)
    details = DETAILS | {"systems": {"hmm": {"real_time_factor": 0.02}}}
    findings = summarise(Outcome([*adapted, *unadapted, *outside], details=details), store)

    table = findings.tidy["table"].set_index("system")[["wer", "wer_unadapted"]]
    assert table.fillna(-1).T.to_dict("list") == {"hmm": [0, 1], "outside": [0, -1]}
    assert "real_time_factor" not in findings.tidy["table"]
    assert findings.tidy["costs"].to_dict("records") == [{"system": "hmm", "real_time_factor": 0.02}]
    [costs] = [table for table in findings.tables if table.name == "costs"]
    assert [row[0] for row in costs.rows] == ["hmm"]


def test_draws_are_averaged(store):
    reference = texts(1)
    perfect = cells(store, {"system": "hmm", "draw": 0}, reference, reference)
    silent = cells(store, {"system": "hmm", "draw": 1}, reference, {})
    findings = summarise(Outcome([*perfect, *silent], details=DETAILS | {"units": "phones"}), store)
    assert findings.tidy["table"]["wer"].item() == pytest.approx(0.5)
    assert findings.tables[0].title == "Phone error rate"


@pytest.mark.parametrize("alone", [False, True])
def test_a_system_that_lacks_a_shard_has_no_rate(store, alone):
    partial = [
        *cells(store, {"system": "partial"}, texts(1), texts(2)),
        Cell({"system": "partial"}, "0" * 64),
    ]
    whole = [] if alone else cells(store, {"system": "whole"}, texts(1), texts(2))
    findings = summarise(Outcome([*partial, *whole], details=DETAILS), store)
    assert findings.tidy["table"]["wer"].isna().tolist() == [True] + [False] * len(whole)
    assert not findings.complete
    assert not findings.tidy["comparisons"]["significant"].any()

"""Each kind of job's output is pinned to its version, so that a store never passes off an old result as new.

After raising a version, `python -m tests.test_versions` pins the outputs again.
"""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from speechgrid_shared.kinds import KINDS
from speechgrid_shared.store import Store
from tests.studies.in_process import below, run_study

PINNED = Path(__file__).with_name("versions.json")
CORPUS = {
    "path": Path(__file__).parents[1] / "examples" / "demo" / "corpus",
    "include": {"speaker": ["f1", "f2", "m1", "m2"]},
}
STUDIES = {
    "gibberish": {"corpus": "c", "tasks": {"t": ["the", "a"]}, "mixtures": 2},
    "recognition": {
        "corpus": "c",
        "most_frequent": 4,
        "split": {"test": {"speaker": "m2"}},
        "recogniser": ["word-hmm", "dtw"],
        "conditions": {"hall": {"reverb": 0.5, "noise": "pink", "snr": 20}},
    },
    "training-data": {
        "support": {"corpus": "c", "speakers": 2},
        "target": {"corpus": "c", "speakers": "m2", "adaptation": {"some": "15s"}, "test": 10},
        "features": "wavelet",
        "pruning": ["none", "R-P", "prototypes"],
        "share": 0.5,
    },
    "transcription": {
        "train": {"corpus": "c", "include": {"speaker": ["f1", "m1"]}},
        "dev": {"corpus": "c", "include": {"speaker": "f2"}},
        "test": {"corpus": "c", "include": {"speaker": "m2"}},
        "systems": {"gmm": {"recogniser": "phone-hmm"}},
    },
}


def numbers_of(job, store):
    """Text counts by its length."""
    for array in store.arrays(job.key).values():
        yield np.char.str_len(array) if array.dtype.kind in "SU" else array
    for column in store.table(job.key).columns if "parquet" in store.receipt(job.key).parts else ():
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            yield column.to_numpy()
        else:
            yield np.array([len(str(value)) for value in column.to_pylist()])


def size_of(array):
    """On a logarithmic scale, so that no one array outweighs the others."""
    values = np.abs(array[np.isfinite(array)].astype(float))
    return np.log1p(values.mean()) if values.size else 0.0


def outputs(study, store):
    """For each kind, the versions that its results rest on, and a number that sums those results up."""
    _, jobs = run_study({"kind": study, **STUDIES[study]}, store, c=CORPUS)
    by_kind = defaultdict(list)
    for job in jobs:
        if not (job.needs.local or job.params.forwards or job.kind == "scan"):
            by_kind[job.kind].append(job)
    return {
        kind: {
            "rests on": " ".join(sorted({f"{job.kind}/{KINDS[job.kind].version}" for job in below(*own)})),
            "output": round(sum(size_of(array) for job in own for array in numbers_of(job, store)), 5),
        }
        for kind, own in sorted(by_kind.items())
    }


def changed_in_silence(pinned, found):
    """Processors round differently, and training carries that on, so outputs may differ by a little."""
    return [
        kind
        for kind in pinned.keys() & found.keys()
        if pinned[kind]["rests on"] == found[kind]["rests on"]
        and pinned[kind]["output"] != pytest.approx(found[kind]["output"], rel=0.005)
    ]


@pytest.mark.parametrize("study", STUDIES)
def test_outputs_are_those_of_their_versions(study, tmp_path):
    pinned, found = json.loads(PINNED.read_text())[study], outputs(study, Store(tmp_path))
    assert not changed_in_silence(pinned, found), "raise the version of the first kind that changed"
    versions = [{kind: own["rests on"] for kind, own in side.items()} for side in (pinned, found)]
    assert versions[0] == versions[1], "run `python -m tests.test_versions`"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        now = {study: outputs(study, Store(folder)) for study in STUDIES}
    for study, before in json.loads(PINNED.read_text()).items():
        if kinds := changed_in_silence(before, now.get(study, {})):
            raise SystemExit(f"In {study}, these changed with no new version: {', '.join(kinds)}")
    PINNED.write_text(json.dumps(now, indent=1) + "\n")

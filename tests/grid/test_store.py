import json
import os
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from speechgrid_shared import staging
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile, digest
from speechgrid_shared.results import Result
from speechgrid_shared.store import Damaged, Store

KEY = "ab" * 16
RESULT = Result(
    {"a": np.arange(9.0), "b": np.eye(3)},
    {"word": ["no", "007"]},
    headline={"score": 1.5},
    remarks=["floored"],
)


@given(
    st.dictionaries(
        st.text(), arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
    )
)
def test_any_arrays_come_back_as_they_were(named):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        store.put(KEY, Result({name: array.T for name, array in named.items()}), 0)
        stored = store.arrays(KEY)
        assert list(stored) == list(named)
        for name, array in named.items():
            np.testing.assert_array_equal(stored[name], array.T, strict=True)
            assert stored[name].flags.writeable


@given(st.sampled_from(["arrays", "parquet", "json"]), st.floats(0, 0.999), st.booleans())
def test_any_cut_or_changed_byte_is_noticed(suffix, where, cut):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        store.put(KEY, RESULT, 0)
        (path,) = Path(folder).rglob(f"*.{suffix}")
        content = bytearray(path.read_bytes())
        content[int(where * len(content))] ^= 1
        path.write_bytes(content[: int(where * len(content))] if cut else content)
        assert not (cut and store.has(KEY))
        with pytest.raises(Damaged):
            store.table(KEY), dict(store.arrays(KEY))
        assert not store.has(KEY)


def test_one_array_is_read_without_the_others_and_no_file_stays_open(store):
    store.put(KEY, RESULT, 0)
    with next(Path(store.url).rglob("*.arrays")).open("r+b") as file:
        file.write(b"damage")  # to "a" alone
    before = psutil.Process().num_fds()
    held = [store.arrays(KEY) for _ in range(50)]
    assert all(stored["b"].trace() == 3 for stored in held)
    assert psutil.Process().num_fds() <= before
    assert not store.verify(KEY)


def test_a_table_and_its_receipt_come_back(store):
    store.put(KEY, RESULT, 2.5)
    assert store.table(KEY).to_pydict() == RESULT.table
    assert store.receipt(KEY)[2:5] == (2.5, {"score": 1.5}, ["floored"])


def test_equal_content_is_given_one_key_and_giving_heals(store):
    table = pa.table({"word": [f"w{number}" for number in range(3000)]})
    given = store.give(Result(table=table, summary={"rows": 3000}))
    next(Path(store.url).rglob("*.parquet")).write_bytes(b"damage")
    in_pieces = pa.concat_tables([table[:7], table[7:]])
    assert store.give(Result(table=in_pieces, summary={"rows": 3000})).key == given.key
    assert (store.table(given.key), store.summary(given.key)) == (table, {"rows": 3000})
    assert store.give(Result(table=table)).key != given.key


def test_a_staged_copy_is_read_in_pieces_and_damage_is_never_silent(store, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "PIECE", 10_000)
    monkeypatch.setattr(store.files, "shared_disk", False)
    (path := tmp_path / "long.wav").write_bytes(content := np.random.default_rng(0).bytes(95_000))
    staging.stage(store.files, audio := AudioFile(digest(content), str(path)))
    path.unlink()
    with store.open_audio(audio) as file:
        assert (file.name, file.read()) == (str(path), content)
    next(Path(store.url).rglob(f"{audio.digest}.2")).write_bytes(bytes(10_012))
    with store.open_audio(audio) as file:
        file.seek(-30_000, os.SEEK_END)
        assert file.read(20_000) == content[-30_000:-10_000]
    with pytest.raises(staging.AudioUnavailable, match="damaged"), store.open_audio(audio) as file:
        file.read()


def test_runs_keep_their_order_in_a_copy_without_file_times(store):
    store.files.write("runs/early/record.json", [b'{"format": 1, "record": {}}'])
    store.files.write("runs/early/status.json", [b'{"format": 1, "status": {"updated": 9}}'])
    for name in ("b", "a"):
        store.put_run(name, {})
    for seconds, name in enumerate(("a", "b", "early")):
        os.utime(Path(store.url, "runs", name, "record.json"), (seconds, seconds))
    assert store.runs() == ["early", "b", "a"]


def test_objects_are_never_pickled(store):
    with pytest.raises(TypeError, match="Python objects"):
        store.put(KEY, Result({"a": np.array([{}])}), 0)


def test_run_records_are_listed_and_named_safely(store):
    store.put_run("first", {"n": 1})
    store.put_run("second", {"n": 2})
    assert (store.runs(), store.run("second")) == (["first", "second"], {"n": 2})
    assert json.loads((Path(store.url) / "runs/first/record.json").read_text())["format"] == 1
    for name in ("third", "../first"):
        with pytest.raises(InputError, match=name):
            store.run(name)


@pytest.mark.parametrize(
    "url",
    [
        "s3://id:hunter2@bucket/x",
        "s3://bucket?secret=hunter2",
        "s3://b?endpoint_url=http://a:hunter2@127.0.0.1",
    ],
)
def test_a_key_in_the_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="AWS_SECRET_ACCESS_KEY") as refusal:
        Store(url)
    assert "hunter2" not in str(refusal.value)

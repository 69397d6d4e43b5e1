"""The content-addressed store of job results, staged audio and run records.

results/ab/KEY.arrays, .parquet   a job's arrays and table
results/ab/KEY.json               its receipt
audio/ab/DIGEST.N                 audio for workers that have no shared disk
runs/RUN/...                      a run's record, status, log and keys
"""

import hashlib
import json
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from speechgrid_shared.array_file import Place, pack, parse_index, read_array
from speechgrid_shared.errors import InputError
from speechgrid_shared.files import StoreUnavailable, files_at
from speechgrid_shared.jobs import AudioFile, AudioList, Input
from speechgrid_shared.results import Arrays, Result, Tallies
from speechgrid_shared.staging import open_anywhere

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

FORMAT = 1
AUDIO_LIST = "audio files listed"  # marks the summary of an AudioList

# Of each file of a result: its body, then what its checksum covers.
Contents = dict[str, tuple[Sequence[memoryview], bytes]]


class Damaged(InputError):
    """A result is missing, or is not what was written."""

    def __init__(self, key: str):
        super().__init__(f"the stored result {key} is missing or damaged; submit again to compute it anew")
        self.key = key


class Part(NamedTuple):
    """One file of a result. The checksum covers it from `start` on: all of a table, the index of arrays."""

    size: int
    start: int
    checksum: int


class Receipt(NamedTuple):
    """Written last, so it vouches for the files of a result."""

    format: int
    parts: Mapping[str, Part]
    seconds: float
    headline: Mapping[str, float]
    remarks: list[str]
    summary: Mapping[str, Any] = {}
    keeps: Sequence[str] = ()
    tallies: Tallies = {}  # noqa: RUF012


class Store:
    def __init__(self, url: str):
        self.files = files_at(str(url))
        self.url = self.files.url

    def __reduce__(self) -> tuple[type["Store"], tuple[str]]:
        return Store, (self.url,)  # for Dask

    def put(self, key: str, result: Result, seconds: float) -> Receipt:
        return self._put(key, _contents(result), _notes(result), seconds)

    def give(self, result: Result) -> Input:
        """Store what a plan or a scan has made, under the hash of its content."""
        contents, notes = _contents(result), _notes(result)
        hasher = hashlib.sha256(json.dumps(notes, sort_keys=True).encode())
        for body, checked in contents.values():
            for chunk in body:
                hasher.update(chunk)
            hasher.update(checked)
        key = hasher.hexdigest()[:32]
        if not self.verify(key):
            self._put(key, contents, notes, 0.0)
        return Input(key)

    def give_audio(self, files: Iterable[AudioFile]) -> AudioList:
        rows = sorted(set(files))
        columns = {name: [getattr(row, name) for row in rows] for name in AudioFile._fields}
        return AudioList(self.give(Result(summary={AUDIO_LIST: len(rows)}, table=columns)).key)

    def audio_files(self, audio: AudioList) -> dict[str, AudioFile]:
        """By digest."""
        return {row["digest"]: AudioFile(**row) for row in self.table(audio.key).to_pylist()}

    def open_audio(self, audio: AudioFile) -> IO[bytes]:
        """Use it in a `with` statement. Only what is read from it is fetched."""
        return open_anywhere(self.files, audio)

    def has(self, key: str) -> bool:
        """Whether all of a result's files are there, at their full size."""
        try:
            receipt = self.receipt(key)
            whole = all(self.files.size(_name(key, end)) == part.size for end, part in receipt.parts.items())
        except (Damaged, FileNotFoundError):
            return False
        return whole and all(self.has_each(receipt.keeps, thoroughly=False))

    def verify(self, key: str) -> bool:
        """Like `has`, but reads every byte."""
        try:
            receipt = self.receipt(key)
            for suffix, part in receipt.parts.items():
                checked = self._read(key, suffix, part)
                if suffix == "arrays":
                    self._verify_arrays(key, parse_index(checked))
        except Damaged:
            return False
        return all(self.has_each(receipt.keeps, thoroughly=True))

    def remove_each(self, keys: Sequence[str]) -> None:
        """What cannot be removed now is left to `gc`."""
        with suppress(StoreUnavailable):
            for suffix in ("json", "arrays", "parquet"):
                self.files.each(self.files.remove, [_name(key, suffix) for key in keys])

    def parts_of(self, key: str) -> Sequence[str]:
        """The given results that a result keeps, or the digests of the audio that it lists."""
        try:
            receipt = self.receipt(key)
            return list(self.audio_files(AudioList(key))) if AUDIO_LIST in receipt.summary else receipt.keeps
        except Damaged:
            return ()

    def makers_of(self, given: str, keys: Sequence[str]) -> list[str]:
        kept = self.files.each(self.parts_of, keys)
        return [key for key, parts in zip(keys, kept, strict=True) if given in parts]

    def size(self) -> int:
        """In bytes. It lists the files, and reads none."""
        return sum(
            entry.size for folder in ("results", "audio", "runs") for entry in self.files.below(folder)
        )

    def has_each(self, keys: Sequence[str], thoroughly: bool) -> list[bool]:
        if keys:
            self.files.refresh(["results", *{f"results/{key[:2]}" for key in keys}])
        return self.files.each(self.verify if thoroughly else self.has, keys)

    def receipt(self, key: str) -> Receipt:
        try:
            fields = json.loads(self.files.read(_name(key, "json")))
            if fields.pop("checksum") != _checksum(fields):
                raise Damaged(key)
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            raise Damaged(key) from None
        if fields["format"] > FORMAT:
            raise InputError(f"result {key} was written by a later release of speechgrid", self.url)
        fields["parts"] = {suffix: Part(*part) for suffix, part in fields["parts"].items()}
        return Receipt(**fields)

    def summary(self, key: str) -> Mapping[str, Any]:
        return self.receipt(key).summary

    def arrays(self, key: str) -> Arrays:
        """Each array is read when it is indexed, and is not kept."""
        return _StoredArrays(self, key)

    def table(self, key: str, without: Collection[str] = ()) -> "pa.Table":
        import pyarrow as pa
        import pyarrow.parquet as pq

        content = self._read(key, "parquet", self.receipt(key).parts["parquet"])
        file = pq.ParquetFile(pa.BufferReader(content))
        wanted = [name for name in file.schema_arrow.names if name not in without] if without else None
        return file.read(wanted, use_threads=False)

    def put_run(self, run: str, record: Mapping[str, Any]) -> None:
        content = {"format": FORMAT, "time": time.time(), "record": record}
        self.files.write(run_file(run, "record"), [json.dumps(content).encode()])

    def run(self, run: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.files.read(run_file(run, "record")))["record"])
        except FileNotFoundError:
            raise InputError(f"there is no finished run '{run}' in this store", self.url) from None
        except (ValueError, KeyError):
            raise InputError(f"the record of run '{run}' is damaged; submit it again", self.url) from None

    def runs(self) -> list[str]:
        """The finished runs, oldest first by their records, since a copy of a store has other file times."""
        names = self.runs_with("record")
        return [run for _, run in sorted(zip(self.files.each(self._finished, names), names, strict=True))]

    def runs_with(self, name: str) -> list[str]:
        entries = [entry for entry in self.files.below("runs") if entry.name.endswith(f"/{name}.json")]
        return sorted(entry.name.split("/")[1] for entry in entries)

    def _finished(self, run: str) -> float:
        """Early records have no time, and their runs' statuses do."""
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            return float(json.loads(self.files.read(run_file(run, "record")))["time"])
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            return float(json.loads(self.files.read(run_file(run, "status")))["status"]["updated"])
        return 0.0

    def _put(self, key: str, contents: Contents, notes: Mapping[str, Any], seconds: float) -> Receipt:
        parts = {suffix: self._write(key, suffix, *content) for suffix, content in contents.items()}
        receipt = Receipt(FORMAT, parts, seconds, **notes)
        fields = receipt._asdict()
        self.files.write(_name(key, "json"), [json.dumps({**fields, "checksum": _checksum(fields)}).encode()])
        return receipt

    def _write(self, key: str, suffix: str, body: Sequence[memoryview], checked: bytes) -> Part:
        self.files.write(_name(key, suffix), [*body, checked])
        start = sum(map(len, body))
        return Part(start + len(checked), start, crc32(checked))

    def _read(self, key: str, suffix: str, part: Part) -> bytes:
        with suppress(FileNotFoundError), self.files.open(_name(key, suffix)) as file:
            file.seek(part.start)
            if crc32(content := file.read()) == part.checksum:
                return content
        raise self._discard(key)

    def _read_array(self, key: str, place: Place) -> "np.ndarray":
        with suppress(FileNotFoundError), self.files.open(_name(key, "arrays")) as file:
            if (array := read_array(file, place)) is not None:
                return array
        raise self._discard(key)

    def _verify_arrays(self, key: str, index: Mapping[str, Place]) -> None:
        for place in index.values():
            self._read_array(key, place)

    def _discard(self, key: str) -> Damaged:
        """Without its receipt, a result counts as absent."""
        with suppress(StoreUnavailable):
            self.files.remove(_name(key, "json"))
        return Damaged(key)


class _StoredArrays(Mapping[str, "np.ndarray"]):
    def __init__(self, store: Store, key: str):
        self._store, self._key = store, key

    @cached_property
    def _index(self) -> dict[str, Place]:
        part = self._store.receipt(self._key).parts.get("arrays")
        return parse_index(self._store._read(self._key, "arrays", part)) if part else {}

    def __getitem__(self, name: str) -> "np.ndarray":
        return self._store._read_array(self._key, self._index[name])

    def __contains__(self, name: object) -> bool:
        return name in self._index

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)


def run_named(name: str, runs: Sequence[str]) -> str:
    """A run may be named by the end of its name. A name that fits none is given back as it is."""
    matches = [run for run in runs if run.endswith(name)]
    if len(matches) > 1 and name not in matches:
        raise InputError(f"'{name}' could be any of the runs {', '.join(matches)}")
    return matches[0] if len(matches) == 1 else name


def run_file(run: str, name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", run):
        raise InputError(f"'{run}' is not the name of a run")
    return f"runs/{run}/{name}.json"


def _name(key: str, suffix: str) -> str:
    return f"results/{key[:2]}/{key}.{suffix}"


def _checksum(fields: Mapping[str, Any]) -> int:
    return crc32(json.dumps(fields).encode())


def _contents(result: Result) -> Contents:
    contents: Contents = {"arrays": pack(result.arrays)} if result.arrays else {}
    if result.table is not None:
        contents["parquet"] = [], _parquet(result.table)
    return contents


def _notes(result: Result) -> dict[str, Any]:
    """What the receipt holds of a result, as it will be read back."""
    notes = {
        "headline": {name: float(value) for name, value in result.headline.items()},
        "remarks": list(result.remarks),
        "summary": dict(result.summary),
        "keeps": list(result.keeps),
        "tallies": {name: (float(part), float(whole)) for name, (part, whole) in result.tallies.items()},
    }
    return dict(json.loads(json.dumps(notes)))


def _parquet(table: "pa.Table | Mapping[str, Any]") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    whole = table if isinstance(table, pa.Table) else pa.table(dict(table))
    sink = pa.BufferOutputStream()
    pq.write_table(whole.combine_chunks(), sink, compression="zstd")  # equal tables give equal bytes
    return bytes(sink.getvalue())

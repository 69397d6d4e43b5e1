"""The content-addressed store of job results."""

import io
import json
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import fsspec

from shared.results import Arrays, Result

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 1


class Receipt(NamedTuple):
    """Written last, so it vouches for the files of a result."""

    format: int
    sizes: Mapping[str, int]
    seconds: float
    headline: Mapping[str, float]
    remarks: list[str]


class Store:
    def __init__(self, url: str):
        self.url = url
        self._files, self._root = fsspec.url_to_fs(url)

    def put(self, key: str, result: Result, seconds: float) -> None:
        import numpy as np

        sizes = {}
        if result.arrays:
            buffer = io.BytesIO()
            np.savez(buffer, allow_pickle=False, **result.arrays)
            sizes["npz"] = self._write(key, "npz", buffer.getvalue())
        if result.table:
            import pyarrow as pa
            import pyarrow.parquet as pq

            buffer = io.BytesIO()
            pq.write_table(pa.table(dict(result.table)), buffer)
            sizes["parquet"] = self._write(key, "parquet", buffer.getvalue())
        receipt = Receipt(FORMAT, sizes, seconds, result.headline, list(result.remarks))
        self._write(key, "json", json.dumps(receipt._asdict()).encode())

    def has(self, key: str) -> bool:
        return bool(self._files.exists(self._path(key, "json")))

    def receipt(self, key: str) -> Receipt:
        return Receipt(**json.loads(self._files.cat_file(self._path(key, "json"))))

    def arrays(self, key: str) -> Arrays:
        import numpy as np

        return np.load(self._files.open(self._path(key, "npz")))

    def table(self, key: str) -> "pa.Table":
        import pyarrow.parquet as pq

        return pq.read_table(io.BytesIO(self._files.cat_file(self._path(key, "parquet"))))

    def _path(self, key: str, suffix: str) -> str:
        return f"{self._root}/results/{key[:2]}/{key}.{suffix}"

    def _write(self, key: str, suffix: str, content: bytes) -> int:
        path = self._path(key, suffix)
        partial = f"{path}.{uuid.uuid4().hex}.partial"
        self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
        self._files.pipe_file(partial, content)
        self._files.mv(partial, path)
        return len(content)

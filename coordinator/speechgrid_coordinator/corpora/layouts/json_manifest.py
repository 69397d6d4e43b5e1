"""A manifest with a record for each utterance: NeMo's JSON, or a Hugging Face audio folder's metadata."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from speechgrid_coordinator.corpora.entry import Entries
from speechgrid_coordinator.corpora.json_lists import lists_with_key, read_objects
from speechgrid_coordinator.corpora.layouts.manifest import COLUMNS, entry_of, part_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError


def _manifests(tree: Tree) -> list[Path]:
    files = lists_with_key(tree, "audio_filepath") or tree.named("metadata.jsonl", "metadata.parquet")
    return [file for file in files if tree.chosen in (None, file)]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_manifests(tree))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    files = _manifests(tree)
    for file in files:
        rows = [(line, _cells(item)) for line, item in _records(file, settings.encoding)]
        columns = {name for _, cells in rows for name in cells}
        for line, cells in rows:
            yield entry_of(part_of(file, files) | cells, columns, file, line, tree)


def _records(file: Path, encoding: str) -> Iterable[tuple[int | None, dict[str, Any]]]:
    if file.suffix.lower() != ".parquet":
        return read_objects(file, encoding)
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return list(enumerate(pq.ParquetFile(file).read().to_pylist(), 1))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot be read: {error}", file) from None


def _cells(item: dict[str, Any]) -> dict[str, str]:
    plain = {
        key.lower(): str(value).strip() for key, value in item.items() if isinstance(value, str | int | float)
    }
    cells = {key: value for key, value in plain.items() if value}
    for ours, spellings in COLUMNS.items():
        if theirs := next((name for name in (ours, *spellings) if name in cells), None):
            cells[ours] = cells.pop(theirs)
    return cells

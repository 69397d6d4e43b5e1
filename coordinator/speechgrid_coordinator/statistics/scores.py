"""The stored scores as Dask dataframes. Only what Dask has aggregated comes back to the coordinator."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.base import get_scheduler
from dask.local import get_sync

from speechgrid_coordinator.outcome import Labels, Outcome
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store

K = TypeVar("K")
T = TypeVar("T")

Columns = Mapping[str, Any]  # stored columns, with their Arrow types or the names of those
PLACE = ["recording", "start", "end"]  # what identifies a spoken word across systems and runs
FIELD = "field:"  # begins the name of a column that holds one of the corpus's fields
PARTITION_BYTES = 2_000_000  # of Parquet, or about 70,000 words
CONNECT_SECONDS = 10


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """The scores of the cells that share their labels, with a row for each word or utterance."""

    labels: Labels
    shards: dict[str, int]  # the size of each cell's Parquet file, by its key
    missing: bool  # the store lacks at least one of the cells

    @property
    def repetition(self) -> tuple[int, int]:
        """Which repetition of the experiment this is."""
        return int(self.labels.get("draw") or 0), int(self.labels.get("seed") or 0)


class Shard(NamedTuple):
    key: str
    size: int
    constants: Mapping[str, Any]  # columns that have one value throughout


def tables_of(outcome: Outcome, store: Store) -> list[ScoreTable]:
    """In the plan's order."""

    def size(key: str) -> int:
        return store.receipt(key).parts["parquet"].size if store.has(key) else 0

    keys = list(dict.fromkeys(cell.scores for cell in outcome.cells))
    sizes = dict(zip(keys, store.files.each(size, keys), strict=True))
    tables = []
    for cells in grouped(outcome.cells, lambda cell: frozenset(cell.labels.items())).values():
        shards = {cell.scores: sizes[cell.scores] for cell in cells}
        tables.append(ScoreTable(cells[0].labels, shards, missing=not all(shards.values())))
    return tables


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_labels(tables: Iterable[ScoreTable], *names: str) -> dict[tuple[Any, ...], list[ScoreTable]]:
    return grouped(tables, lambda table: tuple(table.labels[name] for name in names))


def complete(tables: Sequence[ScoreTable]) -> bool:
    return bool(tables) and not any(table.missing for table in tables)


def first_repetition(tables: Sequence[ScoreTable]) -> list[ScoreTable]:
    first = min((table.repetition for table in tables), default=None)
    return [table for table in tables if table.repetition == first]


def frame(systems: Sequence[Sequence[ScoreTable]], store: Store, columns: Columns) -> dd.DataFrame:
    """The rows of each system that is complete. A column that was not stored is null.

    Besides `columns` it has `speaker`, `recording`, `system` (its place in `systems`), `draw` (the
    system's repetitions, from 0), `target` (a speaker who weighs as much as any other) and an empty `group`.
    """
    shards = []
    for system, tables in enumerate(systems):
        repetitions = sorted({table.repetition for table in tables})
        for table in tables if complete(tables) else ():
            draw, target = repetitions.index(table.repetition), table.labels.get("target", "")
            constants = {"system": system, "draw": draw, "target": target, "group": ""}
            shards += [Shard(key, size, constants) for key, size in table.shards.items()]
    types = {"speaker": "string", "recording": "string", **columns}
    types |= {"system": "int64", "draw": "int64", "target": "string", "group": "string"}
    return _lazy(shards, store, pa.schema(types.items()))


def compute(*collections: Any) -> tuple[Any, ...]:
    """On the cluster, if a client is connected, or else in this thread, one partition at a time."""
    # Asking Dask for its scheduler would import distributed, which is slow, and which any client has done.
    scheduler = get_scheduler() if "distributed" in sys.modules else None
    return dask.compute(*collections, scheduler=scheduler or get_sync)


def reduced(words: dd.DataFrame, reduce: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """`reduce` must give the same for a table as for the joined results of its parts."""
    [parts] = compute(words.map_partitions(reduce))
    return reduce(parts.reset_index(drop=True))


@contextmanager
def on_cluster(address: str | None, store: Store) -> Iterator[None]:
    """Within it, a dask.distributed cluster does the aggregating, if there is an address."""
    if address is None:
        yield
        return
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"there is no Dask scheduler at '{address}': {error}; see --dask") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask cluster at '{address}' has no workers; see --dask") from None
        if store.runs() and not all(client.run(store.runs).values()):
            raise InputError(
                f"a worker of the Dask cluster at '{address}' does not see this store", store.url
            )
        yield


def word_frame(tables: Sequence[ScoreTable], store: Store) -> dd.DataFrame:
    """Every stored row with its table's labels, for users."""
    shards, schema = _labelled(tables, store)
    return _lazy(shards, store, schema).rename(columns=shown_names(schema.names))


def word_pieces(tables: Sequence[ScoreTable], store: Store) -> Iterator[pa.Table]:
    """The same rows, a partition at a time, for writing to one file."""
    shards, schema = _labelled(tables, store)
    names = shown_names(schema.names)
    return (_read(part, store, schema).rename_columns(names) for part in _partitions(shards))


def stored_schema(tables: Sequence[ScoreTable], store: Store) -> pa.Schema:
    """The columns of the first finished table."""
    keys = (key for table in tables if not table.missing for key in table.shards)
    return next((store.table(key).schema for key in keys), pa.schema([]))


def shown_names(columns: Sequence[str]) -> dict[str, str]:
    """A field loses its prefix, unless another column has its name."""
    bare = {column: column.removeprefix(FIELD) for column in columns}
    return {column: name for column, name in bare.items() if name not in columns}


def _labelled(tables: Sequence[ScoreTable], store: Store) -> tuple[list[Shard], pa.Schema]:
    tables = [table for table in tables if not table.missing]
    labels = label_frame([table.labels for table in tables])
    constants = pa.Table.from_pandas(labels, preserve_index=False)
    shards = [
        Shard(key, size, row)
        for table, row in zip(tables, constants.to_pylist(), strict=True)
        for key, size in table.shards.items()
    ]
    stored = [column for column in stored_schema(tables, store) if column.name not in labels]
    return shards, pa.schema([*constants.schema, *stored])


def label_frame(labels: Sequence[Labels]) -> pd.DataFrame:
    """Among numbers, such as signal-to-noise ratios, an empty label is a gap."""
    numeric = {name for each in labels for name, value in each.items() if not isinstance(value, str)}
    return pd.DataFrame(
        [{k: np.nan if k in numeric and v == "" else v for k, v in each.items()} for each in labels]
    )


def _lazy(shards: Sequence[Shard], store: Store, schema: pa.Schema) -> dd.DataFrame:
    read = partial(_read_frame, store=store, schema=schema)
    # Dask would otherwise turn each `ranking`, a list, into a string.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(read, _partitions(shards), meta=read([]), enforce_metadata=False)


def _partitions(shards: Sequence[Shard]) -> list[list[Shard]]:
    partitions: list[list[Shard]] = [[]]
    held = 0
    for shard in shards:
        if held and held + shard.size > PARTITION_BYTES:
            partitions.append([])
            held = 0
        partitions[-1].append(shard)
        held += shard.size
    return partitions


def _read_frame(shards: Sequence[Shard], store: Store, schema: pa.Schema) -> pd.DataFrame:
    words: pd.DataFrame = _read(shards, store, schema).to_pandas(use_threads=False)
    return words


def _read(shards: Sequence[Shard], store: Store, schema: pa.Schema) -> pa.Table:
    if not shards:
        return schema.empty_table()
    keys = list(dict.fromkeys(shard.key for shard in shards))
    stored = dict(zip(keys, store.files.each(store.table, keys), strict=True))
    tables = [stored[shard.key] for shard in shards]
    joined = pa.concat_tables(tables, promote_options="permissive")
    shard_of_row = np.repeat(np.arange(len(shards)), [len(table) for table in tables])

    def column(field: pa.Field) -> Any:
        if field.name in shards[0].constants:
            return pa.array([shard.constants[field.name] for shard in shards], field.type).take(shard_of_row)
        if field.name in joined.column_names:
            return joined[field.name].cast(field.type)
        return pa.nulls(len(joined), field.type)

    return pa.table([column(field) for field in schema], schema=schema)

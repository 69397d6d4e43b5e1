"""Reading the per-word scores. Dask reduces them, so that memory holds a few tables at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import dask
import pandas as pd
import pyarrow as pa

from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_shared.store import Store

if TYPE_CHECKING:
    import dask.dataframe as dd

S = TypeVar("S")
T = TypeVar("T")

WORD = ["recording", "start", "end"]  # what identifies a spoken word across systems and runs
THREADS = 4  # enough to hide a remote store's latency
MOST_TASKS = 64


@dataclass(frozen=True, eq=False)
class Whole:
    """The cells that share their labels."""

    labels: dict[str, Any]
    keys: list[str]
    missing: bool  # the store lacks at least one part

    @property
    def draw(self) -> int:
        """Which repetition of the experiment this is."""
        return self.labels.get("draw", self.labels.get("seed", 0))

    def table(self, store: Store) -> pa.Table:
        """In one fixed order, so that no sum depends on how the words were split into jobs."""
        joined = pa.concat_tables(map(store.table, self.keys), promote_options="permissive")
        return joined.sort_by([(column, "ascending") for column in (*WORD, "word")])

    def words(self, store: Store) -> pd.DataFrame:
        table = self.table(store)
        flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
        return table.select(flat).to_pandas(use_threads=False)

    def labelled(self, store: Store) -> pa.Table:
        table = self.table(store)
        for at, (name, value) in enumerate(self.labels.items()):
            table = table.add_column(at, name, pa.repeat(value, len(table)))
        return table


def wholes_of(outcome: Outcome, store: Store) -> list[Whole]:
    """In the plan's order."""

    def whole(cells: list[Cell]) -> Whole:
        keys = [cell.scores for cell in cells]
        return Whole(cells[0].labels, keys, missing=not all(map(store.has, keys)))

    parts = grouped(outcome.cells, lambda cell: tuple(sorted(cell.labels.items())))
    return reduce_each(list(parts.values()), whole)


def remarks_of(outcome: Outcome, store: Store) -> list[str]:
    """What the jobs floored, dropped or repaired, each with the labels that its cells share."""

    def remarks(cell: Cell) -> list[tuple[str, Cell]]:
        keys = [key for key in dict.fromkeys((cell.model, cell.scores)) if key and store.has(key)]
        return [(remark, cell) for key in keys for remark in store.receipt(key).remarks]

    made = (pair for pairs in reduce_each(outcome.cells, remarks) for pair in pairs)
    lines = []
    for remark, pairs in grouped(made, lambda pair: pair[0]).items():
        labels = pairs[0][1].labels
        shared = [
            f"{name} {value}"
            for name, value in labels.items()
            if value != "" and name != "chosen" and all(cell.labels[name] == value for _, cell in pairs)
        ]
        lines.append(f"{remark} ({', '.join(shared) or 'several cells'})")
    return lines


def grouped(items: Iterable[T], key: Callable[[T], S]) -> dict[S, list[T]]:
    groups: dict[S, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_labels(wholes: Iterable[Whole], *names: str) -> dict[tuple[Any, ...], list[Whole]]:
    return grouped(wholes, lambda whole: tuple(whole.labels[name] for name in names))


def complete(wholes: Iterable[Whole]) -> bool:
    return not any(whole.missing for whole in wholes)


def reduce_each(items: Sequence[S], reduce: Callable[[S], T]) -> list[T]:
    """`reduce` of each item, in order, from a Dask graph whose size does not grow with the items."""
    size = max(1, -(-len(items) // MOST_TASKS))

    def batch(first: int) -> list[T]:
        return [reduce(item) for item in items[first : first + size]]

    tasks = [dask.delayed(batch, pure=False)(first) for first in range(0, len(items), size)]
    return [
        result for done in dask.compute(*tasks, scheduler="threads", num_workers=THREADS) for result in done
    ]


def word_frame(outcome: Outcome, store: Store) -> "dd.DataFrame":
    """Every stored word with its cell's labels, lazily, with a partition for each finished whole."""
    import dask.dataframe as dd

    present = [whole for whole in wholes_of(outcome, store) if not whole.missing]
    if not present:
        return dd.from_pandas(pd.DataFrame())
    # Dask would otherwise turn each `ranking`, a list, into a string.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(_labelled_frame, present, store=store, meta=_labelled_frame(present[0], store)[:0])


def _labelled_frame(whole: Whole, store: Store) -> pd.DataFrame:
    return whole.labelled(store).to_pandas()

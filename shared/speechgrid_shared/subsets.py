"""Which cuts of a shard a job takes. A subset is a rule and not a list, so its size is not the corpus's."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import msgspec

from speechgrid_shared.jobs import Input
from speechgrid_shared.store import Store

if TYPE_CHECKING:
    import pyarrow as pa

Role = Literal["train", "dev", "test", "adapt"]

EVERY_FOLD = ""


class Side(msgspec.Struct, frozen=True):
    """One role in one fold of a split.

    A split is a table of fold, role, id and start. It lists what a fold holds out, as whole utterances, whose
    start is null, or as words. Whatever it does not list is for training.
    """

    split: Input
    fold: str
    role: Role
    by_word: bool = False  # whether the split lists words

    def holds(self, cuts: "pa.Table", store: Store, *, words: bool) -> list[bool]:
        """A cut of several words is kept from training if any word of its utterance is."""
        utterances, spoken = _listed(store.url, self.split.key, self.fold, self.role)
        ids = cuts["id"].to_pylist()
        if words:
            places = zip(ids, cuts["start"].to_pylist(), strict=True)
            listed = [name in utterances or start in spoken.get(name, ()) for name, start in places]
        else:
            listed = [name in utterances or name in spoken for name in ids]
        return [not each for each in listed] if self.role == "train" else listed


class Subset(msgspec.Struct, frozen=True):
    """The cuts that meet every condition given."""

    sides: tuple[Side, ...] = ()
    speakers: tuple[str, ...] | None = None
    words: tuple[str, ...] | None = None  # for cuts of one word
    role: Role | None = None  # for gathered cuts, which name theirs

    @property
    def by_word(self) -> bool:
        return any(side.by_word for side in self.sides)

    def on(self, side: Side) -> "Subset":
        return msgspec.structs.replace(self, sides=(*self.sides, side))

    def rows(self, cuts: "pa.Table", store: Store, *, words: bool) -> list[int]:
        """`words` says that each cut is one word."""
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        def among(column: pa.ChunkedArray, values: Iterable[str]) -> np.ndarray:
            return np.asarray(pc.is_in(column, pa.array(values, pa.string())))

        passed = np.ones(len(cuts), bool)
        if self.speakers is not None:
            passed &= among(cuts["speaker"], self.speakers)
        if self.words is not None:
            passed &= among(pc.list_element(cuts["words"], 0), self.words)
        if self.role:
            passed &= among(cuts["role"], [self.role])
        rows = np.flatnonzero(passed)
        for side in self.sides:
            rows = rows[side.holds(cuts.select(["id", "start"]).take(rows), store, words=words)]
        return list(rows.tolist())


EVERYTHING = Subset()


@lru_cache(maxsize=16)
def _listed(store: str, split: str, fold: str, role: Role) -> tuple[set[str], dict[str, set[float]]]:
    """The ids of whole utterances, and the starts of words by their utterance's id."""
    import pyarrow.compute as pc

    table = Store(store).table(split)
    table = table.filter(pc.or_(pc.equal(table["fold"], fold), pc.equal(table["fold"], EVERY_FOLD)))
    if role != "train":
        table = table.filter(pc.equal(table["role"], role))
    utterances: set[str] = set()
    words: dict[str, set[float]] = {}
    for name, start in zip(table["id"].to_pylist(), table["start"].to_pylist(), strict=True):
        if start is None:
            utterances.add(name)
        else:
            words.setdefault(name, set()).add(start)
    return utterances, words

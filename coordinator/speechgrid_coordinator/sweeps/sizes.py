"""The training sets of a learning curve."""

from collections.abc import Sequence
from itertools import product
from statistics import mean
from typing import Literal, NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Labels
from speechgrid_coordinator.splits.folds import Splitting, make_splits
from speechgrid_coordinator.sweeps.settings import TrainSize
from speechgrid_shared.kinds.corpora import Sample
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset


class Training(NamedTuple):
    """All of a fold's training side, or one draw of one size of it."""

    labels: Labels
    subset: Subset
    seconds: float
    speakers: int = 0

    def named(self, label: str) -> str:
        if not self.labels:
            return label
        return f"{label}, {self.labels['train_minutes']:g} min, draw {int(self.labels['draw']) + 1}"


def trainings(
    size: TrainSize | None,
    corpus: CutSet,
    sides: Sequence[Training],
    words: tuple[str, ...] | None,
    store: Store,
) -> Plan[list[list[Training]]]:
    """The samples of each whole training side. Their labels are means over the sides and draws."""
    if size is None:
        return [[side] for side in sides]
    places = list(product(range(len(sides)), size.sizes, range(size.draws)))
    unit: Literal["speakers", "minutes"] = "speakers" if size.speakers else "minutes"
    splittings = [
        Splitting(["train_size"], corpus, Sample(unit, amount, size.seed, draw), words, sides[side].subset)
        for side, amount, draw in places
    ]
    made = yield from make_splits(splittings, store)
    samples = {place: own.folds[0] for place, own in zip(places, made, strict=True)}

    labels: dict[float, Labels] = {}
    for amount in size.sizes:
        summaries = [sample.summary for (_, own, _), sample in samples.items() if own == amount]
        speakers = mean(summary.train_speakers for summary in summaries)
        minutes = amount if size.minutes else round(mean(own.train_seconds for own in summaries) / 60, 2)
        labels[amount] = {"train_speakers": round(speakers, 1), "train_minutes": minutes}

    found: list[list[Training]] = [[] for _ in sides]
    for (side, amount, draw), sample in samples.items():
        seconds = sample.summary.train_seconds
        # Every draw of all the data is the same model, and the one that an experiment with no curve trains.
        subset = sides[side].subset if seconds > sides[side].seconds - 1e-6 else sample.subset("train")
        found[side].append(
            Training(labels[amount] | {"draw": draw}, subset, seconds, sample.summary.train_speakers)
        )
    return found

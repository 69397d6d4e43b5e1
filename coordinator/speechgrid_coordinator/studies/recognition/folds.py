"""Which words each fold trains on, chooses settings on, and tests."""

from collections.abc import Sequence
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.splits.folds import Fold, Splitting, make_split, make_splits
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.sweeps.sizes import Training, trainings
from speechgrid_shared.cuts import LONGEST_WORD
from speechgrid_shared.errors import SettingError
from speechgrid_shared.kinds.corpora import Folds
from speechgrid_shared.store import Store


class Division(NamedTuple):
    train: CutSet
    test: CutSet
    folds: list[Fold]
    trainings: list[list[Training]]  # of each fold
    words: int


def divide(
    settings: Recognition, train: CutSet, test: CutSet, vocabulary: Sequence[str], store: Store
) -> Plan[Division]:
    given, words = settings.split, tuple(vocabulary)
    key, rule = ("split", given.rule(settings.seed)) if settings.corpus else ("train", [test])
    splitting = Splitting([key], train, rule, words, train=given.train, adapt=given.adapt)
    folds, summary = yield from make_split(splitting, store)
    seconds, recording = summary.longest
    if seconds > LONGEST_WORD:
        cause = f"a word in {recording} lasts {seconds:.0f} s"
        raise SettingError(f"{cause}, and a word may last at most {LONGEST_WORD:.0f}")
    sides = [Training({}, fold.subset("train"), fold.summary.train_seconds) for fold in folds]
    sizes = yield from trainings(settings.train_size, train, sides, words, store)
    return Division(train, test, folds, sizes, summary.words if settings.corpus else folds[0].summary.tested)


def inner_folds(
    settings: Recognition,
    places: Sequence[tuple[Fold, Training]],
    corpus: CutSet,
    vocabulary: Sequence[str],
    store: Store,
) -> Plan[list[list[Fold]]]:
    """Folds of the training words alone, with speakers kept apart if the outer fold keeps them so."""
    splittings, count = [], settings.inner_folds
    for fold, training in places:
        rule = Folds("speaker" if fold.summary.speakers_apart else "recording", count, settings.seed)
        splittings.append(Splitting(["inner_folds"], corpus, rule, tuple(vocabulary), training.subset))
    return [made.folds for made in (yield from make_splits(splittings, store))]

"""How each rule of splitting gives items their folds and roles."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from speechgrid_coordinator.corpora.selection import comparable, field_names, field_value
from speechgrid_coordinator.splits.items import Item
from speechgrid_coordinator.splits.shuffling import shuffled
from speechgrid_shared.errors import SettingError, none_of
from speechgrid_shared.kinds.corpora import Chosen, Folds, Holdout, LeaveOneOut, Sample, Values

ONLY_FOLD = "test"
UNUSED = "unused"


class Place(NamedTuple):
    fold: str
    role: str


Places = list[Place | None]  # of each item; None if it trains in every fold


def chosen(items: Sequence[Item], rule: Chosen) -> Places:
    return [Place(ONLY_FOLD, "test") if wanted else None for wanted in selected(items, rule.test, "test")]


def leave_one_out(items: Sequence[Item], rule: LeaveOneOut) -> Places:
    _check_field(items, rule.field, "leave_one_out")
    tested = {_value(item, rule.field) for item in items if item.words} - {""}
    places = {value: Place(value, "test") for value in tested}
    return [places.get(_value(item, rule.field)) for item in items]


def folds(items: Sequence[Item], rule: Folds) -> Places:
    speakers = len({item.speaker for item in items if item.words})
    if rule.exactly and 1 < speakers < rule.count:
        raise SettingError(f"{rule.count} folds by speaker, but there are {speakers} speakers", "folds")
    group = GROUPS[rule.by if speakers > 1 else "recording"]
    order = shuffled((group(item) for item in items if item.words), rule.seed)
    places = {name: Place(str(at % rule.count + 1), "test") for at, name in enumerate(order)}
    return [places.get(group(item)) for item in items]


def holdout(items: Sequence[Item], rule: Holdout) -> Places:
    group = GROUPS[rule.by]
    order = shuffled((group(item) for item in items if item.words), rule.seed)
    if len(order) <= len(rule.roles):
        cause = f"its words come from only {len(order)} {rule.by}(s), too few to split"
        raise SettingError(f"{cause} into train, {' and '.join(reversed(rule.roles))}")
    size = min(max(1, round(rule.share * len(order))), (len(order) - 1) // len(rule.roles))
    held = [Place(ONLY_FOLD, role) for role in rule.roles for _ in range(size)]
    places = dict(zip(order, held, strict=False))
    return [places.get(group(item)) for item in items]


def sample(items: Sequence[Item], rule: Sample) -> Places:
    group = GROUPS["speaker" if rule.unit == "speakers" else "recording"]
    sizes: dict[Hashable, float] = {}
    for item in items:
        if item.words:
            minutes = sizes.get(group(item), 0.0) + item.seconds / 60
            sizes[group(item)] = 1 if rule.unit == "speakers" else minutes
    if (available := sum(sizes.values())) < rule.size:
        raise SettingError(f"{rule.size:g} {rule.unit} are wanted, but training has only {available:.4g}")
    kept, total = set(), 0.0
    for name in shuffled(sizes, rule.seed, rule.draw):
        if total < rule.size:
            kept.add(name)
            total += sizes[name]
    return [None if group(item) in kept else Place(ONLY_FOLD, UNUSED) for item in items]


def selected(items: Sequence[Item], wanted: Values, key: str) -> list[bool]:
    """Which items have one of the values of every field. A misspelt value would quietly select nothing."""
    passed = [True] * len(items)
    for field, values in wanted.items():
        _check_field(items, field, key, field)
        own = [comparable(field, _value(item, field)) for item in items]
        present = {value for value, item in zip(own, items, strict=True) if item.words}
        for value in values:
            if comparable(field, value) not in present:
                raise SettingError(none_of(value, sorted(present), field), key, field)
        accepted = {comparable(field, value) for value in values}
        passed = [so_far and value in accepted for so_far, value in zip(passed, own, strict=True)]
    if not any(passed):
        raise SettingError("no recording has all of these values", key)
    return passed


GROUPS: dict[str, Callable[[Item], Hashable]] = {
    "speaker": lambda item: item.speaker,
    "recording": lambda item: item.id,
    "word": lambda item: (item.id, item.start),
}


def _check_field(items: Sequence[Item], field: str, *keys: str) -> None:
    if not any(_value(item, field) for item in items):
        raise SettingError(none_of(field, field_names(items), "field"), *keys)


def _value(item: Item, field: str) -> str:
    return field_value(item, field) or ""

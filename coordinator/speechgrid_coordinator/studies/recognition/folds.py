"""Which words each fold trains on, adapts with and tests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from speechgrid_coordinator.corpora.selection import Selection, comparable, field_names, field_value
from speechgrid_coordinator.studies.recognition.settings import Split
from speechgrid_coordinator.studies.shuffling import shuffled
from speechgrid_coordinator.studies.speech import Clip
from speechgrid_shared.errors import SettingError, none_of

DEFAULT_FOLDS = 5
MOST_FOLDS = 1000


class Fold(NamedTuple):
    name: str
    train: list[Clip]
    test: list[Clip]
    adapt: list[Clip]

    @property
    def speakers_apart(self) -> bool:
        return not _speakers(self.train) & _speakers(self.test)


def outer_folds(words: Sequence[Clip], split: Split, seed: int) -> list[Fold]:
    if split.test is not None:
        homes = ["test" if chosen else "" for chosen in _selected(words, split.test, "test")]
    elif split.leave_one_out is not None:
        _check_field(words, split.leave_one_out, "leave_one_out")
        homes = [_value(word, split.leave_one_out) for word in words]
    else:
        speakers = len(_speakers(words))
        if split.folds and 1 < speakers < split.folds:
            raise SettingError(
                f"{split.folds} folds by speaker, but there are {speakers} speakers", "split", "folds"
            )
        homes = _dealt(words, "speaker" if speakers > 1 else "recording", split.folds or DEFAULT_FOLDS, seed)
    if len(set(homes)) > MOST_FOLDS:
        raise SettingError(
            f"this makes {len(set(homes))} folds, and the limit is {MOST_FOLDS}; use 'folds'", "split"
        )

    folds = _folds(
        words, homes, _selected(words, split.adapt, "adapt") if split.adapt else [False] * len(words)
    )
    for fold in folds:
        if not (fold.train and fold.test):
            lacking = "train on" if fold.test else "test"
            raise SettingError(f"the fold '{fold.name}' is left with nothing to {lacking}", "split")
    return folds


def inner_folds(outer: Fold, count: int, seed: int) -> list[Fold]:
    """Folds of the training words alone, with speakers kept apart if the outer fold keeps them so."""
    field = "speaker" if outer.speakers_apart and len(_speakers(outer.train)) > 1 else "recording"
    folds = _folds(outer.train, _dealt(outer.train, field, count, seed), [False] * len(outer.train))
    if len(folds) < 2:
        raise SettingError(
            f"the fold '{outer.name}' has one training recording, too few to choose settings", "split"
        )
    return folds


def _folds(words: Sequence[Clip], homes: Sequence[str], adapting: Sequence[bool]) -> list[Fold]:
    """`homes` names the fold that tests each word, if any does."""
    folds = []
    for name in sorted(set(homes) - {""}, key=lambda name: (len(name) if name.isdecimal() else 99, name)):
        test = [
            word
            for word, home, adapts in zip(words, homes, adapting, strict=True)
            if home == name and not adapts
        ]
        fold, tested = Fold(name, [], test, []), _speakers(test)
        for word, home, adapts in zip(words, homes, adapting, strict=True):
            if adapts and word.utterance.speaker in tested:
                fold.adapt.append(word)
            elif home != name:
                fold.train.append(word)
        folds.append(fold)
    return folds


def _dealt(words: Sequence[Clip], field: str, count: int, seed: int) -> list[str]:
    values = [_value(word, field) for word in words]
    home = {value: str(place % count + 1) for place, value in enumerate(shuffled(values, seed))}
    return [home[value] for value in values]


def _selected(words: Sequence[Clip], wanted: Mapping[str, Sequence[str]], key: str) -> list[bool]:
    for field, values in wanted.items():
        _check_field(words, field, key, field)
        present = {comparable(field, _value(word, field)) for word in words}
        for value in values:
            if comparable(field, value) not in present:
                raise SettingError(none_of(value, sorted(present), field), "split", key, field)
    selection = Selection(wanted)
    chosen = [selection.accepts(replace(word.utterance, words=word.words)) for word in words]
    if not any(chosen):
        raise SettingError("no recording has all of these values", "split", key)
    return chosen


def _check_field(words: Sequence[Clip], field: str, *keys: str) -> None:
    if not any(_value(word, field) for word in words):
        raise SettingError(
            none_of(field, field_names(word.utterance for word in words), "field"), "split", *keys
        )


def _value(word: Clip, field: str) -> str:
    return word.words[0] if field.lower() == "word" else field_value(word.utterance, field) or ""


def _speakers(words: Sequence[Clip]) -> set[str]:
    return {word.utterance.speaker for word in words}

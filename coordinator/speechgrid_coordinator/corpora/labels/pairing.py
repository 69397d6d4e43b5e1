"""Which label file belongs to which recording, when they lie in different folders."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from speechgrid_coordinator.corpora.tree import fold, stem
from speechgrid_shared.errors import InputError


def name_key(name: str) -> str:
    return fold(name).replace(" ", "_")  # a CTM file cannot hold a space


@lru_cache(maxsize=4096)
def _names(folder: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(name_key, folder))


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        found[name_key(stem(file))].append(file)
    return found


def pair(audio: Collection[Path], labels: Collection[Path]) -> dict[Path, Path | InputError]:
    """A label has its recording's name, and agrees with it in every folder name that both sides use.

    So anna/01.TextGrid never goes to bob/01.wav, even if anna/01.wav and bob/01.TextGrid are both missing.
    """
    if not labels:
        return {}
    sounds, marks = _by_stem(audio), _by_stem(labels)
    used_by_both = _names_used(audio) & _names_used(file for name in sounds for file in marks.get(name, ()))

    def place(file: Path) -> frozenset[str]:
        return _names(file.parts[:-1]) & used_by_both

    paired: dict[Path, Path | InputError] = {}
    for name, namesakes in sounds.items():
        if (
            len(namesakes) == len(marks.get(name, ())) == 1
            and namesakes[0].parts[:-1] == marks[name][0].parts[:-1]
        ):
            paired[namesakes[0]] = marks[name][0]  # by far the commonest case
            continue
        beside = {mark.parts[:-1]: mark for mark in marks.get(name, ())}
        rivals, candidates = defaultdict(list), defaultdict(list)
        for sound in namesakes:
            rivals[place(sound)].append(sound)
        for mark in beside.values():
            candidates[place(mark)].append(mark)
        for where, sounds_there in rivals.items():
            found = candidates.get(where, [])
            if not found and len(namesakes) == 1:
                found = [mark for mark in beside.values() if place(mark) <= where]
            for sound in sounds_there:
                if own := beside.get(sound.parts[:-1]) or _closest(sound, sounds_there, found):
                    paired[sound] = own
    return paired


def _names_used(files: Iterable[Path]) -> frozenset[str]:
    return frozenset().union(*map(_names, {file.parts[:-1] for file in files}))


def _closest(sound: Path, rivals: list[Path], marks: list[Path]) -> Path | InputError | None:
    if len(rivals) > 1:
        marks = [mark for mark in marks if mark.parts[-3:-1] == sound.parts[-3:-1]] or marks
    if len(marks) > 1:
        return InputError(
            f"has two label files, {marks[0]} and {marks[1]}; set alignments to one folder", sound
        )
    if marks and len(rivals) > 1 and marks[0].parts[-3:-1] != sound.parts[-3:-1]:
        return InputError(
            f"shares its name with other recordings, so {marks[0]} may not be its labels", sound
        )
    return marks[0] if marks else None

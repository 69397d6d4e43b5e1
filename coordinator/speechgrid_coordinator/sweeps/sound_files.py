"""The job that reads a folder of noise or of impulse responses."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import TypeVar

from speechgrid_coordinator.corpora.audio import read_digests, read_headers
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_coordinator.cuts.cut_set import as_summary, give_sounds
from speechgrid_shared.cuts import Cut
from speechgrid_shared.errors import InputError, InputErrors
from speechgrid_shared.kinds.corpora import ListSounds
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

T = TypeVar("T")
LONGEST_CLIP = 30.0  # seconds; longer noise is drawn from in pieces


def list_sounds(job: ListSounds, store: Store) -> Result:
    path = Path(job.path)
    files = [path] if path.is_file() else sorted(Tree(path).audio)
    if not files:
        raise InputError("holds no audio", path)
    headers, audio = _sound(read_headers(files, path)), _sound(read_digests(files, path))
    distinct = {headers[file].sound: file for file in files}  # a copy could lie on both sides
    wholes = [
        # A response's channels are different microphones, and mixing them would blur its direct sound.
        Cut(
            "",
            "",
            audio[file],
            header.rate,
            0,
            header.seconds,
            (),
            channel=0 if job.what == "responses" else None,
        )
        for file in distinct.values()
        for header in [headers[file]]
    ]
    halves = _halves(wholes, job) if job.halved else (wholes, wholes)
    sides = {
        side: give_sounds((clip for whole in half for clip in _clips(whole, job)), store)
        for side, half in zip(("test", "train"), halves, strict=True)
    }
    keeps = [source.key for sounds in sides.values() for source in (sounds.cuts, sounds.audio)]
    return Result(summary=as_summary(sides), keeps=keeps)


def _sound(found: dict[Path, T | InputError]) -> dict[Path, T]:
    if errors := [each for each in found.values() if isinstance(each, InputError)]:
        raise InputErrors(errors)
    return found  # type: ignore[return-value]


def _halves(wholes: list[Cut], job: ListSounds) -> tuple[list[Cut], list[Cut]]:
    """In the order of their names, since clips of one source tend to be named alike."""
    if len(wholes) > 1:
        return wholes[: ceil(len(wholes) / 2)], wholes[ceil(len(wholes) / 2) :]
    if job.what == "responses":
        raise InputError(
            "has one impulse response, and training needs other rooms than the test speech", job.path
        )
    (whole,) = wholes
    return [whole.part(0, whole.end / 2, ())], [whole.part(whole.end / 2, whole.end, ())]


def _clips(whole: Cut, job: ListSounds) -> Iterator[Cut]:
    count = ceil(whole.seconds / LONGEST_CLIP)
    if count > 1 and job.what == "responses":
        raise InputError(
            f"is longer than {LONGEST_CLIP:.0f} s, so it is no impulse response", whole.audio.path
        )
    step = whole.seconds / count
    return (whole.part(whole.start + at * step, whole.start + (at + 1) * step, ()) for at in range(count))

"""From an experiment's conditions to the effects on each side of its splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet, from_summary, give_sounds
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Labels
from speechgrid_coordinator.splits.shuffling import shuffled
from speechgrid_coordinator.sweeps.settings import Condition
from speechgrid_shared.effects import (
    CLEAN,
    Babble,
    Codec,
    ColouredNoise,
    Effect,
    Effects,
    MeasuredRoom,
    RecordedNoise,
    SimulatedRoom,
    Sounds,
    Speed,
    Volume,
)
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import ListSounds, new_nonce
from speechgrid_shared.store import Store

SoundKind = Literal["noise", "responses"]
BABBLE_SHARDS, BABBLE_UTTERANCES, BABBLE_SECONDS = 12, 60, 20.0
VOLUME_SPREAD = 15.0  # dB


class Point(NamedTuple):
    """One condition at one signal-to-noise ratio."""

    labels: Labels
    test: Effects = CLEAN
    train: Effects = CLEAN

    def named(self, label: str) -> str:
        snr = self.labels.get("snr", "")
        sound = f"{self.labels['condition']}{'' if snr == '' else f' {snr:g} dB'}" if self.labels else ""
        return ", ".join(filter(None, [label, sound]))


def points(conditions: Mapping[str, Sequence[Condition]], corpus: CutSet, store: Store) -> Plan[list[Point]]:
    """With no conditions there is one point, which has no labels. `corpus` gives babble its talkers."""
    sounds = _Sounds(corpus, store)
    yield from sounds.read(conditions)
    found = []
    for name, chain in conditions.items():
        ratios: Sequence[float | None] = max((step.snr or [] for step in chain), key=len)
        for snr in ratios or [None]:
            test, train = (
                tuple(effect for step in steps for effect in _effects(step, snr, side, sounds))
                for side, steps in (("test", chain), ("train", chain if any(s.train for s in chain) else ()))
            )
            # Noise follows the speech's level, so a model would otherwise learn its few speakers' levels.
            train += (Volume(VOLUME_SPREAD),) if train and snr is not None else ()
            labels: Labels = {"condition": name, "snr": "" if snr is None else snr}
            found.append(Point(labels, Effects(test), Effects(train, "train") if train else CLEAN))
    return found or [Point({})]


def condition_notes(conditions: Mapping[str, Sequence[Condition]]) -> list[str]:
    matched = [name for name, chain in conditions.items() if any(step.train for step in chain)]
    if not matched:
        return ["The conditions apply to the test speech alone; training is clean."] if conditions else []
    return [
        f"Training speech is clean, except in {', '.join(matched)}. There it gets other noise clips and "
        "rooms than the test speech, and its noise and volume are varied at random."
    ]


def _effects(step: Condition, swept: float | None, side: str, sounds: "_Sounds") -> Iterator[Effect]:
    if step.speed not in (None, 1):
        yield Speed(step.speed or 1)
    if isinstance(step.reverb, Path):
        yield MeasuredRoom(sounds.of(step.reverb, "responses", side))
    elif step.reverb:
        yield SimulatedRoom(step.reverb)
    if step.noise and step.snr:
        snr = swept if swept is not None and len(step.snr) > 1 else step.snr[0]
        if isinstance(step.noise, Path):
            yield RecordedNoise(sounds.of(step.noise, "noise", side), snr, recoloured=side == "train")
        elif step.noise == "babble":
            yield Babble(sounds.talkers(), snr, backwards=side == "train")
        else:
            yield ColouredNoise(step.noise, snr)
    if step.codec:
        yield Codec(step.codec, step.bitrate and 1000 * step.bitrate)


class _Sounds:
    """A folder that training uses anywhere in an experiment is halved between the sides throughout it."""

    def __init__(self, corpus: CutSet, store: Store):
        self._corpus, self._store = corpus, store
        self._folders: dict[tuple[Path, str], dict[str, Sounds]] = {}

    def read(self, conditions: Mapping[str, Sequence[Condition]]) -> Plan[None]:
        steps = [
            (name, step, any(each.train for each in chain))
            for name, chain in conditions.items()
            for step in chain
        ]
        uses: dict[tuple[Path, SoundKind], list[tuple[str, bool]]] = {}
        for name, step, trains in steps:
            if isinstance(step.noise, Path):
                uses.setdefault((step.noise, "noise"), []).append((name, trains))
            if isinstance(step.reverb, Path):
                uses.setdefault((step.reverb, "responses"), []).append((name, trains))
        for (path, kind), users in uses.items():
            job = Job(
                ListSounds(str(path), kind, any(trains for _, trains in users), new_nonce()), label=path.name
            )
            if failures := (yield [job]):
                raise SettingError(failures[0].message, "conditions", users[0][0])
            self._folders[path, kind] = from_summary(dict[str, Sounds], job, self._store)

    def of(self, path: Path, kind: str, side: str) -> Sounds:
        return self._folders[path, kind][side]

    def talkers(self) -> Sounds:
        shards = shuffled(range(len(self._corpus.shards)), "babble")[:BABBLE_SHARDS]
        cuts = []
        for place in sorted(shards):
            own = replace(self._corpus, shards=[self._corpus.shards[place]]).read(self._store)
            by_id = {cut.id: cut for cut in own}
            cuts += [by_id[name] for name in shuffled(by_id, "babble")[: BABBLE_UTTERANCES // len(shards)]]
        return give_sounds(
            (cut.part(cut.start, min(cut.end, cut.start + BABBLE_SECONDS), ()) for cut in cuts), self._store
        )

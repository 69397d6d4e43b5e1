"""The systems of Gałka et al.'s Table 1, and which of them are compared."""

from collections.abc import Collection, Iterator
from itertools import combinations, pairwise
from typing import Any, NamedTuple

NONE = "none"
RANDOM = "random"


class System(NamedTuple):
    support: int
    adaptation: str
    aligned_with: int
    features: str
    recogniser: str
    pruning: str
    share: float

    @classmethod
    def of(cls, labels: dict[str, Any]) -> "System":
        return cls(*(labels[name] for name in cls._fields))

    @property
    def speakers(self) -> int:
        """The support, whether it trains the model or only aligns the target's speech."""
        return self.support or self.aligned_with

    @property
    def scenario(self) -> str:
        if not self.support:
            return f"Only {self.adaptation} ({self.aligned_with})"
        others = f"{self.support} speaker{'s' * (self.support > 1)}"
        return others if self.adaptation == NONE else f"{others} + {self.adaptation}"

    @property
    def method(self) -> str:
        return f"{self.recogniser} on {self.features}"

    @property
    def name(self) -> str:
        pruned = "" if self.pruning == NONE else f", {self.pruning} {self.share:g}"
        return f"{self.scenario}, {self.method}{pruned}"

    @property
    def unpruned(self) -> "System":
        return self._replace(pruning=NONE, share=0.0)


class Contrast(NamedTuple):
    family: str  # corrected together
    question: str
    first: System
    second: System


def contrasts(systems: Collection[System], sets: list[str]) -> Iterator[Contrast]:
    """`sets` names the adaptation sets, from the shortest."""
    known = set(systems)
    counts = sorted({system.speakers for system in systems})
    fewer = {more: less for less, more in pairwise(counts)}
    shorter = {more: less for less, more in pairwise(sets)}

    def rivals(system: System) -> Iterator[tuple[str, str, System]]:
        adapted = system.adaptation != NONE
        if system.pruning != NONE:
            yield "pruning", "Pruning", system.unpruned
            yield "random", "Formula", system._replace(pruning=RANDOM)
            return
        if adapted and system.support:
            yield "scenario", "Own speech", system._replace(adaptation=NONE, aligned_with=0)
            yield "scenario", "Other speakers", system._replace(support=0)
        if system.adaptation in shorter:
            yield "scenario", "More own speech", system._replace(adaptation=shorter[system.adaptation])
        if count := fewer.get(system.speakers):
            rival = system._replace(support=system.support and count, aligned_with=count * adapted)
            yield "scenario", "More speakers" if system.support else "Aligned by more", rival

    for system in systems:
        for family, question, rival in rivals(system):
            if rival in known and rival != system:
                yield Contrast(family, question, system, rival)
    for first, second in combinations([system for system in systems if system.pruning == NONE], 2):
        if first == second._replace(features=first.features):
            yield Contrast("method", "Features", first, second)
        if first == second._replace(recogniser=first.recogniser):
            yield Contrast("method", "Recogniser", first, second)

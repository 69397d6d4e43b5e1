"""The setups of Gałka et al.'s Table 1, and which of them are compared."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, pairwise
from typing import Any, NamedTuple

NONE = "none"
RANDOM = "random"
NEGATIVE = "negative"  # the one rule that takes no share
PROTOTYPES = "prototypes"


class Setup(NamedTuple):
    support: int
    adaptation: str
    aligned_with: int
    features: str
    recogniser: str
    pruning: str
    share: float

    @classmethod
    def of(cls, labels: Mapping[str, Any]) -> "Setup":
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
        rule = "" if self.pruning == NONE else f", {self.pruning}"
        share = f" {self.share:g}" if self.share else ""
        return f"{self.scenario}, {self.method}{rule}{share}"

    @property
    def unpruned(self) -> "Setup":
        return self._replace(pruning=NONE, share=0.0)


class Contrast(NamedTuple):
    family: str  # corrected together
    question: str
    first: Setup
    second: Setup


def contrasts(setups: Collection[Setup], sets: list[str]) -> Iterator[Contrast]:
    """`sets` names the adaptation sets, from the shortest."""
    known = set(setups)
    counts = sorted({setup.speakers for setup in setups})
    fewer = {more: less for less, more in pairwise(counts)}
    shorter = {more: less for less, more in pairwise(sets)}

    def rivals(setup: Setup) -> Iterator[tuple[str, str, Setup]]:
        adapted = setup.adaptation != NONE
        if setup.pruning != NONE:
            yield "pruning", "Pruning", setup.unpruned
            yield "random", "Formula", setup._replace(pruning=RANDOM)
            return
        if adapted and setup.support:
            yield "scenario", "Own speech", setup._replace(adaptation=NONE, aligned_with=0)
            yield "scenario", "Other speakers", setup._replace(support=0)
        if setup.adaptation in shorter:
            yield "scenario", "More own speech", setup._replace(adaptation=shorter[setup.adaptation])
        if count := fewer.get(setup.speakers):
            rival = setup._replace(support=setup.support and count, aligned_with=count * adapted)
            yield "scenario", "More speakers" if setup.support else "Aligned by more", rival

    for setup in setups:
        for family, question, rival in rivals(setup):
            if rival in known and rival != setup:
                yield Contrast(family, question, setup, rival)
    for first, second in combinations([setup for setup in setups if setup.pruning == NONE], 2):
        if first == second._replace(features=first.features):
            yield Contrast("method", "Features", first, second)
        if first == second._replace(recogniser=first.recogniser):
            yield Contrast("method", "Recogniser", first, second)

"""The passes that train a recogniser of continuous speech."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Goal = Literal["survey", "mixtures", "tying", "lda", "mllt"]

# What the recogniser asks of the `features` block by default. It splices frames, so it needs no deltas.
FEATURES = {"coefficients": 13, "deltas": 0}
SETTINGS = {"mixtures": 16, "fmllr": True}


class Step(NamedTuple):
    goal: Goal  # what the pass estimates
    size: int = 1  # afterwards, each state grows towards this many Gaussians
    realign: bool = False
    adapt: bool = False  # first estimate each speaker's feature transform afresh
    independent: bool = False  # also train mixtures on the frames as they are before that transform
    across_words: bool = False  # afterwards, alignments note each phone's neighbours in other words too


def schedule(settings: Mapping[str, Any]) -> list[Step]:
    most, adapt = settings["mixtures"], settings["fmllr"]
    monophones = [Step("mixtures", size, realign=True) for size in (1, 1, 1, 2, 2, 4, 4)]
    monophones[-1] = monophones[-1]._replace(across_words=True)
    triphones = [
        Step("tying", realign=True),
        Step("lda", realign=True),
        Step("mllt"),
        Step("mixtures", realign=True, adapt=adapt),
        Step("mllt", adapt=adapt),
    ]
    growing = [
        Step("tying", 2, realign=True, adapt=adapt),
        Step("mixtures", 2),
        Step("mixtures", 4, realign=True),
        Step("mixtures", 8),
        Step("mixtures", most, adapt=adapt),
        *[Step("mixtures", most, independent=adapt)] * 3,
    ]
    final = [step._replace(size=min(step.size, most)) for step in growing]
    return [Step("survey"), Step("mixtures"), *monophones, *triphones, *final]


def continuous_passes(settings: Mapping[str, Any]) -> int:
    return len(schedule(settings))

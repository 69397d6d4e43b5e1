"""The passes that train a recogniser of continuous speech, and an aligner."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from speechgrid_shared.training import growth

Goal = Literal["survey", "mixtures", "tying", "lda", "mllt", "levels"]

# The defaults of the `features` block. The recogniser splices frames, so it needs no deltas.
FEATURES = {"coefficients": 13, "deltas": 0}
SETTINGS = {"mixtures": 64, "fmllr": True}
# Deltas and phonetic context both recognise better, but let a phone spread over its neighbours' frames.
ALIGNER_FEATURES = {"coefficients": 9, "deltas": 0}
ALIGNER_SETTINGS = {"mixtures": 8, "window": 0.025}  # the front end's window, in seconds


class Step(NamedTuple):
    goal: Goal  # what the pass estimates
    size: int = 1  # afterwards, each state grows towards this many Gaussians
    realign: bool = False
    adapt: bool = False  # first estimate each speaker's feature transform afresh
    brief: bool = False  # realign and learn from only a few minutes of each set
    across_words: bool = False  # afterwards, alignments also note a phone's neighbours in other words
    both: bool = False  # also train the speaker-independent levels, on frames without their transforms
    broaden: bool = False  # afterwards, silence also stands for noises that training lacked


def schedule(settings: Mapping[str, Any]) -> list[Step]:
    most, adapt = settings["mixtures"], settings["fmllr"]
    monophones = [
        Step("mixtures"),
        *(Step("mixtures", size, realign=True, brief=True) for size in (1, 1, 1, 1, 2, 2, 4, 4)),
        Step("mixtures", 8, realign=True),
        Step("mixtures", 8, across_words=True),
    ]
    triphones = [
        Step("tying", realign=True),
        Step("lda", realign=True),
        Step("mllt"),
    ]
    adaptive = [
        Step("mixtures", realign=True, adapt=adapt),
        Step("mllt", adapt=adapt),
        Step("tying", 2, realign=True, adapt=adapt),
        Step("mixtures", 2),
        Step("mixtures", 4, realign=True),
        Step("mixtures", 4, adapt=adapt),
    ]
    levels = [
        Step("levels", 2, realign=True, adapt=adapt),
        *(Step("mixtures", size) for size in growth(most)[1:]),
        Step("mixtures", most),
        Step("mixtures", most, both=adapt),
        Step("mixtures", most, both=adapt, broaden=True),
    ]
    return _at_most(most, [*monophones, *triphones, *adaptive, *levels])


def aligner_schedule(settings: Mapping[str, Any]) -> list[Step]:
    most = settings["mixtures"]
    steps = [
        Step("mixtures"),
        *[Step("mixtures", realign=True)] * 3,
        Step("mixtures", 2, realign=True, adapt=True),
        Step("mixtures", 4),
        Step("mixtures", most, realign=True),
        Step("mixtures", most),
        Step("mixtures", most, realign=True, adapt=True),
        Step("mixtures", most, broaden=True),
    ]
    return _at_most(most, steps)


def continuous_passes(settings: Mapping[str, Any]) -> int:
    return len(schedule(settings))


def aligner_passes(settings: Mapping[str, Any]) -> int:
    return len(aligner_schedule(settings))


def _at_most(gaussians: int, steps: list[Step]) -> list[Step]:
    return [Step("survey"), *(step._replace(size=min(step.size, gaussians)) for step in steps)]

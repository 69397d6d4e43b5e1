"""The passes that train an acoustic model: one job runs them all, or the coordinator shards each one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

PHONE_STATES = 3
WORD_MIXTURES, PHONE_MIXTURES = 4, 16  # the most Gaussians a state, by default


class Pass(NamedTuple):
    size: int  # afterwards, each state grows towards this many Gaussians
    realign: bool = False
    adapt: bool = False  # estimate each speaker's feature transform afresh
    tie: bool = False  # split the states by their phonetic context
    both: bool = False  # update the speaker-independent and the speaker-adaptive model, on one alignment


def growth(most: int) -> list[int]:
    return [min(1 << step, most) for step in range(1, (most - 1).bit_length() + 1)]


def _refinement(most: int, adapt: bool) -> list[Pass]:
    """Double the mixtures pass by pass. Statistics are cheap, so only every other pass realigns."""
    growing = [Pass(size, realign=step % 2 == 1) for step, size in enumerate(growth(most))]
    return [*growing, Pass(most), Pass(most, realign=True, adapt=adapt), Pass(most), Pass(most)]


def word_passes(most: int, *, adapt: bool) -> list[Pass]:
    return [Pass(1), Pass(1, realign=True), Pass(1, realign=True, adapt=adapt), *_refinement(most, adapt)]


def phone_passes(most: int, *, adapt: bool, context: bool) -> list[Pass]:
    """Single Gaussians find the phones from a flat start, and small mixtures then settle their edges."""
    sizes = [1, 1, 1, 1, 2, 2, 4, 4] if context else [1, 1, 1, 1]
    search = [Pass(min(size, most), realign=step > 0) for step, size in enumerate(sizes)]
    return [*search, Pass(1, realign=True, adapt=adapt, tie=context), *_refinement(most, adapt)]


def passes_from_alignment(most: int) -> list[Pass]:
    """For one speaker whose speech another model has already aligned."""
    return [Pass(1, tie=True), *_refinement(most, adapt=False)]


def word_schedule(settings: Mapping[str, Any]) -> list[Pass]:
    """The speaker-independent model leads, so it is the very model that training without adaptation gives."""
    *early, third, second, last = word_passes(settings["mixtures"], adapt=False)
    late = [third, second._replace(adapt=settings["fmllr"]), last]
    return [*early, *(step._replace(both=True) for step in late)]


def phone_schedule(settings: Mapping[str, Any]) -> list[Pass]:
    """The speaker-adaptive model leads, since it aligns better."""
    if settings.get("guided"):
        passes = passes_from_alignment(settings["mixtures"])
    else:
        passes = phone_passes(settings["mixtures"], adapt=settings["fmllr"], context=settings["context"])
    return [*passes[:-2], *(step._replace(both=True) for step in passes[-2:])]


def word_hmm_passes(settings: Mapping[str, Any]) -> int:
    """The first finds how long each word is."""
    return 1 + len(word_schedule(settings))


def phone_hmm_passes(settings: Mapping[str, Any]) -> int:
    return len(phone_schedule(settings))

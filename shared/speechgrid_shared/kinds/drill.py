"""Jobs that only sleep and add up, for trying a cluster out and for testing the scheduler."""

from typing import Literal

from speechgrid_shared.jobs import AudioList, Input, Needs, Params


class Drill(Params, frozen=True):
    """Its result is `value`, plus the totals of its inputs, plus the checksums of its audio."""

    kind = "drill"
    version = 2
    handler = "speechgrid_worker.drill:drill"

    name: str = ""  # tells apart drills that are otherwise alike
    seconds: float = 0.0
    value: int | None = None
    inputs: tuple[Input, ...] = ()
    audio: AudioList | None = None
    digests: tuple[str, ...] = ()  # of the audio
    fault: Literal["", "error", "bad input", "crash"] = ""
    wants: Needs = Needs()

    def needs(self) -> Needs:
        return self.wants


class PlanningDrill(Drill, frozen=True):
    kind = "planning-drill"
    planning = True


class ListingDrill(Drill, frozen=True):
    """Its result lists its inputs, and a drill that reads it adds those up."""

    kind = "listing-drill"
    handler = "speechgrid_worker.drill:listing"
    forwards = True

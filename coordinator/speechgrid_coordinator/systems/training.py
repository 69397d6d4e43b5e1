"""The jobs that train any system: one job for a small model, and every worker for a large one."""

from collections.abc import Sequence
from math import ceil

from speechgrid_coordinator.systems.features import EMBEDDING
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_shared.cuts import evenly
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import Accumulate, Combine, SystemSpec, Train, Update
from speechgrid_shared.plugins import PCA
from speechgrid_shared.subsets import EVERYTHING, Subset

FAN_IN = 8  # the most statistics that one job adds up
SMALL_MODEL = 5.0  # seconds of training that are not worth spreading
MANY_MODELS = 64  # with more models than this, a job for each fills a cluster


def trained(
    recogniser: Recogniser,
    frames: Frames,
    lexicon: Input | None,
    label: str,
    subset: Subset = EVERYTHING,
    *,
    among: int = 1,
    start: Input | None = None,
) -> Job:
    """`among` is how many such models the experiment trains."""
    system, cost = recogniser.spec(frames.features, lexicon), recogniser.training_cost(frames.corpus.seconds)
    return _training(system, recogniser.passes(), frames, subset, label, cost, among, start)


def projection_of(frames: Frames, subset: Subset, label: str, *, among: int = 1) -> Job | None:
    """The principal components of the training speech, if its frames are too wide to use as they are."""
    if frames.features.kind != EMBEDDING:
        return None
    statics = Frames(
        frames.corpus, frames.features.model_copy(update={"deltas": 0}), frames.unit, frames.effects
    )
    system = SystemSpec(PCA, {"dimensions": frames.features.dimensions})
    return _training(system, 1, statics, subset, label, frames.corpus.seconds / 1000, among, None)


def _training(
    system: SystemSpec,
    passes: int,
    frames: Frames,
    subset: Subset,
    label: str,
    cost: float,
    among: int,
    start: Input | None,
) -> Job:
    if len(frames.sets) == 1 or cost < SMALL_MODEL or among > MANY_MODELS:
        whole = Train(system, passes, frames.bundle, frames.corpus.within(subset), frames.projection, start)
        return Job(whole, stage="train", label=label, cost=cost)
    sets = [frames.speech(own, subset) for own in frames.sets]
    return spread_training(system, passes, sets, label, cost, start)


def spread_training(
    system: SystemSpec,
    passes: int,
    sets: Sequence[Speech],
    label: str,
    cost: float,
    start: Input | None = None,
) -> Job:
    """In each pass, a job accumulates each set's statistics, a tree adds them up, and its root updates."""
    model = start
    accumulated: Sequence[Job] = []
    for number in range(passes):
        name = f"{label}, pass {number + 1} of {passes}"
        accumulated = [
            Job(
                Accumulate(system, number, model, speech, accumulated[at] if number else None),
                stage="train",
                label=name,
                cost=cost / passes / len(sets),
                scratch=True,
            )
            for at, speech in enumerate(sets)
        ]
        statistics: list[Input] = list(accumulated)
        while len(statistics) > FAN_IN:
            statistics = [
                Job(Combine(system, number, group), stage="train", label=name, cost=0.05, scratch=True)
                for group in _grouped(statistics)
            ]
        update = Update(system, number, model, statistics)
        model = Job(update, stage="train", label=name, cost=0.05, scratch=number < passes - 1)
    assert isinstance(model, Job)
    return model


def _grouped(statistics: list[Input]) -> list[list[Input]]:
    """The levels of a tree take turns, and are quickest if each adds up as many as the others."""
    count, levels = len(statistics), 1
    while FAN_IN**levels < count:
        levels += 1
    return evenly(statistics, max(ceil(count / FAN_IN), int(count ** (1 - 1 / levels))))

"""The training loop."""

from collections.abc import Callable, Iterable, Iterator

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.base import Trainer


def train_in_passes(
    trainer: Trainer, passes: int, sets: Callable[[], Iterable[tuple[int, Clips]]], model: Arrays
) -> Arrays:
    """`sets` gives each set of clips with its number, and is called once for each pass."""
    states: dict[int, Arrays] = {}

    def statistics(number: int, model: Arrays) -> Iterator[Arrays]:
        for at, clips in sets():
            accumulated, states[at] = trainer.accumulate(number, model, clips, states.get(at, {}))
            yield accumulated

    for number in range(passes):
        model = trainer.update(number, model, trainer.combine(number, statistics(number, model)))
    return model

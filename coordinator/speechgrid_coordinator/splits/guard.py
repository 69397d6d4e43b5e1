"""The same audio is never on both sides of a split, whatever its name or its speaker's."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

SLACK = 0.25  # seconds that neighbouring segments of one file may share, as their margins of silence do


class Stretch(Protocol):
    @property
    def sound(self) -> str: ...

    @property
    def channel(self) -> int | None: ...

    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


S = TypeVar("S", bound=Stretch)


class AudioIndex(Generic[S]):
    """Finds which of some stretches share audio with another. Copies of a file count as that file."""

    def __init__(self, stretches: Iterable[S]):
        self._by_sound: dict[str, list[S]] = defaultdict(list)
        self._longest = 0.0
        for stretch in sorted(stretches, key=lambda each: each.start):
            self._by_sound[stretch.sound].append(stretch)
            self._longest = max(self._longest, stretch.end - stretch.start)

    def sharing(self, stretch: Stretch) -> Iterator[S]:
        if not (others := self._by_sound.get(stretch.sound)):
            return iter(())
        first, stop = (
            bisect_left(others, time, key=lambda each: each.start)
            for time in (stretch.start - self._longest, stretch.end)
        )
        return (other for other in others[first:stop] if _share_audio(stretch, other))

    def overlaps(self, stretch: Stretch) -> bool:
        return next(self.sharing(stretch), None) is not None


def _share_audio(first: Stretch, second: Stretch) -> bool:
    if None not in (first.channel, second.channel) and first.channel != second.channel:
        return False
    shorter = min(first.end - first.start, second.end - second.start)
    return min(first.end, second.end) - max(first.start, second.start) > min(SLACK, shorter / 2)

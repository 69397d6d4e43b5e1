"""The jobs that turn audio into sets of frames, which every study starts from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Corpus, Utterance
from speechgrid_coordinator.studies.features import Features
from speechgrid_shared import plugins
from speechgrid_shared.errors import SettingError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Job

SHARD_SECONDS = 240.0
SET_SECONDS = 1200.0  # a speaker with more than this is normalised and adapted in parts
LONGEST_WORD = 30.0  # seconds; decoding pads a batch of words to its longest
HIGHEST_RATE = 16000  # by default; speech has little above 8 kHz


class Clip(NamedTuple):
    """A word, or several, of one utterance."""

    utterance: Utterance
    start: float
    end: float
    words: tuple[str, ...]

    @classmethod
    def whole(cls, utterance: Utterance) -> "Clip":
        return cls(utterance, utterance.start, utterance.end, utterance.words)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def place(self) -> tuple[str, str, float, float]:
        return self.utterance.id, self.utterance.audio.digest, self.start, self.end


def word_clips(utterances: Iterable[Utterance]) -> list[Clip]:
    """Every word whose place is known: by its timings, or because it is all that its utterance says."""
    clips = []
    for utterance in utterances:
        clips += [Clip(utterance, span.start, span.end, (span.label,)) for span in utterance.word_spans]
        if not utterance.word_spans and len(utterance.words) == 1:
            clips.append(Clip.whole(utterance))
    return clips


def check_lengths(words: Iterable[Clip], *keys: str) -> None:
    for word in words:
        if word.seconds > LONGEST_WORD:
            cause = f"'{word.words[0]}' in {word.utterance.id} lasts {word.seconds:.0f} s"
            raise SettingError(f"{cause}, and a word may last at most {LONGEST_WORD:.0f}", *keys)


def speaker_sets(clips: Iterable[Clip], least_seconds: float) -> list[list[Clip]]:
    """Sets of whole speakers, each just over a size, so that a job's memory does not grow with the corpus."""
    sets: list[list[Clip]] = []
    seconds = least_seconds
    for _, group in groupby(sorted(clips, key=_speaker), _speaker):
        own = list(group)
        parts = min(len(own), ceil(sum(clip.seconds for clip in own) / SET_SECONDS) or 1)
        for part in range(parts):
            if seconds >= least_seconds or parts > 1:
                sets.append([])
                seconds = 0
            taken = own[part * len(own) // parts : (part + 1) * len(own) // parts]
            sets[-1] += taken
            seconds += sum(clip.seconds for clip in taken)
    return sets


def with_rate(features: Features, *corpora: Corpus) -> Features:
    """At the lowest rate, every recording has the same band of frequencies."""
    lowest = min(utterance.rate for corpus in corpora for utterance in corpus.utterances)
    return features.model_copy(update={"sample_rate": features.sample_rate or min(lowest, HIGHEST_RATE)})


def audio_of(clips: Iterable[Clip]) -> dict[str, str]:
    return {clip.utterance.id: clip.utterance.audio.path for clip in clips}


def data_counts(corpus: Corpus) -> dict[str, int | float]:
    utterances = corpus.utterances
    return {
        "speakers": len({utterance.speaker for utterance in utterances}),
        "recordings": len(utterances),
        "minutes": round(sum(utterance.seconds for utterance in utterances) / 60, 1),
        "bad recordings left out": corpus.left_out,
    }


class Frames:
    """The features of some clips, in shards of whole recordings. Only shards that a set needs are run."""

    def __init__(self, clips: Iterable[Clip], features: Features, *, reference: bool = False):
        assert features.sample_rate, "with_rate settles this"
        self.features = features
        self.front_end = FrontEnd(
            features.kind,
            features.sample_rate,
            features.window,
            features.step,
            features.taper,
            features.coefficients,
            features.deltas,
        )
        self._homes: dict[tuple[str, str, float, float], tuple[Job, int]] = {}
        self._reference = reference
        self.add(clips)

    def add(self, clips: Iterable[Clip]) -> None:
        """These get shards of their own, which leaves the others' keys as they are."""
        for shard in _shards(clip for clip in clips if clip.place not in self._homes):
            job = self._extraction(shard)
            self._homes.update((clip.place, (job, row)) for row, clip in enumerate(shard))

    def gathered(self, clips: Sequence[Clip], typical: Sequence[float] = ()) -> Job:
        """These clips' frames, normalised among themselves."""
        homes = [self._homes[clip.place] for clip in clips]
        shards = {job: index for index, job in enumerate(dict.fromkeys(job for job, _ in homes))}
        params = {
            "shard": [shards[job] for job, _ in homes],
            "row": [row for _, row in homes],
            "normalise": self.features.normalise,
            "typical": list(typical),
            "recording": [clip.utterance.id for clip in clips],
            "start": [float(clip.start) for clip in clips],
            "end": [float(clip.end) for clip in clips],
            "speaker": [clip.utterance.speaker for clip in clips],
            "word": ["\t".join(clip.words) for clip in clips],
        }
        label = f"{len(clips)} clips from {clips[0].utterance.id}"
        return Job(
            "gather", params, {"shards": list(shards)}, stage="gather", label=label, cost=0.01 * len(shards)
        )

    def _extraction(self, shard: list[Clip]) -> Job:
        files = [(audio, list(own)) for audio, own in groupby(shard, lambda clip: clip.utterance.audio)]
        params = {
            "front_end": self.front_end._asdict(),
            "plugins": plugins.requirement("features", self.front_end.kind),
            "reference": self._reference,
            "stretches": [
                [[clip.utterance.channel, clip.start, clip.end] for clip in own] for _, own in files
            ],
        }
        label = f"{self.front_end.kind} from {shard[0].utterance.id}"
        cost = sum(clip.seconds for clip in shard) / 1000
        return Job(
            "features", params, audio=[audio for audio, _ in files], stage="features", label=label, cost=cost
        )


def _speaker(clip: Clip) -> str:
    return clip.utterance.speaker


def _shards(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """A shard ends with a speaker where it can, so that one speaker more or less changes few shards."""
    shard: list[Clip] = []
    seconds = 0.0
    for clip in clips:
        if shard:
            last = shard[-1].utterance
            limit = (
                2.0 if last.audio == clip.utterance.audio else 1.5 if last.speaker == _speaker(clip) else 0.5
            )
            if seconds >= limit * SHARD_SECONDS:
                yield shard
                shard, seconds = [], 0.0
        shard.append(clip)
        seconds += clip.seconds
    if shard:
        yield shard

"""The jobs behind the cells that one group of support speakers, one target and one front end give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from speechgrid_coordinator.corpora.corpus import Lexicon
from speechgrid_coordinator.studies.phones import (
    PHONE_SETTINGS,
    SHARD_SECONDS,
    alignment,
    lexicon_for,
    phone_model,
    phones_of,
)
from speechgrid_coordinator.studies.recognisers import Recogniser
from speechgrid_coordinator.studies.speech import Clip, Frames, speaker_sets
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_shared.jobs import Job

WORDS_PER_SEARCH, MODELS_PER_SEARCH = 256, 48  # these bound the size of one job's hypotheses
SECONDS_PER_PAIR = 4e-6  # to compare one second of speech with the patterns of another


class Scenario(NamedTuple):
    """A row of Table 1."""

    with_support: bool
    adaptation: str | None


class Entry(NamedTuple):
    """A cell of Table 1."""

    scenario: Scenario
    recogniser: str
    pruning: str = "none"
    share: float = 0.0


@dataclass(frozen=True)
class Dictionary:
    lexicon: Lexicon  # of every word, spoken or ranked
    vocabulary: Sequence[str]  # the words to rank
    long_words: Sequence[str]  # those of them with enough phones to learn from

    @cached_property
    def params(self) -> dict[str, Any]:
        phones = phones_of(self.lexicon)
        index = {phone: place for place, phone in enumerate(phones)}
        spellings = [
            [[index[phone] for phone in way] for way in self.lexicon[word]] for word in self.vocabulary
        ]
        return {"phones": phones, "lexicon": {"words": self.vocabulary, "spellings": spellings}}


@dataclass(frozen=True)
class Scenarios:
    settings: TrainingData
    dictionary: Dictionary
    support: Sequence[Clip]
    adaptation: Mapping[str, Sequence[Clip]]
    test: Sequence[Clip]
    frames: Frames
    aligner: Job
    aligner_frames: Frames
    label: str

    def jobs(self) -> Iterator[tuple[Entry, Job]]:
        entries = list(self._entries())
        for entry in entries:
            if entry.recogniser == "phone-hmm":
                yield entry, self._phone_ranking(entry)
        by_patterns = [entry for entry in entries if entry.recogniser != "phone-hmm"]
        for first in range(0, len(by_patterns), MODELS_PER_SEARCH):
            together = by_patterns[first : first + MODELS_PER_SEARCH]
            inputs = {"clips": [self._test_set], "searches": list(self._searches(together))}
            for place, entry in enumerate(together):
                params = {**self._decoding, "decoder": entry.recogniser, "model": place}
                yield entry, Job("decode", params, inputs, stage="decode", label=self._label(entry), cost=0.3)

    def _entries(self) -> Iterator[Entry]:
        adapted = [Scenario(with_support, name) for name in self.adaptation for with_support in (True, False)]
        formulae = [formula for formula in self.settings.pruning if formula != "none"]
        for scenario, recogniser in product([Scenario(True, None), *adapted], self.settings.recognisers):
            yield Entry(scenario, recogniser)
            if scenario.adaptation and recogniser != "phone-hmm":
                yield from (
                    Entry(scenario, recogniser, *cut) for cut in product(formulae, self.settings.share)
                )

    @cached_property
    def alignments(self) -> list[Job]:
        return [job.inputs["alignment"][0] for job in self._pattern_jobs]

    def _searches(self, entries: Sequence[Entry]) -> Iterator[Job]:
        ratings = list(dict.fromkeys(job for entry in entries for job in self._ratings_for(entry)))
        models = [self._model(entry, ratings) for entry in entries]
        params = {**self._searching, "models": models, "seed": self.settings.seed}
        inputs = {"patterns": self._pattern_jobs, "records": ratings, "clips": [self._test_set]}
        heard = _seconds(self.support) + sum(map(_seconds, self.adaptation.values()))
        for first in range(0, len(self.test), WORDS_PER_SEARCH):
            words, label = (
                self.test[first : first + WORDS_PER_SEARCH],
                f"{self.label}, words from {first + 1}",
            )
            cost = _seconds(words) * heard * SECONDS_PER_PAIR * (1 + len(models) / 20)
            own = {**params, "words": [first, first + len(words)]}
            yield Job("search", own, inputs, stage="search", label=label, cost=cost)

    def _model(self, entry: Entry, ratings: list[Job]) -> dict[str, Any]:
        """An entry as a search job knows it: by places among that job's inputs."""
        place = int(not entry.scenario.with_support)
        return {
            "sources": [self._pattern_jobs.index(job) for job in self._sources(entry.scenario)],
            "records": [[ratings.index(job), place] for job in self._ratings_for(entry)],
            "decoder": entry.recogniser,
            "pruning": entry.pruning,
            "share": entry.share,
        }

    def _ratings_for(self, entry: Entry) -> list[Job]:
        name = entry.scenario.adaptation
        return self._ratings[name] if name and entry.pruning not in ("none", "random") else []

    @cached_property
    def _ratings(self) -> dict[str, list[Job]]:
        return {name: list(self._rate(name)) for name in self.adaptation}

    def _rate(self, name: str) -> Iterator[Job]:
        """The jobs that rate the patterns of an adaptation set's two scenarios: with support first."""
        decoders = [recogniser for recogniser in self.settings.recognisers if recogniser != "phone-hmm"]
        parts, seconds = self._sources(Scenario(True, name)), _seconds(self.adaptation[name])
        everything, own = list(range(len(parts))), list(range(len(self._patterns[None]), len(parts)))
        cost = seconds / len(own) / 2 * (_seconds(self.support) + seconds) * SECONDS_PER_PAIR
        for part in own:
            params = {**self._searching, "decoders": decoders, "models": [everything, own], "part": part}
            yield Job(
                "rate",
                params,
                {"patterns": parts},
                stage="usefulness",
                label=f"{self.label}, {name}",
                cost=cost,
            )

    def _sources(self, scenario: Scenario) -> list[Job]:
        own = self._patterns[scenario.adaptation] if scenario.adaptation else []
        return self._patterns[None] * scenario.with_support + own

    @cached_property
    def _pattern_jobs(self) -> list[Job]:
        return [job for jobs in self._patterns.values() for job in jobs]

    @cached_property
    def _patterns(self) -> dict[str | None, list[Job]]:
        """The support's patterns under None, and each adaptation set's. No set leans on another's audio."""
        patterns: dict[str | None, list[Job]] = {None: list(self._cut(self.support, ()))}
        for name, clips in self.adaptation.items():
            patterns[name] = list(self._cut(clips, self.dictionary.long_words))
        return patterns

    def _cut(self, clips: Sequence[Clip], words: Sequence[str]) -> Iterator[Job]:
        scale = self.aligner_frames.front_end.step / self.frames.front_end.step
        params = {
            "phones": self.dictionary.params["phones"],
            "words": words,
            "frames_per_aligned_frame": scale,
        }
        for shard in speaker_sets(clips, SHARD_SECONDS):
            aligned = alignment(self.aligner, shard, self.aligner_frames, self.dictionary.lexicon)
            inputs = {"clips": [self.frames.gathered(shard)], "alignment": [aligned]}
            yield Job("cut", params, inputs, stage="patterns", label=self.label, cost=0.1)

    def _phone_ranking(self, entry: Entry) -> Job:
        with_support, name = entry.scenario
        clips, label = self.adaptation[name] if name else [], self._label(entry)
        sets = [self.frames.gathered(shard) for shard in speaker_sets(clips, SHARD_SECONDS)]
        spoken, model = lexicon_for(clips, self.dictionary.lexicon), self._phone_model
        if not with_support:
            params = {"lexicon": spoken, "mixtures": PHONE_SETTINGS["mixtures"]}
            model = Job(
                "retrain", params, {"model": [model], "clips": sets}, stage="train", label=label, cost=3
            )
        vocabulary = self.dictionary.vocabulary
        lexicon = {**spoken, **{word: self.dictionary.lexicon[word] for word in vocabulary}}
        recogniser = Recogniser("phone-hmm", PHONE_SETTINGS, lexicon)
        return recogniser.ranking(model, self._test_set, sets * with_support, vocabulary, label, costs=True)

    @cached_property
    def _phone_model(self) -> Job:
        return phone_model(self.support, self.frames, self.dictionary.lexicon, self.label)

    @cached_property
    def _test_set(self) -> Job:
        return self.frames.gathered(self.test)

    @cached_property
    def _decoding(self) -> dict[str, Any]:
        return {
            **self.dictionary.params,
            "mwld": self.settings.mwld.model_dump(),
            "step": self.frames.front_end.step,
        }

    @property
    def _searching(self) -> dict[str, Any]:
        return {**self._decoding, "support": len(self._patterns[None])}

    def _label(self, entry: Entry) -> str:
        with_support, name = entry.scenario
        row = "" if name is None else f" + {name}" if with_support else f", only {name}"
        return f"{self.label}{row}, {entry.recogniser}" + (
            f", {entry.pruning} {entry.share:.0%}" if entry.share else ""
        )


def _seconds(clips: Sequence[Clip]) -> float:
    return sum(clip.seconds for clip in clips)

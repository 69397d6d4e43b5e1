"""The jobs behind the cells that one group of support speakers, one target and one front end give."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_coordinator.sweeps.conditions import Point
from speechgrid_coordinator.systems.aligner import alignment
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.gmm_hmm import GuidedPhoneHmm, PhoneHmm
from speechgrid_coordinator.systems.training import projection_of, trained
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.patterns import (
    CutPatterns,
    DecodePatterns,
    Decoding,
    PatternModel,
    RatePatterns,
    SearchPatterns,
)
from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import Lexicon, give_lexicon, phones_of
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING

PATTERN_DECODERS = ("dtw", "mwld")
WORDS_PER_SEARCH, MODELS_PER_SEARCH = 256, 48  # these bound the size of one job's hypotheses
SECONDS_PER_PAIR = 4e-6  # to compare one second of speech with the patterns of another


class Scenario(NamedTuple):
    """A row of Table 1."""

    with_support: bool
    adaptation: str | None


class Method(NamedTuple):
    """A cell of Table 1."""

    scenario: Scenario
    recogniser: str
    pruning: str = "none"
    share: float = 0.0


class Dictionary(NamedTuple):
    ranked_words: Lexicon
    long_words: Collection[str]  # those of them with enough phones to be tested and learnt from
    phones: list[str]
    # In the store: every word that is spoken or ranked, the ranked words, and the long ones.
    spoken: Input
    ranked: Input
    long: Input

    @classmethod
    def of(cls, lexicon: Lexicon, words: Sequence[str], least_phones: int, store: Store) -> "Dictionary":
        ranked = {word: lexicon[word] for word in words}
        long = {word: ways for word, ways in ranked.items() if len(ways[0]) >= least_phones}
        return cls(
            ranked, long, phones_of(lexicon), *(give_lexicon(store, own) for own in (lexicon, ranked, long))
        )


@dataclass(frozen=True)
class Scenarios:
    settings: TrainingData
    dictionary: Dictionary
    support: CutSet
    adaptation: Mapping[str, CutSet]
    test: CutSet
    features: Features
    condition: Point
    aligner: Job
    aligner_features: Features
    label: str

    def jobs(self) -> Iterator[tuple[Method, Job]]:
        methods = list(self._methods())
        for method in methods:
            if method.recogniser not in PATTERN_DECODERS:
                yield method, self._phone_ranking(method)
        by_patterns = [method for method in methods if method.recogniser in PATTERN_DECODERS]
        for first in range(0, len(by_patterns), MODELS_PER_SEARCH):
            together = by_patterns[first : first + MODELS_PER_SEARCH]
            searches: list[Input] = list(self._searches(together))
            for place, method in enumerate(together):
                decode = DecodePatterns(self._decoding, method.recogniser, searches, place, self._test_words)
                yield method, Job(decode, label=self._label(method), cost=0.3)

    @cached_property
    def alignments(self) -> list[Job]:
        """Those that patterns are cut by."""
        patterns = self._pattern_jobs if self._decoders else []
        return [source for job in patterns for source in job.inputs if source.kind == "align"]

    @cached_property
    def _decoders(self) -> list[str]:
        return [name for name in self.settings.recognisers if name in PATTERN_DECODERS]

    def _methods(self) -> Iterator[Method]:
        adapted = [Scenario(with_support, name) for name in self.adaptation for with_support in (True, False)]
        formulae = [formula for formula in self.settings.pruning if formula != "none"]
        for scenario, recogniser in product([Scenario(True, None), *adapted], self.settings.recognisers):
            yield Method(scenario, recogniser)
            if scenario.adaptation and recogniser in PATTERN_DECODERS:
                yield from (
                    Method(scenario, recogniser, *cut) for cut in product(formulae, self.settings.share)
                )

    def _searches(self, methods: Sequence[Method]) -> Iterator[Job]:
        ratings = list(dict.fromkeys(job for method in methods for job in self._ratings_for(method)))
        models = [self._model(method, ratings) for method in methods]
        heard = self.support.seconds + sum(own.seconds for own in self.adaptation.values())
        for first in range(0, self.test.size, WORDS_PER_SEARCH):
            stop = min(first + WORDS_PER_SEARCH, self.test.size)
            search = SearchPatterns(
                self._decoding,
                list(self._pattern_jobs),
                len(self._patterns[None]),
                list(ratings),
                models,
                self.settings.seed,
                self._test_words,
                self.features.normalise,
                first,
                stop,
            )
            seconds = self.test.seconds * (stop - first) / self.test.size
            cost = seconds * heard * SECONDS_PER_PAIR * (1 + len(models) / 20)
            yield Job(search, label=f"{self.label}, words from {first + 1}", cost=cost, scratch=True)

    def _model(self, method: Method, ratings: list[Job]) -> PatternModel:
        place = 0 if method.scenario.with_support else 1
        return PatternModel(
            [self._pattern_jobs.index(job) for job in self._sources(method.scenario)],
            [(ratings.index(job), place) for job in self._ratings_for(method)],
            method.recogniser,
            method.pruning,
            method.share,
        )

    def _ratings_for(self, method: Method) -> list[Job]:
        name = method.scenario.adaptation
        return self._ratings[name] if name and method.pruning not in ("none", "random") else []

    @cached_property
    def _ratings(self) -> dict[str, list[Job]]:
        return {name: list(self._rate(name)) for name in self.adaptation}

    def _rate(self, name: str) -> Iterator[Job]:
        """The jobs that rate the patterns of an adaptation set's two scenarios: with support first."""
        parts, seconds = self._sources(Scenario(True, name)), self.adaptation[name].seconds
        support = len(self._patterns[None])
        everything, own = list(range(len(parts))), list(range(support, len(parts)))
        cost = seconds / len(own) / 2 * (self.support.seconds + seconds) * SECONDS_PER_PAIR
        for part in own:
            rate = RatePatterns(self._decoding, list(parts), support, part, [everything, own], self._decoders)
            yield Job(rate, stage="usefulness", label=f"{self.label}, {name}", cost=cost)

    def _sources(self, scenario: Scenario) -> list[Job]:
        support = self._patterns[None] if scenario.with_support else []
        return support + (self._patterns[scenario.adaptation] if scenario.adaptation else [])

    @cached_property
    def _pattern_jobs(self) -> list[Job]:
        return [job for jobs in self._patterns.values() for job in jobs]

    @cached_property
    def _patterns(self) -> dict[str | None, list[Job]]:
        """The support's patterns under None, and each adaptation set's. No set leans on another's audio."""
        patterns: dict[str | None, list[Job]] = {None: list(self._cut(self.support, None))}
        for name, corpus in self.adaptation.items():
            patterns[name] = list(self._cut(corpus, self.dictionary.long))
        return patterns

    def _cut(self, corpus: CutSet, words: Input | None) -> Iterator[Job]:
        frames, plain = self._training(corpus), Frames(corpus, self.aligner_features, "sentences")
        for own in frames.sets:
            aligned = alignment(self.aligner, plain.speech(own), frames.seconds(own), self.label)
            speech, step = frames.speech(own), self.aligner_features.step / self.condition.train.speed
            cut = CutPatterns(speech, self.features.normalise, aligned, step, self.dictionary.phones, words)
            yield Job(cut, stage="patterns", label=self.label, cost=0.1, scratch=True)

    def _phone_ranking(self, method: Method) -> Job:
        with_support, name = method.scenario
        model, labelled, label = self._phone_model, None, self._label(method)
        if name:
            frames = self._training(self.adaptation[name])
            if with_support:
                labelled = frames.speech(range(len(frames.shards)))
            else:
                model = trained(GuidedPhoneHmm(), frames, self.dictionary.spoken, label, start=model)
        system = PhoneHmm().spec(self.features, self.dictionary.spoken)
        rank = Rank(
            system, model, self._test_words, self.dictionary.ranked, labelled, adapts=True, costs=True
        )
        return Job(rank, label=label, cost=PhoneHmm().ranking_cost(self.test.seconds, 0))

    @cached_property
    def _phone_model(self) -> Job:
        frames = self._training(self.support)
        groups = len(self.settings.support.speakers) * self.settings.support.draws
        return trained(PhoneHmm(), frames, self.dictionary.spoken, self.label, among=groups)

    @cached_property
    def _test_words(self) -> Speech:
        frames = Frames(self.test, self.features, "words", self.condition.test).through(self._projection)
        return frames.speech(range(len(self.test.shards)))

    def _training(self, corpus: CutSet) -> Frames:
        return Frames(corpus, self.features, "sentences", self.condition.train).through(self._projection)

    @cached_property
    def _projection(self) -> Job | None:
        frames = Frames(self.support, self.features, "sentences", self.condition.train)
        return projection_of(frames, EVERYTHING, self.label)

    @cached_property
    def _decoding(self) -> Decoding:
        constants = self.settings.mwld.model_dump()
        return Decoding(self.dictionary.phones, self.dictionary.ranked, constants, self.features.step)

    def _label(self, method: Method) -> str:
        with_support, name = method.scenario
        row = "" if name is None else f" + {name}" if with_support else f", only {name}"
        pruned = f", {method.pruning} {method.share:.0%}" if method.share else ""
        return f"{self.label}{row}, {method.recogniser}{pruned}"

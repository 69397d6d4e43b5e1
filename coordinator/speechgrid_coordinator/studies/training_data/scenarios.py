"""The jobs behind the cells that one group of support speakers, one target and one front end give."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_coordinator.studies.training_data.setups import NEGATIVE, NONE, PROTOTYPES, RANDOM
from speechgrid_coordinator.sweeps.conditions import Point
from speechgrid_coordinator.systems.aligner import alignment
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.gmm_hmm import GuidedPhoneHmm, PhoneHmm
from speechgrid_coordinator.systems.training import projection_of, trained
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.patterns import (
    CollectRankings,
    CutPatterns,
    Decoding,
    LearnPrototypes,
    PatternModel,
    PrunePatterns,
    RatePatterns,
    SearchPatterns,
    mask_name,
    record_name,
)
from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import Lexicon, give_lexicon, phones_of
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING

PATTERN_DECODERS = ("dtw", "mwld")
WORDS_PER_SEARCH, MODELS_PER_SEARCH = 256, 96  # these bound one job's memory
SECONDS_PER_PAIR = 4e-6  # to compare one second of speech with the patterns of another
SECONDS_PER_RANKING = 4e-4  # of the dictionary, for one word


class Scenario(NamedTuple):
    """A row of Table 1."""

    with_support: bool
    adaptation: str | None


class Method(NamedTuple):
    """A cell of Table 1."""

    scenario: Scenario
    recogniser: str
    pruning: str = NONE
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
    most_speech: Scenario | None  # the study's scenario with the most speech, if it is one of these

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
                yield method, Job(CollectRankings(searches, place), label=self._label(method), cost=0.05)

    @cached_property
    def prunings(self) -> dict[Method, Job]:
        """By the unpruned method whose patterns they choose among."""
        rules = [rule for rule in self.settings.pruning if rule not in (NONE, PROTOTYPES)]
        methods = [Method(*pair) for pair in product(self._adapted, self._decoders)] if rules else []
        return {method: self._prune(method, rules) for method in methods}

    @cached_property
    def alignments(self) -> list[Job]:
        """Those that patterns are cut by."""
        patterns = self._pattern_jobs if self._decoders else []
        return [source for job in patterns for source in job.inputs if source.kind == "align"]

    @cached_property
    def _decoders(self) -> list[str]:
        return [name for name in self.settings.recognisers if name in PATTERN_DECODERS]

    @cached_property
    def _adapted(self) -> list[Scenario]:
        return [Scenario(with_support, name) for name in self.adaptation for with_support in (True, False)]

    def _shares(self, scenario: Scenario) -> list[float]:
        return self.settings.shares(scenario == self.most_speech)

    def _methods(self) -> Iterator[Method]:
        rules = [rule for rule in self.settings.pruning if rule != NONE]
        scenarios = [Scenario(True, None), *self._adapted]
        for scenario, recogniser in product(scenarios, self.settings.recognisers):
            yield Method(scenario, recogniser)
            for rule in rules if scenario.adaptation and recogniser in PATTERN_DECODERS else ():
                shares = [0.0] if rule == NEGATIVE else self._shares(scenario)
                yield from (Method(scenario, recogniser, rule, share) for share in shares)

    def _searches(self, methods: Sequence[Method]) -> Iterator[Job]:
        searched = [job for method in methods for job in self._searched(method)]
        sets = list(dict.fromkeys(self._pattern_jobs + searched))
        models = [
            PatternModel(list(map(sets.index, self._searched(method))), method.recogniser, self._mask(method))
            for method in methods
        ]
        heard = self.support.seconds + sum(own.seconds for own in self.adaptation.values())
        for first in range(0, self.test.size, WORDS_PER_SEARCH):
            stop = min(first + WORDS_PER_SEARCH, self.test.size)
            search = SearchPatterns(
                self._decoding,
                list(sets),
                len(self._patterns[None]),
                models,
                self._test_words,
                self.features.normalise,
                first,
                stop,
            )
            per_word = self.test.seconds / self.test.size * heard * SECONDS_PER_PAIR
            cost = (stop - first) * (per_word + len(models) * SECONDS_PER_RANKING)
            yield Job(search, label=f"{self.label}, words from {first + 1}", cost=cost, scratch=True)

    def _searched(self, method: Method) -> list[Job]:
        if method.pruning == PROTOTYPES:
            return [self._prototypes[method.scenario, method.share]]
        return self._sources(method.scenario)

    def _mask(self, method: Method) -> tuple[Input, str] | None:
        if method.pruning in (NONE, PROTOTYPES):
            return None
        unpruned = Method(method.scenario, method.recogniser)
        return self.prunings[unpruned], mask_name(method.pruning, method.share)

    @cached_property
    def _prototypes(self) -> dict[tuple[Scenario, float], Job]:
        return {(row, share): self._learn(row, share) for row in self._adapted for share in self._shares(row)}

    def _learn(self, scenario: Scenario, share: float) -> Job:
        sets, support = self._sources(Scenario(True, scenario.adaptation)), len(self._patterns[None])
        learn = LearnPrototypes(
            self._decoding, list(sets), support, scenario.with_support, share, self.settings.seed
        )
        return Job(learn, label=self.label, cost=2.0, scratch=True)

    def _prune(self, method: Method, rules: Sequence[str]) -> Job:
        with_support, name = method.scenario
        prune = PrunePatterns(
            list(self._sources(method.scenario)),
            list(self._ratings[name]) if name and set(rules) != {RANDOM} else [],
            record_name(method.recogniser, 0 if with_support else 1),
            list(rules),
            self._shares(method.scenario),
            self.settings.seed,
        )
        return Job(prune, label=self._label(method), cost=0.1)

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
        rule = "" if method.pruning == NONE else f", {method.pruning}"
        share = f" {100 * method.share:g}%" if method.share else ""
        return f"{self.label}{row}, {method.recogniser}{rule}{share}"

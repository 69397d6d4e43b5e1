"""`phone-hmm` on running speech: an acoustic model, a language model and a lexicon, and their decoding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from speechgrid_coordinator.cuts.cut_set import speaker_sets
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.settings import ExistingPath, loosely
from speechgrid_coordinator.splits.folds import Splitting, make_split
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames, prepared
from speechgrid_coordinator.systems.gmm_hmm import RunningSpeechHmm
from speechgrid_coordinator.systems.lexicons import Speller, speller_for
from speechgrid_coordinator.systems.training import projection_of, trained
from speechgrid_coordinator.systems.transcriber import Bench, Data, Hypotheses, Transcribed, Transcriber
from speechgrid_shared.continuous import SETTINGS, continuous_passes
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job, file_digest
from speechgrid_shared.kinds import decoding
from speechgrid_shared.kinds.corpora import Holdout
from speechgrid_shared.kinds.language import EvaluateLanguageModel, MakeLanguageModel, TextFile, Transcripts
from speechgrid_shared.plugins import CONTINUOUS_HMM
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

SET_SECONDS = 120.0  # of speech in one decoding job
HELD_OUT_SECONDS, HELD_OUT_SHARE = 600.0, 0.2  # at most, where there is no development set
FIRST_WEIGHTS = {"words": 15.0, "phones": 5.0}  # a lattice holds only what is good near its search's weight
TRAINING_SECONDS_PER_HOUR, REAL_TIME_FACTOR = 30.0, 0.04


def _loop_or_path(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    if loosely(str(value)) in ("loop", "word_loop"):
        return "loop"
    return TypeAdapter(ExistingPath).validate_python(value, context=info.context)


class SplicedFeatures(Features):
    """The front end of a system that splices neighbouring frames itself, and so takes no deltas."""

    deltas: Literal[0] = 0
    """Always 0."""


class _Parts(NamedTuple):
    """What training gives."""

    recogniser: decoding.Recogniser
    model: Job
    projection: Job | None
    source: TextFile | Transcripts
    speller: Speller


@dataclass(frozen=True)
class _Decoded(Transcribed):
    """`awaited` are the job that evaluates the language model, and any that chooses its weight."""

    name: str = ""

    def figures(self, store: Store) -> dict[str, float]:
        fit = store.summary(self.awaited[0].key)
        weight, penalty = store.summary(self.about_model["weights_of_search"])["adapted"]
        chosen = {"lm_weight": weight, "insertion_penalty": penalty}
        return super().figures(store) | {
            "perplexity": fit["perplexity"],
            "oov_rate": fit["oov_rate"],
            **chosen,
        }

    def notes(self, store: Store) -> list[str]:
        fit = store.summary(self.awaited[0].key)
        if not fit["contained"]:
            return super().notes(store)
        found = f"contains {fit['contained']:,} of the {fit['sentences']:,} test transcripts"
        verdict = f"{fit['telling']:,} of them of eight words or more, which flatters it"
        verdict = verdict if fit["telling"] else "all of them short"
        return [*super().notes(store), f"The text of {self.name}'s language model {found}, {verdict}."]


class ContinuousPhoneHmm(Transcriber):
    """A recogniser that is trained here, from transcripts."""

    recogniser: Literal["phone-hmm"]
    language_model: Annotated[Literal["loop"] | Path, WrapValidator(_loop_or_path)] | None = None
    """An ARPA file, text to estimate a model from, or `loop`. By default it is the training transcripts."""
    order: int | None = Field(None, ge=1, le=6)
    """Of a language model that is estimated. By default 3 for words, and 2 for phones."""
    most_ngrams: int = Field(2_000_000, ge=1)
    """An estimated language model is pruned to this many n-grams of two words and more."""
    encoding: str = "utf-8"
    """The encoding of the text."""
    lm_weight: float | None = Field(None, gt=0, le=100)
    """The language model's weight. By default it and the penalty are chosen on `dev`."""
    insertion_penalty: float = Field(0, ge=-50, le=50)
    """With `lm_weight`: what each word costs, in the language model's nats."""
    pronunciations: Literal["dictionary", "letters"] | None = None
    """`letters` takes a word's letters for its phones. That is the default where no dictionary suits."""
    features: SplicedFeatures = Field(default_factory=lambda: SplicedFeatures.model_validate({}))
    """The front end."""
    mixtures: int = Field(SETTINGS["mixtures"], ge=1, le=256)
    """The most Gaussians per state."""
    fmllr: bool = True
    """Fit a feature transform to each test speaker, without labels, and decode again."""

    trains = True

    def transcribe(self, name: str, bench: Bench) -> Plan[Transcribed]:
        assert bench.train
        self._check(name)
        corpora = [data.corpus for data in (bench.train, bench.dev) if data]
        features = yield from prepared(self.features, bench.store, bench.test, *corpora)
        parts = yield from self._trained(name, bench, bench.train, features)
        weights, note = yield from self._weights(name, bench, parts, features)

        frames = Frames(bench.test, features, "all", bench.test_effects).through(parts.projection)
        hypotheses = []
        for own in speaker_sets(bench.test.seconds_by_shard, SET_SECONDS):
            decode = decoding.Decode(parts.recogniser, frames.speech(own), weights)
            job = Job(decode, stage="decode", label=name, cost=frames.seconds(own) * REAL_TIME_FACTOR)
            hypotheses.append(Hypotheses(own, job))
        language_model, lexicon = parts.recogniser.language_model, parts.recogniser.lexicon
        fit = Job(EvaluateLanguageModel(parts.source, language_model, lexicon, bench.test.bundle), label=name)

        about = {"features": features.model_dump(), "lexicon": lexicon.key, **frames.sources()}
        about |= {"language_model": language_model.key, "weights_of_search": weights.key}
        kept = [each for each in (language_model, lexicon, weights) if isinstance(each, Job)]
        notes = [note, *parts.speller.notes(name), *self._adaptation_notes(name, features)]
        return _Decoded(hypotheses, self.fmllr, parts.model, about, [fit, *kept], notes, name)

    def _check(self, name: str) -> None:
        if self.lm_weight is None and "insertion_penalty" in self.model_fields_set:
            raise SettingError(
                "'insertion_penalty' goes with 'lm_weight'", "systems", name, "insertion_penalty"
            )
        if isinstance(self.language_model, Path) and not self.language_model.is_file():
            raise SettingError("is a folder; name one file", "systems", name, "language_model")

    def _trained(self, name: str, bench: Bench, train: Data, features: Features) -> Plan[_Parts]:
        units = "phones" if bench.units == "phones" else self.pronunciations
        speller = yield from speller_for(train.corpus, train.subset, bench.dictionary, units, bench.store)
        frames = Frames(train.corpus, features, "sentences", bench.train_effects)
        projection = projection_of(frames, train.subset, name, among=bench.models)
        options = SETTINGS | self.model_dump(include=set(SETTINGS)) | {"step": features.step}
        spoken = speller.lexicon_of(train.corpus.words)
        acoustic = RunningSpeechHmm(
            recogniser=CONTINUOUS_HMM,
            options=options,
            schedule=continuous_passes,
            seconds_per_hour=TRAINING_SECONDS_PER_HOUR,
        )
        model = trained(acoustic, frames.through(projection), spoken, name, train.subset, among=bench.models)

        source: TextFile | Transcripts = Transcripts(train.corpus.bundle, train.subset)
        if isinstance(path := self.language_model, Path):
            source = TextFile(str(path), file_digest(path), self.encoding)
        order = 0 if self.language_model == "loop" else self.order or (2 if bench.units == "phones" else 3)
        ngrams = Job(
            MakeLanguageModel(source, order, self.most_ngrams), stage="language model", label=name, cost=3
        )
        recogniser = decoding.Recogniser(model, speller.lexicon_for(ngrams), ngrams, features.normalise)
        return _Parts(recogniser, model, projection, source, speller)

    def _weights(self, name: str, bench: Bench, parts: _Parts, features: Features) -> Plan[tuple[Input, str]]:
        """With no development set, a second model is trained without some speakers, and tried on them."""
        assert bench.train
        if self.lm_weight is not None:
            given = dict.fromkeys(("unadapted", "adapted"), (self.lm_weight, self.insertion_penalty))
            return bench.store.give(
                Result(summary=given)
            ), f"{name}'s language model has the weight that was given."
        if bench.dev:
            dev, seconds, where = bench.dev, bench.dev.corpus.seconds_by_shard, "the development set"
        else:
            train = bench.train
            by: Literal["speaker", "recording"] = "speaker" if train.speakers > 2 else "recording"
            rule = Holdout(by, ("test",), min(HELD_OUT_SHARE, HELD_OUT_SECONDS / train.seconds), 0)
            splitting = Splitting(["train"], train.corpus, rule, within=train.subset)
            (fold,), _ = yield from make_split(splitting, bench.store)
            rest = train._replace(subset=fold.subset("train"))
            parts = yield from self._trained(f"{name}, for tuning", bench, rest, features)
            dev, seconds = train._replace(subset=fold.subset("test")), fold.summary.held_out["test"]
            where = f"training {by}s that a second model was trained without"

        frames = Frames(dev.corpus, features, "all", bench.train_effects).through(parts.projection)
        trials: list[Input] = [
            Job(
                decoding.TryWeights(
                    parts.recogniser, frames.speech(own, dev.subset), FIRST_WEIGHTS[bench.units]
                ),
                stage="tune",
                label=name,
                cost=sum(sum(seconds[at].values()) for at in own) * REAL_TIME_FACTOR,
            )
            for own in speaker_sets(seconds, SET_SECONDS)
        ]
        chosen = Job(decoding.ChooseWeights(trials), stage="tune", label=name, cost=0.01)
        return chosen, f"{name}'s language-model weight and insertion penalty were chosen on {where}."

    def _adaptation_notes(self, name: str, features: Features) -> list[str]:
        cmvn = "their mean and variance" if features.normalise == "speaker" else ""
        if self.fmllr:
            unadapted = (
                f" The unadapted score is of its first pass{cmvn and f', which still takes out {cmvn}'}."
            )
            return [
                f"{name} adapts to each test speaker's speech, without its transcripts, by fMLLR.{unadapted}"
            ]
        return (
            [f"{name} uses each test speaker's speech, without its transcripts, to take out {cmvn}."]
            if cmvn
            else []
        )

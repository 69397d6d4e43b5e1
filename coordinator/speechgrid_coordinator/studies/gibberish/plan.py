"""Knittel's study as jobs: a split for each task and seed, and a model for each mixture count on it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from statistics import mean
from typing import NamedTuple

from msgspec.structs import replace

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import Fold, Splitting, duplicate_notes, make_splits
from speechgrid_coordinator.studies.gibberish.models import TaskWords
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_coordinator.sweeps.conditions import condition_notes, points
from speechgrid_coordinator.sweeps.sizes import Training, trainings
from speechgrid_coordinator.systems.aligner import timing_notes, with_word_timings
from speechgrid_coordinator.systems.frames import Frames, prepared
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_shared.errors import SettingError
from speechgrid_shared.kinds.corpora import Holdout
from speechgrid_shared.plugins import REFERENCE_MFCC
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset
from speechgrid_shared.training import PHONE_STATES

GIBBERISH_WORDS = 2
LEAST_SPEAKERS = 5  # to keep speakers apart, with one each for development and test

SPLIT_NOTES = {
    "word": "Words are split at random and the mixture count is picked on the test set, as in the paper: "
    "the test speakers are also training speakers, which flatters the test scores.",
    "speaker": "Training, development and test speakers are apart; gibberish is by the test speakers.",
    "recording": f"The corpus has fewer than {LEAST_SPEAKERS} speakers, so it is split by recording: "
    "the test speakers are also training speakers.",
}


class Task(NamedTuple):
    name: str
    words: tuple[str, ...]
    gibberish: tuple[str, ...]
    states: int | None


class Trial(NamedTuple):
    """One task under one seed."""

    task: Task
    seed: int
    fold: Fold
    trainings: list[Training]
    states: int
    words: int


def plan(settings: Gibberish, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    _check_engine(settings)
    corpus = corpora[settings.corpus]
    tasks, rule = list(_tasks(settings, corpus)), _rule(settings, corpus)
    features = yield from prepared(settings.features, store, corpus)
    if settings.engine == "hmmlearn":
        features = features.model_copy(update={"kind": REFERENCE_MFCC})
    conditions = yield from points(settings.conditions, corpus, store)
    trials = yield from _trials(settings, tasks, rule, corpus, store)
    if corpus.untimed:  # the trials above were to refuse bad settings before this work
        (corpus,) = yield from with_word_timings([corpus], settings.dictionary, store)
        trials = yield from _trials(settings, tasks, rule, corpus, store)

    vocabulary = [word for task in tasks for word in (*task.words, *task.gibberish)]
    frames = cache(lambda effects: Frames(corpus, features, "words", effects, vocabulary))
    cells, jobs, models = [], [], {}
    for point, trial in product(conditions, trials):
        for training in trial.trainings:
            roles = _roles(trial, training, everyones_gibberish=rule.by == "word")
            words = TaskWords(settings, trial.task.name, roles, training.seconds, frames(point.train))
            sources = frames(point.train).through(words.projection).sources()
            for mixtures in settings.mixtures:
                model = {"states": trial.states, "mixtures": mixtures, "seed": trial.seed}
                label = f"{trial.task.name}, {mixtures} mixtures"
                label = training.named(label + (f", seed {trial.seed}" if settings.seeds[1:] else ""))
                trained, scores = words.scored(model, frames(point.test), label, point.named(label))
                labels: Labels = {"task": trial.task.name, **model, **point.labels, **training.labels}
                cells += [Cell(labels, job.key, trained.key) for job in scores]
                jobs += [trained, *scores]
                models[trained.key] = {"features": features.model_dump(), **sources}
    causes = causes_of(jobs, (yield jobs))

    cells = [cell for cell in cells if cell.scores in causes or not store.summary(cell.scores).get("empty")]
    counts = corpus.counts() | {"sample rate": features.sample_rate or 0}
    counts |= {f"words of {trial.task.name}": trial.words for trial in trials}
    notes = [*timing_notes(corpus), SPLIT_NOTES[rule.by], *duplicate_notes([trial.fold for trial in trials])]
    notes += condition_notes(settings.conditions)
    details = {
        "pick_on": "test" if settings.protocol == "paper" else "dev",
        "tasks": {task.name: {"words": task.words, "gibberish": task.gibberish} for task in tasks},
        "models": models,
        "failures": causes,
    }
    return Outcome(cells, counts, notes, details=details, sources=corpus.sources())


def _check_engine(settings: Gibberish) -> None:
    if settings.engine != "hmmlearn":
        return
    if settings.topology != "ergodic":
        cause = "hmmlearn has no final state, so that engine runs only the ergodic topology"
        raise SettingError(cause, "topology")
    if settings.features.kind != "mfcc":
        raise SettingError("that engine takes its features from python_speech_features: use mfcc", "features")
    if "variance_floor" in settings.model_fields_set:
        raise SettingError("hmmlearn has no variance floor", "variance_floor")


def _tasks(settings: Gibberish, corpus: CutSet) -> Iterator[Task]:
    vocabulary = Vocabulary(corpus)
    for name, given in settings.tasks.items():
        frequent = vocabulary.by_frequency
        words = vocabulary.spoken(given.words or frequent[: given.most_frequent], "tasks", name)
        others = [word for word in frequent if word not in words][:GIBBERISH_WORDS]
        gibberish = vocabulary.spoken(given.gibberish or others, "tasks", name, "gibberish")
        if not gibberish:
            cause = "the task takes every word of the corpus, and leaves none as gibberish"
            raise SettingError(cause, "tasks", name)
        if both := [word for word in gibberish if word in words]:
            raise SettingError(f"'{both[0]}' is both a task word and gibberish", "tasks", name, "gibberish")
        yield Task(name, tuple(words), tuple(gibberish), given.states)


def _rule(settings: Gibberish, corpus: CutSet) -> Holdout:
    if settings.protocol == "paper":
        return Holdout("word", ("test",), settings.test_share, 0)
    enough = len(corpus.speakers) >= LEAST_SPEAKERS
    return Holdout("speaker" if enough else "recording", ("test", "dev"), settings.test_share, 0)


def _trials(
    settings: Gibberish, tasks: Sequence[Task], rule: Holdout, corpus: CutSet, store: Store
) -> Plan[list[Trial]]:
    pairs = list(product(tasks, settings.seeds))
    splittings = [
        Splitting(["tasks", task.name], corpus, replace(rule, seed=seed), task.words, counted=task.gibberish)
        for task, seed in pairs
    ]
    made = yield from make_splits(splittings, store)
    sized = all(task.states for task in tasks)
    pronunciations = None if sized else Pronunciations([corpus], settings.dictionary, store)

    trials = []
    for (task, seed), ((fold,), summary) in zip(pairs, made, strict=True):
        if rule.by != "word" and not fold.summary.counted:
            cause = f"no test {rule.by} has a gibberish word; choose more frequent ones"
            raise SettingError(cause, "tasks", task.name)
        states = task.states or 0
        if pronunciations and not states:
            lexicon = yield from pronunciations.of(task.words, corpus, fold.subset("train"))
            remedy = "add it to a 'dictionary', or give 'states'"
            require_pronunciations(task.words, lexicon, remedy, "tasks", task.name)
            states = PHONE_STATES * len({phone for word in task.words for phone in lexicon[word][0]})
        side = Training({}, fold.subset("train"), fold.summary.train_seconds)
        (sizes,) = yield from trainings(settings.train_size, corpus, [side], task.words, store)
        trials.append(Trial(task, seed, fold, sizes, states, summary.words))
    return _with_common_labels(trials)


def _with_common_labels(trials: list[Trial]) -> list[Trial]:
    """A size is one point of the curve, though each task and seed has its own minutes or speakers in it."""
    for alike in zip(*(trial.trainings for trial in trials), strict=True):
        for name in {"train_speakers", "train_minutes"} & alike[0].labels.keys():
            shared = round(mean(float(training.labels[name]) for training in alike), 2)
            for training in alike:
                training.labels[name] = shared
    return trials


def _roles(trial: Trial, training: Training, *, everyones_gibberish: bool) -> dict[str, Subset]:
    task, fold = trial.task, trial.fold
    sides = {"train": training.subset, "dev": fold.subset("dev"), "test": fold.subset("test")}
    roles = {role: Subset(subset.sides, words=task.words) for role, subset in sides.items()}
    return roles | {
        "gibberish": Subset(() if everyones_gibberish else sides["test"].sides, words=task.gibberish)
    }

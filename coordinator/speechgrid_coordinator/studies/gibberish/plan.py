"""Knittel's study as jobs: a split for each task and seed, and a model for each mixture count on it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet, speaker_sets
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import Fold, duplicate_notes, make_splits
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_coordinator.systems.aligner import timing_notes, with_word_timings
from speechgrid_coordinator.systems.frames import Frames, with_rate
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_coordinator.systems.training import spread_training
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Holdout, Split
from speechgrid_shared.kinds.features import Gather, Speech
from speechgrid_shared.kinds.recognition import ScoreWords
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.plugins import REFERENCE_MFCC, WORDS_HMM
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset
from speechgrid_shared.training import PHONE_STATES

GIBBERISH_WORDS = 2
LEAST_SPEAKERS = 5  # to keep speakers apart, with one each for development and test
SECONDS_PER_GAUSSIAN_FRAME = 3e-9
SET_SECONDS = 900.0  # of a task's training words in one job
MOST_SHARDS = 100  # that one job gathers them from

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
    states: int
    words: int


def plan(settings: Gibberish, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    _check_engine(settings)
    corpus = corpora[settings.corpus]
    tasks, rule = list(_tasks(settings, corpus)), _rule(settings, corpus)
    trials = yield from _trials(settings, tasks, rule, corpus, store)
    if corpus.untimed:  # the trials above were to refuse bad settings before this work
        corpus = yield from with_word_timings(corpus, settings.dictionary, store)
        trials = yield from _trials(settings, tasks, rule, corpus, store)

    features = with_rate(settings.features, corpus)
    if settings.engine == "hmmlearn":
        features = features.model_copy(update={"kind": REFERENCE_MFCC})
    frames = Frames(corpus, features, "words")
    cells, jobs = [], []
    for trial in trials:
        sets = _gathered(settings, trial, frames, everyones_gibberish=rule.by == "word")
        for mixtures in settings.mixtures:
            labels: Labels = {
                "task": trial.task.name,
                "states": trial.states,
                "mixtures": mixtures,
                "seed": trial.seed,
            }
            model, scores = _model(settings, trial, mixtures, sets)
            cells += [Cell(labels, job.key, model.key) for job in scores]
            jobs += [model, *scores]
    causes = causes_of(jobs, (yield jobs))

    cells = [cell for cell in cells if cell.scores in causes or not store.summary(cell.scores).get("empty")]
    counts = corpus.counts() | {"sample rate": frames.front_end.rate}
    counts |= {f"words of {trial.task.name}": trial.words for trial in trials}
    notes = [*timing_notes(corpus), SPLIT_NOTES[rule.by], *duplicate_notes([trial.fold for trial in trials])]
    details = {
        "pick_on": "test" if settings.protocol == "paper" else "dev",
        "tasks": {task.name: {"words": task.words, "gibberish": task.gibberish} for task in tasks},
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
    splits = [
        (
            Split(
                corpus.bundle,
                Holdout(rule.by, rule.roles, rule.share, seed),
                task.words,
                counted=task.gibberish,
            ),
            ("tasks", task.name),
        )
        for task, seed in pairs
    ]
    made = yield from make_splits(splits, store)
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
        trials.append(Trial(task, seed, fold, states, summary.words))
    return trials


def _gathered(settings: Gibberish, trial: Trial, frames: Frames, *, everyones_gibberish: bool) -> list[Job]:
    """The trial's words in sets of whole speakers. hmmlearn can only take them all at once."""
    corpus, fold, task = frames.corpus, trial.fold, trial.task
    per_shard = corpus.seconds / len(corpus.shards)
    least = min(corpus.seconds * SET_SECONDS / fold.summary.train_seconds, MOST_SHARDS * per_shard)
    sets = speaker_sets(corpus.seconds_by_shard, least)
    if settings.engine == "hmmlearn" or least >= corpus.seconds:
        sets = [list(range(len(corpus.shards)))]
    sides = (fold.side("train"), fold.side("dev"), fold.side("test"))
    gibberish_from = Subset() if everyones_gibberish else fold.subset("test")
    return [
        Job(
            Gather(
                [frames.shards[place] for place in own],
                task.words,
                sides,
                task.gibberish,
                gibberish_from,
                frames.features.normalise,
            ),
            label=task.name,
            cost=0.005 * len(own),
        )
        for own in sets
    ]


def _model(settings: Gibberish, trial: Trial, mixtures: int, sets: Sequence[Job]) -> tuple[Job, list[Job]]:
    """The job whose arrays are the model, and those that score the words. For one set, that is one job."""
    method = settings.model_dump(include={"engine", "topology", "iterations", "variance_floor"})
    method |= {"states": trial.states, "mixtures": mixtures, "seed": trial.seed}
    label = f"{trial.task.name}, {mixtures} mixtures" + (f", seed {trial.seed}" if settings.seeds[1:] else "")
    frames = trial.fold.summary.train_seconds / settings.features.step
    each_pass = frames * trial.states * (mixtures + 10) * SECONDS_PER_GAUSSIAN_FRAME
    cost = each_pass * settings.iterations
    if len(sets) == 1:
        job = Job(ScoreWords(sets[0], method), stage="train and score", label=label, cost=cost)
        return job, [job]
    training = [Speech([words], Subset(role="train")) for words in sets]
    model = spread_training(SystemSpec(WORDS_HMM, method), 1 + settings.iterations, training, label, cost)
    return model, [
        Job(ScoreWords(words, method, model), stage="score", label=label, cost=each_pass / len(sets))
        for words in sets
    ]

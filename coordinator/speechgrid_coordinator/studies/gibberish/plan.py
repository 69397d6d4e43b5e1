"""Knittel's study as jobs: one set of words for each task, and one model for each mixture count and seed."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Corpus
from speechgrid_coordinator.corpora.dictionary import pronunciations
from speechgrid_coordinator.outcome import Cell, Outcome, Plan
from speechgrid_coordinator.studies.aligning import with_word_timings
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.shuffling import shuffled
from speechgrid_coordinator.studies.speech import Clip, Frames, audio_of, data_counts, with_rate, word_clips
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store
from speechgrid_shared.training import PHONE_STATES

GIBBERISH_WORDS = 2
LEAST_SPEAKERS = 5  # to keep speakers apart, with one each for development and test
SECONDS_PER_GAUSSIAN_FRAME = 3e-9


class Task(NamedTuple):
    words: list[str]
    gibberish: list[str]
    states: int


def plan(settings: Gibberish, corpora: Mapping[str, Corpus], store: Store) -> Plan[Outcome]:
    _check_engine(settings)
    tasks = _tasks(settings, corpora[settings.corpus])
    corpus, notes = yield from with_word_timings(corpora[settings.corpus], settings.dictionary, store)
    words = word_clips(corpus.utterances)
    frames = Frames(words, with_rate(settings.features, corpus), reference=settings.engine == "hmmlearn")
    unit = _unit_of_split(settings, words)

    cells, jobs, counts = [], [], data_counts(corpus)
    for name, task in tasks.items():
        wanted = {*task.words, *task.gibberish}
        clips = [clip for clip in words if clip.words[0] in wanted]
        roles = {seed: _roles(clips, name, task, settings, unit, seed) for seed in settings.seeds}
        gathered = frames.gathered(clips)
        counts[f"words of {name}"] = sum(clip.words[0] in task.words for clip in clips)
        frame_passes = sum(clip.seconds for clip in clips) / settings.features.step * settings.iterations
        for seed in settings.seeds:
            for mixtures in settings.mixtures:
                model = {"states": task.states, "mixtures": mixtures, "seed": seed}
                method = settings.model_dump(include={"engine", "topology", "iterations", "variance_floor"})
                job = Job(
                    "likelihood",
                    {**model, **method, "roles": roles[seed]},
                    {"words": [gathered]},
                    stage="train and score",
                    label=f"{name}, {mixtures} mixtures" + (f", seed {seed}" if len(roles) > 1 else ""),
                    cost=frame_passes * task.states * (mixtures + 10) * SECONDS_PER_GAUSSIAN_FRAME,
                )
                jobs.append(job)
                cells.append(Cell({"task": name, **model}, job.key, job.key))
    yield jobs

    details = {
        "pick_on": "test" if settings.protocol == "paper" else "dev",
        "tasks": {name: {"words": task.words, "gibberish": task.gibberish} for name, task in tasks.items()},
    }
    return Outcome(cells, counts, [*notes, SPLIT_NOTES[unit]], audio_of(words), details)


SPLIT_NOTES = {
    "word": "Words are split at random and the mixture count is picked on the test set, as in the paper: "
    "the test speakers are also training speakers, which flatters the test scores.",
    "speaker": "Training, development and test speakers are apart; gibberish is by the test speakers.",
    "recording": f"The corpus has fewer than {LEAST_SPEAKERS} speakers, so it is split by recording: "
    "the test speakers are also training speakers.",
}


def _check_engine(settings: Gibberish) -> None:
    if settings.engine == "hmmlearn" and settings.topology != "ergodic":
        raise SettingError(
            "hmmlearn has no final state, so that engine runs only the ergodic topology", "topology"
        )
    if settings.engine == "hmmlearn" and settings.features.kind != "mfcc":
        raise SettingError("that engine takes its features from python_speech_features: use mfcc", "features")
    if settings.engine == "hmmlearn" and "variance_floor" in settings.model_fields_set:
        raise SettingError("hmmlearn has no variance floor", "variance_floor")


def _tasks(settings: Gibberish, corpus: Corpus) -> dict[str, Task]:
    vocabulary, chosen = Vocabulary(corpus), {}
    for name, given in settings.tasks.items():
        words = vocabulary.spoken(
            given.words or vocabulary.by_frequency[: given.most_frequent], "tasks", name
        )
        others = [word for word in vocabulary.by_frequency if word not in words][:GIBBERISH_WORDS]
        gibberish = vocabulary.spoken(given.gibberish or others, "tasks", name, "gibberish")
        if not gibberish:
            raise SettingError(
                "the task takes every word of the corpus, and leaves none as gibberish", "tasks", name
            )
        if both := [word for word in gibberish if word in words]:
            raise SettingError(f"'{both[0]}' is both a task word and gibberish", "tasks", name, "gibberish")
        chosen[name] = Task(words, gibberish, given.states or 0)

    unsized = {name: task for name, task in chosen.items() if not task.states}
    needed = [word for task in unsized.values() for word in task.words]
    lexicon = pronunciations(needed, [corpus], settings.dictionary) if needed else {}
    for name, task in unsized.items():
        require_pronunciations(
            task.words, lexicon, "add it to a 'dictionary', or give 'states'", "tasks", name
        )
        phones = {phone for word in task.words for phone in lexicon[word][0]}
        chosen[name] = task._replace(states=PHONE_STATES * len(phones))
    return chosen


def _unit_of_split(settings: Gibberish, words: Sequence[Clip]) -> str:
    if settings.protocol == "paper":
        return "word"
    return "speaker" if len({clip.utterance.speaker for clip in words}) >= LEAST_SPEAKERS else "recording"


def _roles(
    clips: Sequence[Clip], name: str, task: Task, settings: Gibberish, unit: str, seed: int
) -> list[str]:
    """What each clip is for; nothing, if it is gibberish from outside the test set."""

    def group(clip: Clip) -> Hashable:
        utterance = clip.utterance
        return {"speaker": utterance.speaker, "recording": utterance.id, "word": (utterance.id, clip.start)}[
            unit
        ]

    order = shuffled((group(clip) for clip in clips if clip.words[0] in task.words), seed)
    held_out = ["test"] if unit == "word" else ["test", "dev"]
    if len(order) <= len(held_out):
        cause = f"its words come from only {len(order)} {unit}(s), too few to split"
        raise SettingError(f"{cause} into train, {' and '.join(reversed(held_out))}", "tasks", name)
    size = min(max(1, round(settings.test_share * len(order))), (len(order) - 1) // len(held_out))
    role_of = dict.fromkeys(order, "train") | dict(
        zip(order, [r for r in held_out for _ in range(size)], strict=False)
    )
    roles = [
        role_of[group(clip)]
        if clip.words[0] in task.words
        else "gibberish" * (role_of.get(group(clip), "test") == "test")
        for clip in clips
    ]
    if "gibberish" not in roles:
        raise SettingError(f"no test {unit} has a gibberish word; choose more frequent ones", "tasks", name)
    return roles

"""Ranking words for new audio, with a model that a recognition experiment trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.audio import read_digests, read_headers
from speechgrid_coordinator.corpora.corpus import Utterance
from speechgrid_coordinator.errand import run_errand
from speechgrid_coordinator.grid import Options
from speechgrid_coordinator.outcome import Cell, Outcome, Plan, Unfinished
from speechgrid_coordinator.report.record import RunRecord
from speechgrid_coordinator.studies.features import Features
from speechgrid_coordinator.studies.recognisers import Recogniser
from speechgrid_coordinator.studies.speech import LONGEST_WORD, Clip, Frames, speaker_sets
from speechgrid_shared.errors import InputError, InputErrors, none_of
from speechgrid_shared.jobs import AudioFile, Job
from speechgrid_shared.store import Damaged, Store, run_named

SET_SECONDS = 300.0


class Ranking(NamedTuple):
    file: Path
    words: list[str]  # the best first
    probabilities: list[float]


class _Stored(Job):
    """A result that is in the store, as the input of a new job."""

    @property
    def key(self) -> str:
        return self.params["key"]


def trained_experiment(store: Store, run: str | None, name: str | None) -> tuple[str, Outcome]:
    """The latest recognition experiment of that run and name, or of any, and words that say which it is."""
    runs, others = store.runs(), []
    for run_id in [run_named(run, runs)] if run else reversed(runs):
        for experiment in RunRecord.from_json(store.run(run_id)).experiments:
            if experiment.kind == "recognition" and experiment.outcome:
                if name in (None, experiment.name):
                    return f"{experiment.name} in run {run_id}", experiment.outcome
                others.append(experiment.name)
    if name and others:
        raise InputError(none_of(name, dict.fromkeys(others), "recognition experiment"))
    raise InputError("no run has a model to use; submit an experiment of kind recognition first", store.url)


def rank_words(
    outcome: Outcome,
    cell: Cell,
    files: Sequence[Path],
    store: Store,
    options: Options,
    *,
    same_speaker: bool = False,
) -> list[Ranking]:
    """Each file holds one word. Files of the same speaker are normalised and adapted to together."""
    if cell.model not in outcome.details.get("models", ()):
        raise InputError("only a recognition experiment's models rank words")
    return run_errand(_plan(outcome, cell, files, same_speaker, store), store, options)


def _plan(
    outcome: Outcome, cell: Cell, files: Sequence[Path], same_speaker: bool, store: Store
) -> Plan[list[Ranking]]:
    key, details = str(cell.model), outcome.details
    if not store.verify(key):
        raise Damaged(key)
    features = Features.model_validate(details["models"][key]["features"])
    recogniser = Recogniser(
        str(cell.labels["recogniser"]), details["models"][key]["settings"], details["lexicon"]
    )
    clips = _clips(files, features.sample_rate or 0, same_speaker)
    frames, typical = Frames(clips, features), store.arrays(key)["typical"].tolist()
    sets, model = speaker_sets(clips, SET_SECONDS), _Stored("train", {"key": key})
    jobs = [
        recogniser.ranking(model, frames.gathered(part, typical), [], details["vocabulary"], "new audio")
        for part in sets
    ]
    yield jobs

    found: dict[str, tuple[list[str], list[float]]] = {}
    for part, job in zip(sets, jobs, strict=True):
        if not store.has(job.key):
            raise Unfinished("the words could not be ranked")
        arrays = store.arrays(job.key)
        rows = zip(arrays["best"].tolist(), arrays["probabilities"].tolist(), strict=True)
        found |= dict(zip((clip.utterance.id for clip in part), rows, strict=True))
    return [Ranking(file, *found[str(file)]) for file in files]


def _clips(files: Sequence[Path], rate: int, same_speaker: bool) -> list[Clip]:
    headers, digests = read_headers(files, Path.cwd()), read_digests(files, Path.cwd())
    clips, errors = [], []
    for file, header in headers.items():
        if isinstance(header, InputError):
            errors.append(header)
        elif isinstance(digest := digests[file], InputError):
            errors.append(digest)
        elif header.rate < rate:
            cause = f"is sampled at {header.rate} Hz, and the model listens at {rate}"
            errors.append(InputError(f"{cause}; train one with that 'sample_rate'", file))
        elif header.seconds > LONGEST_WORD:
            errors.append(
                InputError(f"is longer than {LONGEST_WORD:.0f} s; each file should hold one word", file)
            )
        else:
            speaker, audio = "speaker" if same_speaker else str(file), AudioFile(digest, str(file.resolve()))
            clips.append(
                Clip.whole(Utterance(str(file), speaker, audio, header.rate, 0.0, header.seconds, ()))
            )
    if errors:
        raise InputErrors(errors)
    return clips

"""Transcription as jobs: each system's hypotheses for each shard of the test corpus, and their errors."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import duplicate_notes, make_split
from speechgrid_coordinator.studies.transcription.settings import Transcription
from speechgrid_coordinator.systems.transcriber import Bench, Data, Transcribed
from speechgrid_coordinator.transcripts.reading import read_replacements
from speechgrid_shared.errors import InputError, SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Apart, Bundle, Split
from speechgrid_shared.kinds.transcription import CountErrors
from speechgrid_shared.scoring.normaliser import Normaliser
from speechgrid_shared.store import Store


def plan(settings: Transcription, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    bench, notes = yield from _bench(settings, corpora, store)
    systems = {}
    for name, system in settings.systems.items():
        systems[name] = yield from system.transcribe(name, bench)

    scored = {name: list(_errors(name, system, bench)) for name, system in systems.items()}
    needed = {name: [*(job for _, job in scored[name]), *system.jobs] for name, system in systems.items()}
    jobs = [job for own in needed.values() for job in own]
    causes = causes_of(jobs, (yield jobs))

    cells, figures, models = [], {}, {}
    for name, system in systems.items():
        cells += [Cell(labels, job.key, system.model and system.model.key) for labels, job in scored[name]]
        if not any(job.key in causes for job in needed[name]):
            figures[name] = system.figures(store)
            notes += system.notes(store)
        if system.model:
            models[system.model.key] = system.about_model
    details = {"systems": figures, "normaliser": str(bench.normaliser), "units": "words"}
    details |= {"models": models, "failures": causes}
    return Outcome(cells, _counts(bench), notes, details=details, sources=bench.test.sources())


def _bench(
    settings: Transcription, corpora: Mapping[str, CutSet], store: Store
) -> Plan[tuple[Bench, list[str]]]:
    test, notes = corpora[settings.test.name], list[str]()
    dev = train = None
    if settings.dev:
        dev = yield from _apart(corpora[settings.dev.name], [test], "dev", notes, store)
    if settings.train:
        held_out = [test, *([dev.corpus] if dev else [])]
        train = yield from _apart(corpora[settings.train.name], held_out, "train", notes, store)
        shared = set(test.speakers).intersection(train.corpus.speakers)
        notes.append(
            f"{len(shared)} of the {len(test.speakers)} test speakers are also training speakers."
            if shared
            else "No test speaker is a training speaker."
        )
    return Bench(
        test, train, dev, _normaliser(settings), settings.dictionary, store, os.urandom(8).hex()
    ), notes


def _apart(corpus: CutSet, others: Sequence[CutSet], key: str, notes: list[str], store: Store) -> Plan[Data]:
    held_out = Job(Bundle([[shard.cuts for shard in other.shards] for other in others]), cost=0)
    (fold,), _ = yield from make_split(Split(corpus.bundle, Apart(held_out)), store, key)
    notes += duplicate_notes([fold], f"'{key}'")
    # With nothing to leave out, a model does not depend on what it is tested on.
    return Data(corpus, fold.subset("train") if fold.summary.duplicates else fold.within)


def _normaliser(settings: Transcription) -> Normaliser:
    given = settings.replace
    replacements = read_replacements(given) if isinstance(given, Path) else tuple(given.items())
    try:
        return Normaliser(settings.normalise, replacements, settings.case_sensitive)
    except InputError as error:
        raise SettingError(error.message, "normalise") from None


def _errors(name: str, system: Transcribed, bench: Bench) -> Iterator[tuple[Labels, Job]]:
    for adapted in (True, False) if system.adapts else (True,):
        for shards, hypotheses in system.hypotheses:
            cuts = [bench.test.shards[place].cuts for place in shards]
            label = name if adapted else f"{name}, unadapted"
            job = Job(
                CountErrors(cuts, hypotheses, bench.normaliser, adapted),
                stage="score",
                label=label,
                cost=0.05,
            )
            yield {"system": name, "adapted": adapted}, job


def _counts(bench: Bench) -> dict[str, int | float]:
    roles = {
        "test": bench.test,
        "training": bench.train and bench.train.corpus,
        "dev": bench.dev and bench.dev.corpus,
    }
    return {
        f"{role} {name}": count
        for role, corpus in roles.items()
        if corpus
        for name, count in corpus.counts().items()
    }

"""Transcription as jobs: each system's hypotheses for each shard of the test corpus, and their errors."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import Splitting, duplicate_notes, make_split
from speechgrid_coordinator.studies.transcription.phones import in_phones, phone_notes
from speechgrid_coordinator.studies.transcription.settings import Transcription
from speechgrid_coordinator.sweeps.conditions import condition_notes, points
from speechgrid_coordinator.sweeps.sizes import Training, trainings
from speechgrid_coordinator.systems.transcriber import Bench, Data, Transcribed
from speechgrid_coordinator.transcripts.reading import read_replacements
from speechgrid_shared.errors import InputError, SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.transcription import CountErrors
from speechgrid_shared.scoring.normaliser import Normaliser
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING


class Row(NamedTuple):
    """One system under one condition, with one amount of training data."""

    labels: Labels
    system: Transcribed
    errors: list[tuple[bool, Job]]  # each with whether it is of the adapted hypotheses

    @property
    def jobs(self) -> list[Job]:
        return [*(job for _, job in self.errors), *self.system.jobs]


def plan(settings: Transcription, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    bench, sizes, notes = yield from _bench(settings, corpora, store)
    conditions = yield from points(settings.conditions, bench.test, store)
    rows = []
    for point, (name, system) in product(conditions, settings.systems.items()):
        if point.test.chain and not system.listens:
            notes.append(
                f"{name} ran elsewhere, so it has no results under conditions that change the sound."
            )
            continue
        made = None
        for size in sizes:
            label = point.named(size.named(name) if system.trains else name)
            if system.trains or not made:
                train = bench.train and bench.train._replace(
                    subset=size.subset, seconds=size.seconds, speakers=size.speakers
                )
                own = replace(bench, train=train, test_effects=point.test, train_effects=point.train)
                made = yield from system.transcribe(name, own)
            labels = {"system": name, **point.labels, **size.labels}
            rows.append(Row(labels, made, list(_errors(label, made, bench))))
    if not rows:
        raise SettingError("no system here is given the audio, so no condition can apply", "conditions")
    jobs = [job for row in rows for job in row.jobs]
    causes = causes_of(jobs, (yield jobs))

    cells = [
        Cell(row.labels | {"adapted": adapted}, job.key, row.system.model.key if row.system.model else None)
        for row in rows
        for adapted, job in row.errors
    ]
    figures = {}
    for name in settings.systems:
        # Those of the baseline: the first condition, with the most training data.
        row = max((row for row in rows if row.labels["system"] == name), key=_training_minutes, default=None)
        if row and not any(job.key in causes for job in row.jobs):
            figures[name] = row.system.figures(store)
            notes += row.system.notes(store)
    notes += condition_notes(settings.conditions) if bench.train else []
    models = {row.system.model.key: row.system.about_model for row in rows if row.system.model}
    details = {"systems": figures, "normaliser": str(bench.normaliser), "units": settings.units}
    details |= {"models": models, "failures": causes}
    return Outcome(
        cells, _counts(bench), list(dict.fromkeys(notes)), details=details, sources=bench.test.sources()
    )


def _training_minutes(row: Row) -> float:
    return float(row.labels.get("train_minutes", 0))


def _bench(
    settings: Transcription, corpora: Mapping[str, CutSet], store: Store
) -> Plan[tuple[Bench, list[Training], list[str]]]:
    test, notes = corpora[settings.test.name], list[str]()
    dev = train = None
    sizes = [Training({}, EVERYTHING, 0)]
    if settings.dev:
        dev = yield from _apart(corpora[settings.dev.name], [test], "dev", notes, store)
    if settings.train:
        held_out = [test, *([dev.corpus] if dev else [])]
        train = yield from _apart(corpora[settings.train.name], held_out, "train", notes, store)
        whole = Training({}, train.subset, train.seconds, train.speakers)
        (sizes,) = yield from trainings(settings.train_size, train.corpus, [whole], None, store)
        shared = set(test.speakers).intersection(train.corpus.speakers)
        notes.append(
            f"{len(shared)} of the {len(test.speakers)} test speakers are also training speakers."
            if shared
            else "No test speaker is a training speaker."
        )
    if settings.units == "phones":
        notes += phone_notes(test)
        test = yield from in_phones(test, settings.dictionary, store)
        if train:
            train = train._replace(corpus=(yield from in_phones(train.corpus, settings.dictionary, store)))
        if dev:
            dev = dev._replace(corpus=(yield from in_phones(dev.corpus, settings.dictionary, store)))
    normaliser = _normaliser(settings, test)
    bench = Bench(test, train, dev, normaliser, settings.dictionary, store, settings.units, models=len(sizes))
    return bench, sizes, notes


def _apart(corpus: CutSet, others: list[CutSet], key: str, notes: list[str], store: Store) -> Plan[Data]:
    (fold,), _ = yield from make_split(Splitting([key], corpus, others), store)
    notes += duplicate_notes([fold], f"'{key}'")
    # With nothing to leave out, a model does not depend on what it is tested on.
    subset = fold.subset("train") if fold.summary.duplicates else EVERYTHING
    return Data(corpus, subset, fold.summary.train_seconds, fold.summary.train_speakers)


def _normaliser(settings: Transcription, test: CutSet) -> Normaliser:
    given = settings.replace
    replacements = read_replacements(given) if isinstance(given, Path) else tuple(given.items())
    if settings.units == "phones":  # outside ARPAbet, case and punctuation tell phones apart
        return Normaliser("none", replacements, settings.case_sensitive or test.own_phones)
    try:
        return Normaliser(settings.normalise, replacements, settings.case_sensitive)
    except InputError as error:
        raise SettingError(error.message, "normalise") from None


def _errors(label: str, system: Transcribed, bench: Bench) -> Iterator[tuple[bool, Job]]:
    for adapted, (shards, hypotheses) in product(
        (True, False) if system.adapts else (True,), system.hypotheses
    ):
        count = CountErrors(
            [bench.test.shards[at].cuts for at in shards], hypotheses, bench.normaliser, adapted
        )
        yield adapted, Job(count, stage="score", label=label if adapted else f"{label}, unadapted", cost=0.05)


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

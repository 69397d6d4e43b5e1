"""From a checked experiment file to a recorded run."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.cuts.scanning import Scanner
from speechgrid_coordinator.experiment_file import ExperimentFile
from speechgrid_coordinator.grid import Finished, Options, Plan, Unfinished, run_plans
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.report import preload
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_coordinator.studies.registry import STUDIES
from speechgrid_shared.errors import InputError, SettingError, none_of
from speechgrid_shared.store import Store

PRELOAD_SECONDS = 3


def plans(file: ExperimentFile, store: Store) -> dict[str, Plan[Outcome]]:
    scanner = Scanner(store)
    return {name: _plan(name, file, scanner, store) for name in file.experiments}


def run(file: ExperimentFile, store: Store, options: Options) -> tuple[RunRecord, Finished]:
    with _preloading():
        finished = run_plans(plans(file, store), store, options)
    record = RunRecord(
        options.run_id,
        [_recorded(name, file, finished.results[name]) for name in file.experiments],
        {name: settings.model_dump(mode="json") for name, settings in file.corpora.items()},
    )
    store.put_run(record.id, record.to_json())
    return record, finished


def check_writable(out: Path, experiments: Iterable[str]) -> None:
    """Find out now, not after a night's work, and leave nothing behind."""
    for folder in (out, *(out / name for name in experiments)):
        try:
            nearest = next(step for step in (folder, *folder.parents) if step.is_symlink() or step.exists())
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"results cannot be written here: {error.strerror}; see --out", folder) from None


def _plan(name: str, file: ExperimentFile, scanner: Scanner, store: Store) -> Plan[Outcome]:
    experiment = file.experiments[name]
    settings, study = experiment.settings, resolve_name(STUDIES[experiment.kind].plan)
    try:
        corpora = yield from scanner.scan(settings.corpora(file.corpora), settings.dictionary)
        _check_fields(settings.by, corpora[settings.tested_corpus()])
        outcome = yield from study(settings, corpora, store)
    except SettingError as error:
        raise file.document.error(error.message, ("experiments", name, *error.keys)) from None
    notes = [*(note for corpus in corpora.values() for note in corpus.notes), *outcome.notes]
    return replace(outcome, notes=notes, details=outcome.details | {"by": settings.by})


@contextmanager
def _preloading() -> Iterator[None]:
    """Import pandas, Dask and matplotlib while the workers compute."""
    thread = Thread(target=preload, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join(PRELOAD_SECONDS)  # not for ever: an interrupt can leave an import's lock held


def _check_fields(by: Iterable[str], corpus: CutSet) -> None:
    fields = ["speaker", *corpus.fields]
    for field in by:
        if field not in fields:
            raise SettingError(none_of(field, fields, "field"), "by")


def _recorded(name: str, file: ExperimentFile, result: Outcome | Unfinished) -> ExperimentRecord:
    experiment = file.experiments[name]
    outcome, problem = (None, str(result)) if isinstance(result, Unfinished) else (result, "")
    return ExperimentRecord(
        name, experiment.kind, experiment.settings.model_dump(mode="json"), outcome, problem
    )

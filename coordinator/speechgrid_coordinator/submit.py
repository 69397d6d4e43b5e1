"""From a checked experiment file to a recorded run: corpora, then plans, then jobs."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import TypeVar

from speechgrid_coordinator.corpora.corpus import Corpus
from speechgrid_coordinator.corpora.loading import load_corpus, without_garbage_collection
from speechgrid_coordinator.experiment_file import ExperimentFile
from speechgrid_coordinator.grid import Finished, Options, run_plans
from speechgrid_coordinator.outcome import Outcome, Plan, Unfinished
from speechgrid_coordinator.report import preload
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_coordinator.studies.registry import STUDIES
from speechgrid_shared.errors import InputError, InputErrors, SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

T = TypeVar("T")

PRELOAD_SECONDS = 3


@without_garbage_collection()
def plan(file: ExperimentFile, store: Store, progress: bool = True) -> dict[str, Plan[Outcome]]:
    """Each experiment's plan, already as far as its first jobs, where the settings meet the data."""
    corpora = _each(file.corpora, lambda name: _read_corpus(name, file, progress))
    return _each(file.experiments, lambda name: _begun(_planned(name, file, corpora, store)))


def run(
    file: ExperimentFile, plans: Mapping[str, Plan[Outcome]], store: Store, options: Options
) -> tuple[RunRecord, Finished]:
    with _preloading():
        finished = run_plans(plans, store, options)
    record = RunRecord(
        options.run_id,
        [_recorded(name, file, finished.results[name]) for name in plans],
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


def _each(names: Iterable[str], make: Callable[[str], T]) -> dict[str, T]:
    """Try them all before raising, so that one fault does not hide the next."""
    made, errors = {}, []
    for name in names:
        try:
            made[name] = make(name)
        except InputError as error:
            errors.append(error)
    if errors:
        raise InputErrors(errors)
    return made


def _read_corpus(name: str, file: ExperimentFile, progress: bool) -> Corpus:
    if progress:
        print(f"Reading corpus {name} from {file.corpora[name].path}", file=sys.stderr, flush=True)
    return load_corpus(name, file.corpora[name])


def _planned(name: str, file: ExperimentFile, corpora: Mapping[str, Corpus], store: Store) -> Plan[Outcome]:
    experiment = file.experiments[name]
    its_corpora = {corpus: corpora[corpus] for corpus in experiment.corpora}
    study = resolve_name(STUDIES[experiment.kind].plan)
    try:
        return (yield from study(experiment.settings, its_corpora, store))
    except SettingError as error:
        raise file.document.error(error.message, ("experiments", name, *error.keys)) from None


def _begun(plan: Plan[T]) -> Plan[T]:
    def resumed(first_wave: Sequence[Job]) -> Plan[T]:
        yield first_wave
        return (yield from plan)

    return resumed(next(plan))


@contextmanager
def _preloading() -> Iterator[None]:
    """Import pandas, Dask and matplotlib while the workers compute."""
    thread = Thread(target=preload, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join(PRELOAD_SECONDS)  # not for ever: an interrupt can leave an import's lock held


def _recorded(name: str, file: ExperimentFile, result: Outcome | Unfinished) -> ExperimentRecord:
    experiment = file.experiments[name]
    outcome, problem = (None, str(result)) if isinstance(result, Unfinished) else (result, "")
    return ExperimentRecord(
        name, experiment.kind, experiment.settings.model_dump(mode="json"), outcome, problem
    )

"""An experiment file, checked whole before any work starts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.experiment_file.document import Document, Key, from_python, read
from speechgrid_coordinator.experiment_file.messages import explain
from speechgrid_coordinator.settings import Settings, caseless, loosely
from speechgrid_coordinator.studies.registry import STUDIES
from speechgrid_shared.errors import InputError, InputErrors, either, none_of

S = TypeVar("S", bound=Settings)
Source = str | PathLike[str] | Mapping[str, Any]

MAX_GRID = 100_000
MAX_NAME_BYTES = 200


class Sections(Settings):
    """The top of the file. Each block below is checked on its own, so that no fault hides another."""

    corpora: dict[str, Any] = Field(min_length=1)
    """Each corpus's name and settings."""
    experiments: dict[str, Any] = Field(min_length=1)
    """Each experiment's name, which is also its output folder's, and its settings."""


@dataclass(frozen=True)
class Experiment:
    kind: str
    settings: Any  # of the kind's own class
    corpora: list[str]  # the names of those that it uses


@dataclass(frozen=True)
class ExperimentFile:
    corpora: dict[str, CorpusSettings]  # only those that the experiments use
    experiments: dict[str, Experiment]
    document: Document  # places the errors that show only once the corpora are read


def load(source: Source, only: Collection[str] = ()) -> ExperimentFile:
    """Read a file, or a dict with paths relative to the working directory, and raise every fault at once.

    What `only` leaves out is still checked, but the files that it names need not be on this machine.
    """
    document = Document(from_python(source)) if isinstance(source, Mapping) else read(Path(source))
    if not isinstance(document.root.value, dict):
        raise document.error("an experiment file needs the keys 'corpora' and 'experiments'")
    checker = _Checker(document)
    checker.validate(Sections, document.root.plain())
    declared, blocks = _section(document, "corpora"), _section(document, "experiments")
    chosen = checker.choose(list(blocks), only)
    experiments = {
        name: experiment
        for name, block in blocks.items()
        if (experiment := checker.experiment(name, block, declared, unused=name not in chosen))
        and name in chosen
    }
    corpora = {
        name: corpus
        for name, block in declared.items()
        if (
            corpus := checker.validate(
                CorpusSettings, block, "corpora", name, unused=name not in checker.used
            )
        )
        and name in checker.used
    }
    if checker.errors:
        raise InputErrors(checker.errors)
    return ExperimentFile(corpora, experiments, document)


def _section(document: Document, name: str) -> dict[str, Any]:
    node = document.root.child(name)
    return node.plain() if node and isinstance(node.value, dict) else {}


def _unfit_for_a_folder(name: str) -> bool:
    return (
        not name.isprintable()
        or not 0 < len(name.encode()) <= MAX_NAME_BYTES
        or name != name.strip(". ")
        or name.lower().endswith(".html")  # reports lie beside the experiments' folders
        or any(character in name for character in "/\\")
    )


class _Checker:
    """Gathers the errors of one document."""

    def __init__(self, document: Document):
        self.errors = list(document.faults)
        self.used: set[str] = set()  # corpora of the chosen experiments, even of those with faults
        self._document = document
        self._folder = document.file.absolute().parent if document.file else Path.cwd()
        self._grid = 0

    def validate(self, model: type[S], block: Any, *keys: Key, **context: Any) -> S | None:
        try:
            return model.model_validate(block, context={"folder": self._folder, **context})
        except ValidationError as failure:
            for message, within in explain(failure):
                self._fault(message, *keys, *within)
            return None

    def choose(self, names: list[str], only: Collection[str]) -> set[str]:
        spellings: dict[str, str] = {}
        for name in names:
            if _unfit_for_a_folder(name):
                rule = "no slash or control character, no dot or space at either end, no .html"
                message = f"an experiment's name is a folder's: {rule}, and 1 to {MAX_NAME_BYTES} bytes"
                self._fault(message, "experiments", name)
            if (first := spellings.setdefault(caseless(name), name)) != name:
                self._fault(f"many disks take this name for '{first}'", "experiments", name)
        for name in only:
            if names and caseless(name) not in spellings:
                self.errors.append(InputError(none_of(name, names, "experiment"), self._document.file))
        return {spellings.get(caseless(name), name) for name in only or names}

    def experiment(self, name: str, block: Any, corpora: Collection[str], unused: bool) -> Experiment | None:
        if self._grid > MAX_GRID or not (kind := self._kind(name, block)):
            return None
        used: set[str] = set()
        settings: Any = self.validate(
            STUDIES[kind].settings, block, "experiments", name, corpora=corpora, used=used, unused=unused
        )
        if unused:
            return None
        self.used |= used
        if not settings:
            return None
        self._grid += settings.grid_size()
        if self._grid > MAX_GRID:
            message = f"the lists up to here make {self._grid:,} combinations; the limit is {MAX_GRID:,}"
            self._fault(message, "experiments", name)
        return Experiment(kind, settings, sorted(used))

    def _kind(self, name: str, block: Any) -> str | None:
        entries = block if isinstance(block, dict) else {}
        given = next((value for key, value in entries.items() if loosely(key) == "kind"), None)
        if not isinstance(given, str):
            self._fault(f"an experiment needs a 'kind': {either(list(STUDIES))}", "experiments", name, "kind")
            return None
        kind = next((kind for kind in STUDIES if loosely(kind) == loosely(given)), None)
        if not kind:
            self._fault(none_of(given, STUDIES, "kind"), "experiments", name, "kind")
        return kind

    def _fault(self, message: str, *keys: Key) -> None:
        self.errors.append(self._document.error(message, keys))

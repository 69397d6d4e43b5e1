"""From a run's record and its store to a model that needs neither."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from speechgrid_coordinator.models.file import Card, ModelFile
from speechgrid_coordinator.outcome import Cell, Labels, Outcome
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError, none_of
from speechgrid_shared.jobs import Input
from speechgrid_shared.lexicons import Lexicon, read_lexicon
from speechgrid_shared.store import Store, run_named

PARTS = ("language_model", "weights", "projection")  # beside the model, where it has them
NO_MODELS = "keeps no models; gibberish and recognition experiments do, and transcription with phone-hmm"


class Source(NamedTuple):
    """An experiment of a finished run."""

    run: RunRecord
    experiment: ExperimentRecord
    store: Store

    @property
    def outcome(self) -> Outcome:
        return self.experiment.outcome or Outcome([])

    @property
    def cells(self) -> list[Cell]:
        """Those that have a model."""
        return [cell for cell in self.outcome.cells if cell.model]

    def about(self, cell: Cell) -> Mapping[str, Any]:
        """What it takes, beside its arrays, to use a cell's model. Format 1 has none for gibberish."""
        if about := self.outcome.details.get("models", {}).get(cell.model):
            return about
        return {"features": self.experiment.settings["features"]}

    def __str__(self) -> str:
        return f"{self.experiment.name} in run {self.run.id}"


def latest_source(store: Store, run: str | None, name: str | None) -> Source:
    """The latest experiment of this name. With no name, it is the latest that recognises or transcribes."""
    runs, others = store.runs(), []
    for run_id in [run_named(run, runs)] if run else reversed(runs):
        record = RunRecord.from_json(store.run(run_id))
        for experiment in record.experiments:
            source = Source(record, experiment, store)
            if name == experiment.name or (not name and source.cells and experiment.kind != "gibberish"):
                return source
            others.append(experiment.name)
    if name and others:
        raise InputError(none_of(name, dict.fromkeys(others), "experiment"))
    raise InputError("no run has a model to use; submit an experiment that trains one first", store.url)


def matching_cells(source: Source, wanted: Mapping[str, object]) -> list[Cell]:
    """Those that have a model and these labels."""
    if not (cells := source.cells):
        raise InputError(f"the experiment {source} {source.experiment.problem or NO_MODELS}")
    for label, value in wanted.items():
        if label not in cells[0].labels:
            raise InputError(none_of(label, cells[0].labels, "label"))
        values = dict.fromkeys(str(cell.labels[label]) for cell in cells)
        cells = [cell for cell in cells if _same(cell.labels[label], value)]
        if not cells:
            raise InputError(none_of(str(value), values, label))
    return cells


def model_cell(source: Source, wanted: Mapping[str, object]) -> Cell:
    """The first with these labels, of those with the most training data and the settings that were chosen."""
    cells = matching_cells(source, wanted)
    if source.experiment.kind == "gibberish" and "mixtures" not in wanted:
        cells = _with_chosen_mixtures(source, cells)
    return max(cells, key=lambda cell: (cell.labels.get("train_minutes", 0), bool(cell.labels.get("chosen"))))


def stored_model(source: Source, cell: Cell) -> ModelFile:
    if cause := source.outcome.details.get("failures", {}).get(cell.model):
        raise InputError(f"this model of {source} was not trained: {cause}")
    about = source.about(cell)
    return assembled(source, cell.labels, str(cell.model), about)


def assembled(source: Source, labels: Labels, model: str, about: Mapping[str, Any]) -> ModelFile:
    """`model` is its arrays' key, and `about` holds the keys of its other parts."""
    keys = {"model": model} | {part: about[part] for part in PARTS if about.get(part)}
    parts = {part: dict(source.store.arrays(key)) for part, key in keys.items()}
    card = _card(source, {name: value for name, value in labels.items() if name != "adapted"}, about)
    return ModelFile(replace(card, packages=_packages(card)), _lexicon(source, about), parts)


def described(labels: Labels) -> str:
    shown = {name: value for name, value in labels.items() if value != "" and name != "chosen"}
    return ", ".join(f"{name} {value}" for name, value in shown.items())


def _same(label: object, wanted: object) -> bool:
    """As typed, `10` is the label 10.0."""
    spellings = {str(label).casefold(), f"{label:g}" if isinstance(label, float) else None}
    return str(wanted).casefold() in spellings


def _with_chosen_mixtures(source: Source, cells: list[Cell]) -> list[Cell]:
    from speechgrid_coordinator.report.summarising import findings_of

    table = findings_of(source.experiment, source.store).tidy.get("table")
    chosen = set() if table is None else set(zip(table["task"], table["mixtures"], strict=True))
    return [cell for cell in cells if (cell.labels["task"], cell.labels["mixtures"]) in chosen] or cells


def _card(source: Source, labels: Labels, about: Mapping[str, Any]) -> Card:
    run, experiment, details = source.run, source.experiment, source.outcome.details
    origin = {"experiment": experiment.name, "run": run.id, "finished": run.finished}
    card = Card(
        task="recognition",
        system="",
        features=about["features"],
        labels=labels,
        origin=origin | {"settings": experiment.settings, "corpora": run.corpora, "versions": run.versions},
    )
    match experiment.kind:
        case "gibberish":
            words = list(details["tasks"][labels["task"]]["words"])
            return replace(card, task="gibberish", system="gmm-hmm", vocabulary=words)
        case "transcription":
            weight, penalty = source.store.summary(about["weights_of_search"])["adapted"]
            search = {"lm_weight": weight, "insertion_penalty": penalty}
            return replace(card, task="transcription", system="phone-hmm", settings=search)
    return replace(
        card, system=labels["recogniser"], settings=about["settings"], vocabulary=details["vocabulary"]
    )


def plugins_of(card: Card) -> list[tuple[plugins.Group, str]]:
    """The names that installed packages must provide."""
    used: list[tuple[plugins.Group, str]] = [] if card.task == "gibberish" else [("recognisers", card.system)]
    if card.features["kind"] != "embedding":
        used.append(("features", card.features["kind"]))
    return [(group, name) for group, name in used if not plugins.is_built_in(group, name)]


def _packages(card: Card) -> dict[str, str]:
    installed = [(group, name) for group, name in plugins_of(card) if name in plugins.names(group)]
    return dict(package for group, name in installed for package in plugins.packages(group, name))


def _lexicon(source: Source, about: Mapping[str, Any]) -> Lexicon:
    if key := about.get("lexicon"):
        return read_lexicon(source.store, Input(key))
    recorded = source.outcome.details.get("lexicon", {})  # in format 1
    return {word: tuple(map(tuple, ways)) for word, ways in recorded.items()}

"""An experiment's model once more, from all of its corpus, with the settings that its folds chose."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.cuts.scanning import Scanner
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.grid import Options, Plan, Unfinished, run_plans
from speechgrid_coordinator.models.file import ModelFile
from speechgrid_coordinator.models.stored import Source, assembled, matching_cells, model_cell
from speechgrid_coordinator.outcome import Cell
from speechgrid_coordinator.studies.gibberish.models import TaskWords
from speechgrid_coordinator.sweeps.conditions import points
from speechgrid_coordinator.systems.aligner import with_word_timings
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames, prepared
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_coordinator.systems.plugin import PluginRecogniser
from speechgrid_coordinator.systems.table import RECOGNISERS
from speechgrid_coordinator.systems.training import projection_of, trained
from speechgrid_shared.effects import Effects
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Job
from speechgrid_shared.lexicons import give_lexicon
from speechgrid_shared.subsets import EVERYTHING, Subset

LABEL = "all the data"
OF_A_PART = ("fold", "chosen", "draw", "train_speakers", "train_minutes")  # labels that no longer apply
WORD_SECONDS = 0.3  # to size the jobs by

Trained = tuple[Job, dict[str, Any]]  # the model, and the keys of its other parts


def trained_on_all_data(source: Source, wanted: Mapping[str, object], options: Options) -> ModelFile:
    model = run_plans({LABEL: plan(source, wanted)}, source.store, options).results[LABEL]
    if isinstance(model, Unfinished):
        raise InputError(str(model))
    return model


def plan(source: Source, wanted: Mapping[str, object]) -> Plan[ModelFile]:
    cell, store = _most_chosen(source, wanted), source.store
    about = source.about(cell)
    recorded = {key: value for key, value in source.experiment.settings.items() if key != "features"}
    file = load({"corpora": source.run.corpora, "experiments": {source.experiment.name: recorded}})
    settings = file.experiments[source.experiment.name].settings
    corpora = yield from Scanner(store).scan(settings.corpora(file.corpora), settings.dictionary)
    gibberish = source.experiment.kind == "gibberish"
    names = (settings.corpus if gibberish else settings.training_corpus(), settings.tested_corpus())
    corpus, test = yield from with_word_timings([corpora[name] for name in names], settings.dictionary, store)

    features = yield from prepared(Features.model_construct(**about["features"]), store, corpus, test)
    conditions = yield from points(settings.conditions, test, store)
    effects = next(point.train for point in conditions if point.labels.items() <= cell.labels.items())
    if gibberish:
        model, keys = _gibberish_model(source, cell, settings, Frames(corpus, features, "words", effects))
    else:
        model, keys = yield from _recogniser(source, cell, settings, corpus, features, effects)
    if failures := (yield [model]):
        raise Unfinished(f"the model could not be trained: {failures[0].message}")

    labels = {name: value for name, value in cell.labels.items() if name not in OF_A_PART}
    about = {**about, **keys, "features": features.model_dump()}
    return assembled(source, labels | {"trained_on": LABEL}, model.key, about)


def _most_chosen(source: Source, wanted: Mapping[str, object]) -> Cell:
    """Each fold has a vote, and the earliest wins a tie."""
    first = model_cell(source, wanted)
    if source.experiment.kind == "transcription":
        raise InputError("a transcription experiment has no folds: its model is already of all of 'train'")
    if source.experiment.kind == "gibberish":
        return first
    alike = {name: value for name, value in first.labels.items() if name not in ("settings", "fold", "draw")}
    cells = {cell.model: cell for cell in matching_cells(source, {**alike, **wanted})}.values()
    ((winner, _),) = Counter(cell.labels["settings"] for cell in cells).most_common(1)
    return next(cell for cell in cells if cell.labels["settings"] == winner)


def _recogniser(
    source: Source, cell: Cell, settings: Any, corpus: CutSet, features: Features, effects: Effects
) -> Plan[Trained]:
    name, own = str(cell.labels["recogniser"]), source.about(cell)["settings"]
    vocabulary = tuple(source.outcome.details["vocabulary"])
    if name in RECOGNISERS:
        recogniser = RECOGNISERS[name].model_construct(**own)
    else:
        recogniser = PluginRecogniser.model_validate({"recogniser": name, "options": own})
    lexicon = None
    if recogniser.uses_lexicon:
        pronunciations = Pronunciations([corpus], settings.dictionary, source.store)
        lexicon = give_lexicon(
            source.store, (yield from pronunciations.of_all_spoken(corpus, extra=vocabulary))
        )

    examples = Subset(words=vocabulary) if recogniser.learns_from == "words" else EVERYTHING
    frames = Frames(corpus, features, recogniser.learns_from, effects)
    frames = frames.through(projection_of(frames, examples, LABEL))
    model = trained(recogniser, frames, lexicon, LABEL, examples)
    return model, {"lexicon": lexicon and lexicon.key, **frames.sources()}


def _gibberish_model(source: Source, cell: Cell, settings: Any, frames: Frames) -> Trained:
    task = source.outcome.details["tasks"][cell.labels["task"]]
    words, gibberish = Subset(words=tuple(task["words"])), Subset(words=tuple(task["gibberish"]))
    seconds = WORD_SECONDS * sum(frames.corpus.words.get(word, 0) for word in task["words"])
    roles = {"train": words, "test": words, "gibberish": gibberish}  # its scores are not kept
    size = {name: int(cell.labels[name]) for name in ("states", "mixtures", "seed")}
    gathered = TaskWords(settings, LABEL, roles, seconds, frames)
    model, _ = gathered.scored(size, frames, LABEL, LABEL)
    return model, dict(frames.through(gathered.projection).sources())

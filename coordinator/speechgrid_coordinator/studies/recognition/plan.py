"""Recognition as jobs: a model for each system and fold, and a ranking for each of its sets of test words."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import Fold, duplicate_notes
from speechgrid_coordinator.studies.recognition.bench import Bench, Test, Trial
from speechgrid_coordinator.studies.recognition.candidates import Candidate, candidates
from speechgrid_coordinator.studies.recognition.folds import Division, divide, inner_folds
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_coordinator.sweeps.conditions import Point, condition_notes, points
from speechgrid_coordinator.systems.aligner import timing_notes, with_word_timings
from speechgrid_coordinator.systems.frames import prepared
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.lexicons import give_lexicon
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset


class Entrant(NamedTuple):
    """One candidate at one place of the experiment."""

    labels: Labels
    trial: Trial
    validation: list[Job]  # its rankings on the inner folds


def plan(settings: Recognition, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    train, test = corpora[settings.training_corpus()], corpora[settings.tested_corpus()]
    compared = []
    for candidate in candidates(settings):
        features = yield from prepared(candidate.features, store, train, test)
        compared.append(candidate._replace(features=features))
    vocabulary = _vocabulary(settings, test)
    lexicons = _Lexicons(settings, compared, [train, test], store)
    yield from lexicons.check(vocabulary)
    conditions = yield from points(settings.conditions, test, store)
    division = yield from divide(settings, train, test, vocabulary, store)
    if train.untimed or test.untimed:  # the division above was to refuse bad settings before this work
        train, test = yield from with_word_timings([train, test], settings.dictionary, store)
        division = yield from divide(settings, train, test, vocabulary, store)

    contests = yield from _contests(settings, compared, conditions, division, lexicons, vocabulary, store)
    entrants = [entrant for rivals in contests for entrant in rivals]
    jobs = [job for _, trial, validation in entrants for job in (trial.model, *trial.rankings, *validation)]
    causes = causes_of(jobs, (yield jobs))

    cells = []
    for rivals in sorted(
        contests, key=lambda rivals: settings.recogniser.index(str(rivals[0].labels["recogniser"]))
    ):
        best = max(rivals, key=lambda rival: _right(rival.validation, causes, store))
        for rival in rivals:
            labels = rival.labels | {"chosen": rival is best}
            cells += [Cell(labels, job.key, rival.trial.model.key) for job in rival.trial.rankings]

    counts = test.counts() | {"vocabulary": len(vocabulary), "words": division.words}
    counts |= {f"training {name}": count for name, count in train.counts().items() if train.name != test.name}
    counts["sample rate"] = compared[0].features.sample_rate or 0
    notes = [*timing_notes(train), *timing_notes(test), *_notes(settings, compared, division.folds)]
    models = {entrant.trial.model.key: entrant.trial.about_model for entrant in entrants}
    details = {"vocabulary": vocabulary, "models": models, "failures": causes}
    return Outcome(cells, counts, list(dict.fromkeys(notes)), details=details, sources=test.sources())


def _contests(
    settings: Recognition,
    compared: Sequence[Candidate],
    conditions: Sequence[Point],
    division: Division,
    lexicons: "_Lexicons",
    vocabulary: Sequence[str],
    store: Store,
) -> Plan[list[list[Entrant]]]:
    """Each is a recogniser's candidates on one fold, size and condition. Inner folds choose among them."""
    places = [
        (fold, own) for fold, sizes in zip(division.folds, division.trainings, strict=True) for own in sizes
    ]
    swept = any(candidate.swept for candidate in compared)
    inner = (yield from inner_folds(settings, places, division.train, vocabulary, store)) if swept else None
    bench, contests = Bench(division.train, vocabulary, len(compared) * len(places), store), []
    for at, (fold, training) in enumerate(places):
        parts = inner[at] if inner else []
        lexicon = yield from lexicons.of(division.train, training.subset)
        inner_lexicons = []
        for part in parts:
            inner_lexicons.append((yield from lexicons.of(division.train, part.subset("train"))))

        for point, name in product(conditions, settings.recogniser):
            rivals = []
            for candidate in (each for each in compared if each.name == name):
                label = training.named(f"{candidate.label}, fold {fold.name}")
                trial = bench.trial(
                    candidate, training.subset, lexicon, Test(division.test, fold), point, label
                )
                # Settings are chosen on speech that sounds as the training speech does.
                as_trained, validation = Point({}, point.train, point.train), []
                for part, own in zip(parts, inner_lexicons, strict=True) if candidate.swept else ():
                    held_out, name_of_part = Test(division.train, part), f"{label}, inner fold {part.name}"
                    validation += bench.trial(
                        candidate, part.subset("train"), own, held_out, as_trained, name_of_part
                    ).rankings
                labels: Labels = {"recogniser": name, "settings": candidate.swept, "fold": fold.name}
                rivals.append(Entrant(labels | point.labels | training.labels, trial, validation))
            contests.append(rivals)
    return contests


class _Lexicons:
    """Pronunciations for the systems that use them. Phone timings give them from a fold's training side."""

    def __init__(
        self, settings: Recognition, compared: Sequence[Candidate], corpora: list[CutSet], store: Store
    ):
        self._users = [candidate.name for candidate in compared if candidate.recogniser.uses_lexicon]
        self._source = Pronunciations(corpora, settings.dictionary, store) if self._users else None
        self._corpora, self._store = corpora, store
        self._common: Input | None = None

    def check(self, vocabulary: Sequence[str]) -> Plan[None]:
        if self._source:
            lexicon = yield from self._source.of_all_spoken(self._corpora[0])
            remedy = f"{self._users[0]} needs it in a 'dictionary'"
            require_pronunciations(vocabulary, lexicon, remedy, "recogniser")
            self._common = None if self._corpora[0].own_phones else give_lexicon(self._store, lexicon)

    def of(self, corpus: CutSet, training: Subset) -> Plan[Input | None]:
        if self._common or not self._source:
            return self._common
        words = [word for each in self._corpora for word in each.words]
        return give_lexicon(self._store, (yield from self._source.of(words, corpus, training)))


def _vocabulary(settings: Recognition, corpus: CutSet) -> list[str]:
    said = Vocabulary(corpus)
    most = settings.most_frequent if corpus.running or "most_frequent" in settings.model_fields_set else None
    words = said.spoken(settings.words or said.by_frequency[:most], "words")
    if len(words) < 2:
        raise SettingError("recognition needs at least two words to tell apart", "words")
    return sorted(words)


def _right(rankings: Sequence[Job], causes: Mapping[str, str], store: Store) -> int:
    if cause := next((causes[job.key] for job in rankings if job.key in causes), None):
        raise Unfinished(f"settings cannot be chosen, because a job on the inner folds failed: {cause}")
    return sum(store.summary(job.key)["right"] for job in rankings)


def _notes(settings: Recognition, compared: Sequence[Candidate], folds: Sequence[Fold]) -> list[str]:
    labelled = bool(settings.split.adapt)
    notes = [
        each.recogniser.adaptation_note(each.label, each.features, labelled=labelled) for each in compared
    ]
    apart = all(fold.summary.speakers_apart for fold in folds)
    notes.append(
        "No test speaker is a training speaker." if apart else "Test speakers are also training speakers."
    )
    notes += [*duplicate_notes(folds), *condition_notes(settings.conditions)]
    if unheard := sum(fold.summary.unheard for fold in folds):
        notes.append(
            f"{unheard} tested words are never heard in training; only a system of phones can know them."
        )
    if any(candidate.swept for candidate in compared):
        notes.append("Swept settings are chosen for each fold on inner folds of its training data.")
    return notes

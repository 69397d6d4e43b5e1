"""Recognition as jobs: a model for each system and fold, and a ranking for each of its sets of test words."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from speechgrid_coordinator.cuts.cut_set import CutSet, speaker_sets
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.splits.folds import Fold, Made, duplicate_notes, make_split, make_splits
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.studies.recognition.systems import Candidate, candidates
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_coordinator.systems.aligner import timing_notes, with_word_timings
from speechgrid_coordinator.systems.frames import Frames, with_rate
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_coordinator.systems.training import trained
from speechgrid_shared.cuts import LONGEST_WORD
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import Folds, Split
from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import give_lexicon
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Role, Subset

SET_SECONDS = 120.0


class Trial(NamedTuple):
    """One system on one fold."""

    model: Job
    rankings: list[Job]


def plan(settings: Recognition, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    corpus, compared = corpora[settings.corpus], list(candidates(settings))
    vocabulary = _vocabulary(settings, corpus)
    lexicons = _Lexicons(settings, compared, corpus, vocabulary, store)
    folds, summary = yield from _outer_folds(settings, corpus, vocabulary, store)
    yield from lexicons.check(corpus)
    if corpus.untimed:  # the folds above were to refuse bad settings before this work
        corpus = yield from with_word_timings(corpus, settings.dictionary, store)
        folds, summary = yield from _outer_folds(settings, corpus, vocabulary, store)
    swept = [candidate for candidate in compared if candidate.swept]
    inner = (yield from _inner_folds(settings, folds, corpus, vocabulary, store)) if swept else {}

    bench = _Bench(corpus, vocabulary, len(compared) * len(folds), store)
    trials: dict[tuple[str, str], Trial] = {}  # by the candidate's label and the fold's name
    validations: dict[tuple[str, str], list[Job]] = {}
    models = {}
    for fold in folds:
        lexicon = yield from lexicons.of(corpus, fold)
        for candidate in compared:
            trials[candidate.label, fold.name] = trial = bench.trial(candidate, fold, lexicon, fold.name)
            models[trial.model.key] = bench.description(candidate, lexicon)
        for part in inner.get(fold.name, ()):
            lexicon = yield from lexicons.of(corpus, part)
            for candidate in swept:
                trial = bench.trial(candidate, part, lexicon, f"{fold.name}.{part.name}")
                validations.setdefault((candidate.label, fold.name), []).extend(trial.rankings)
    jobs = [job for trial in trials.values() for job in (trial.model, *trial.rankings)]
    jobs += [job for rankings in validations.values() for job in rankings]
    causes = causes_of(jobs, (yield jobs))

    right = {place: _right(rankings, causes, store) for place, rankings in validations.items()}
    cells = []
    for name in settings.recogniser:
        rivals = [candidate for candidate in compared if candidate.name == name]
        for fold in folds:
            best = max(rivals, key=lambda rival: right.get((rival.label, fold.name), 0))
            for rival in rivals:
                labels: Labels = {"recogniser": name, "settings": rival.swept, "fold": fold.name}
                model, rankings = trials[rival.label, fold.name]
                cells += [Cell(labels | {"chosen": rival is best}, job.key, model.key) for job in rankings]

    counts = corpus.counts() | {"vocabulary": len(vocabulary), "words": summary.words}
    counts["sample rate"] = bench.frames(compared[0].features, "words").front_end.rate
    notes = [*timing_notes(corpus), *_notes(settings, compared, folds)]
    details = {"vocabulary": vocabulary, "models": models, "failures": causes}
    return Outcome(cells, counts, list(dict.fromkeys(notes)), details=details, sources=corpus.sources())


class _Lexicons:
    """Pronunciations for the systems that use them. Phone timings give them from a fold's training side."""

    def __init__(
        self,
        settings: Recognition,
        compared: Sequence[Candidate],
        corpus: CutSet,
        vocabulary: Sequence[str],
        store: Store,
    ):
        self._users = [candidate.name for candidate in compared if candidate.recogniser.uses_lexicon]
        self._source = Pronunciations([corpus], settings.dictionary, store) if self._users else None
        self._vocabulary, self._store = vocabulary, store
        self._common: Input | None = None

    def check(self, corpus: CutSet) -> Plan[None]:
        if self._source:
            lexicon = yield from self._source.of_all_spoken(corpus)
            remedy = f"{self._users[0]} needs it in a 'dictionary'"
            require_pronunciations(self._vocabulary, lexicon, remedy, "recogniser")
            self._common = None if corpus.own_phones else give_lexicon(self._store, lexicon)

    def of(self, corpus: CutSet, fold: Fold) -> Plan[Input | None]:
        if self._common or not self._source:
            return self._common
        return give_lexicon(
            self._store, (yield from self._source.of(corpus.words, corpus, fold.subset("train")))
        )


class _Bench:
    """A corpus's frames, on which any system can be tried on any fold."""

    def __init__(self, corpus: CutSet, vocabulary: Sequence[str], models: int, store: Store):
        self._vocabulary, self._models = tuple(vocabulary), models
        self._ranked = give_lexicon(store, dict.fromkeys(vocabulary, ()))
        self.frames = cache(lambda features, unit: Frames(corpus, with_rate(features, corpus), unit))

    def trial(self, candidate: Candidate, fold: Fold, lexicon: Input | None, name: str) -> Trial:
        recogniser, label = candidate.recogniser, f"{candidate.label}, fold {name}"
        examples = self._words(fold, "train") if recogniser.learns_from == "words" else fold.subset("train")
        training = self.frames(candidate.features, recogniser.learns_from)
        model = trained(recogniser, training, lexicon, label, examples, among=self._models)

        words, rankings = self.frames(candidate.features, "words"), []
        tested, adapting = (fold.summary.held_out[role] for role in ("test", "adapt"))
        adapts = bool(adapting or recogniser.unlabelled_uses(candidate.features))
        for shards in speaker_sets(tested, SET_SECONDS):
            speakers = {speaker for shard in shards for speaker in tested[shard]}
            theirs = [shard for shard in adapting if speakers.intersection(adapting[shard])]
            labelled = words.speech(theirs, self._words(fold, "adapt")) if theirs else None
            speech = words.speech(shards, self._words(fold, "test"))
            seconds = sum(sum(tested[shard].values()) for shard in shards)
            rank = Rank(
                recogniser.spec(words.features, lexicon), model, speech, self._ranked, labelled, adapts
            )
            rankings.append(
                Job(rank, label=label, cost=recogniser.ranking_cost(seconds, len(self._vocabulary)))
            )
        return Trial(model, rankings)

    def description(self, candidate: Candidate, lexicon: Input | None) -> dict[str, object]:
        """What is needed, beside its arrays, to use a model again."""
        features = self.frames(candidate.features, "words").features
        system = candidate.recogniser.spec(features, lexicon)
        return {
            "features": features.model_dump(),
            "settings": system.settings,
            "lexicon": system.lexicon and system.lexicon.key,
        }

    def _words(self, fold: Fold, role: Role) -> Subset:
        return Subset(fold.subset(role).sides, words=self._vocabulary)


def _vocabulary(settings: Recognition, corpus: CutSet) -> list[str]:
    said = Vocabulary(corpus)
    most = settings.most_frequent if corpus.running or "most_frequent" in settings.model_fields_set else None
    words = said.spoken(settings.words or said.by_frequency[:most], "words")
    if len(words) < 2:
        raise SettingError("recognition needs at least two words to tell apart", "words")
    return sorted(words)


def _outer_folds(
    settings: Recognition, corpus: CutSet, vocabulary: Sequence[str], store: Store
) -> Plan[Made]:
    given = settings.split
    split = Split(corpus.bundle, given.rule(settings.seed), tuple(vocabulary), adapt=given.adapt)
    made = yield from make_split(split, store, "split")
    seconds, recording = made.summary.longest
    if seconds > LONGEST_WORD:
        cause = f"a word in {recording} lasts {seconds:.0f} s"
        raise SettingError(f"{cause}, and a word may last at most {LONGEST_WORD:.0f}", "corpus")
    return made


def _inner_folds(
    settings: Recognition, folds: Sequence[Fold], corpus: CutSet, vocabulary: Sequence[str], store: Store
) -> Plan[dict[str, list[Fold]]]:
    """Folds of each fold's training words alone, with speakers kept apart if the outer fold keeps them so."""
    splits = []
    for fold in folds:
        if fold.summary.train_recordings < 2:
            cause = f"the fold '{fold.name}' has one training recording, too few to choose settings"
            raise SettingError(cause, "split")
        rule = Folds(
            "speaker" if fold.summary.speakers_apart else "recording", settings.inner_folds, settings.seed
        )
        splits.append((Split(corpus.bundle, rule, tuple(vocabulary), fold.subset("train")), ["inner_folds"]))
    made = yield from make_splits(splits, store)
    return {fold.name: own.folds for fold, own in zip(folds, made, strict=True)}


def _right(rankings: Sequence[Job], causes: Mapping[str, str], store: Store) -> int:
    if cause := next((causes[job.key] for job in rankings if job.key in causes), None):
        raise Unfinished(f"settings cannot be chosen, because a job on the inner folds failed: {cause}")
    return sum(store.summary(job.key)["right"] for job in rankings)


def _notes(settings: Recognition, compared: Sequence[Candidate], folds: Sequence[Fold]) -> list[str]:
    notes = [
        each.recogniser.adaptation_note(each.label, each.features, labelled=bool(settings.split.adapt))
        for each in compared
    ]
    apart = all(fold.summary.speakers_apart for fold in folds)
    notes.append(
        "No test speaker is a training speaker." if apart else "Test speakers are also training speakers."
    )
    notes += duplicate_notes(folds)
    if unheard := sum(fold.summary.unheard for fold in folds):
        notes.append(
            f"{unheard} tested words are never heard in training; only a system of phones can know them."
        )
    if any(candidate.swept for candidate in compared):
        notes.append("Swept settings are chosen for each fold on inner folds of its training data.")
    return notes

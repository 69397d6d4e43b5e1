"""Recognition as jobs: a model for each system and fold, and a ranking for each of its sets of test words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Corpus, Lexicon
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, Plan, Unfinished
from speechgrid_coordinator.studies.aligning import spoken_lexicon, with_word_timings
from speechgrid_coordinator.studies.features import Features
from speechgrid_coordinator.studies.phones import phone_model, sentence_clips
from speechgrid_coordinator.studies.recognisers import Recogniser
from speechgrid_coordinator.studies.recognition.folds import Fold, inner_folds, outer_folds
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.studies.recognition.systems import System, systems
from speechgrid_coordinator.studies.speech import (
    Clip,
    Frames,
    audio_of,
    check_lengths,
    data_counts,
    speaker_sets,
    with_rate,
    word_clips,
)
from speechgrid_coordinator.studies.vocabulary import Vocabulary, require_pronunciations
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

SET_SECONDS = 120.0


class Trial(NamedTuple):
    """One system on one fold."""

    model: Job
    rankings: list[Job]


def plan(settings: Recognition, corpora: Mapping[str, Corpus], store: Store) -> Plan[Outcome]:
    corpus, compared = corpora[settings.corpus], list(systems(settings))
    vocabulary = _vocabulary(settings, corpus)
    lexicon = spoken_lexicon([corpus], settings.dictionary) if "phone-hmm" in settings.recogniser else {}
    if lexicon:
        require_pronunciations(vocabulary, lexicon, "phone-hmm needs it in a 'dictionary'", "recogniser")
    corpus, notes = yield from with_word_timings(corpus, settings.dictionary, store)
    bench = _Bench(corpus, vocabulary, lexicon)
    check_lengths(bench.words, "corpus")
    folds = outer_folds(bench.words, settings.split, settings.seed)

    trials = {
        (s, f): bench.trial(system, fold) for s, system in enumerate(compared) for f, fold in enumerate(folds)
    }
    rehearsals = {
        (s, f): [job for inner in inners for job in bench.trial(system, inner, f"{fold.name}.").rankings]
        for f, fold in enumerate(folds)
        if any(system.swept for system in compared)
        for inners in [inner_folds(fold, settings.inner_folds, settings.seed)]
        for s, system in enumerate(compared)
        if system.swept
    }
    yield [
        *(job for trial in trials.values() for job in (trial.model, *trial.rankings)),
        *(job for jobs in rehearsals.values() for job in jobs),
    ]

    right = {place: _right(jobs, store) for place, jobs in rehearsals.items()}
    cells, models = [], {}
    for s, f in sorted(trials, key=lambda at: (settings.recogniser.index(compared[at[0]].recogniser), at[1])):
        system, trial = compared[s], trials[s, f]
        rivals = [r for r, rival in enumerate(compared) if rival.recogniser == system.recogniser]
        chosen = s == max(rivals, key=lambda rival: right.get((rival, f), 0))
        labels: Labels = {
            "recogniser": system.recogniser,
            "settings": system.swept,
            "fold": folds[f].name,
            "chosen": chosen,
        }
        cells += [Cell(labels, job.key, trial.model.key) for job in trial.rankings]
        models[trial.model.key] = {
            "features": bench.features(system).model_dump(),
            "settings": system.settings,
        }

    notes += [system.speaker_note(bool(settings.split.adapt)) for system in compared]
    notes += _fold_notes(folds, compared)
    counts = data_counts(corpus) | {"vocabulary": len(vocabulary), "words": len(bench.words)}
    details = {"vocabulary": vocabulary, "lexicon": bench.spellings, "models": models}
    return Outcome(cells, counts, list(dict.fromkeys(notes)), audio_of(bench.words), details)


class _Bench:
    """A corpus's words and their frames, on which any system can be tried on any fold."""

    def __init__(self, corpus: Corpus, vocabulary: list[str], lexicon: Lexicon):
        # A speaker with much speech is normalised in parts. In order of name, each might hold just one word.
        mixed = sorted(corpus.utterances, key=lambda each: (each.speaker, each.audio.digest))
        corpus = replace(corpus, utterances=tuple(mixed))
        self._corpus, self._vocabulary, self._lexicon = corpus, vocabulary, lexicon
        every_word, wanted = word_clips(corpus.utterances), set(vocabulary)
        self.words = [clip for clip in every_word if clip.words[0] in wanted]
        self.spellings = {word: lexicon[word] for word in vocabulary if word in lexicon}
        self._word_frames = cache(lambda features: Frames(every_word, with_rate(features, corpus)))
        self._sentence_frames = cache(
            lambda features: Frames(sentence_clips(corpus.utterances), with_rate(features, corpus))
        )

    def trial(self, system: System, fold: Fold, within: str = "") -> Trial:
        label = f"{system.label}, fold {within}{fold.name}"
        model, rankings = self._model(system, fold, label), []
        parts = speaker_sets(fold.test, SET_SECONDS)
        for number, clips in enumerate(parts, 1):
            speakers = {clip.utterance.speaker for clip in clips}
            labelled = [clip for clip in fold.adapt if clip.utterance.speaker in speakers]
            recogniser = Recogniser(
                system.recogniser, system.settings, self.spellings if system.recogniser == "phone-hmm" else {}
            )
            tested = self._word_frames(system.features).gathered(clips)
            adaptation = self._sets(labelled, system.features)
            part = f"{label}, part {number} of {len(parts)}" if len(parts) > 1 else label
            rankings.append(recogniser.ranking(model, tested, adaptation, self._vocabulary, part))
        return Trial(model, rankings)

    def features(self, system: System) -> Features:
        return self._word_frames(system.features).features

    def _model(self, system: System, fold: Fold, label: str) -> Job:
        if system.recogniser == "phone-hmm":
            frames = self._sentence_frames(system.features)
            return phone_model(self._sentences(fold), frames, self._lexicon, label, system.settings)
        recogniser = Recogniser(system.recogniser, system.settings, {})
        return recogniser.training(self._sets(fold.train, system.features), label)

    def _sentences(self, fold: Fold) -> list[Clip]:
        """Phones are learnt from whole recordings: those all of whose vocabulary words are training words."""
        training = {clip.place for clip in fold.train}
        allowed = {clip.utterance.id for clip in fold.train}
        allowed -= {clip.utterance.id for clip in self.words if clip.place not in training}
        if not (clips := sentence_clips(each for each in self._corpus.utterances if each.id in allowed)):
            raise SettingError(
                f"phone-hmm has no recording without a test word in the fold '{fold.name}'", "split"
            )
        return clips

    def _sets(self, clips: Sequence[Clip], features: Features) -> list[Job]:
        return [self._word_frames(features).gathered(part) for part in speaker_sets(clips, SET_SECONDS)]


def _vocabulary(settings: Recognition, corpus: Corpus) -> list[str]:
    said = Vocabulary(corpus)
    isolated = all(len(utterance.words) <= 1 for utterance in corpus.utterances)
    most = None if isolated and "most_frequent" not in settings.model_fields_set else settings.most_frequent
    words = said.spoken(settings.words or said.by_frequency[:most], "words")
    if len(words) < 2:
        raise SettingError("recognition needs at least two words to tell apart", "words")
    return sorted(words)


def _right(rankings: Sequence[Job], store: Store) -> int:
    if not all(store.has(job.key) for job in rankings):
        raise Unfinished("settings cannot be chosen, because a job on the inner folds failed")
    return sum(int((store.arrays(job.key)["rank"] == 1).sum()) for job in rankings)


def _fold_notes(folds: Sequence[Fold], compared: Sequence[System]) -> list[str]:
    apart = all(fold.speakers_apart for fold in folds)
    notes = [
        "No test speaker is a training speaker." if apart else "Test speakers are also training speakers."
    ]
    unheard = 0
    for fold in folds:
        heard = {clip.words for clip in fold.train}
        unheard += sum(clip.words not in heard for clip in fold.test)
    if unheard:
        notes.append(f"{unheard} tested words are never heard in training; only phone-hmm can know them.")
    if any(system.swept for system in compared):
        notes.append("Swept settings are chosen for each fold on inner folds of its training data.")
    return notes

"""The simple interface that plugins implement, and the system that runs one.

With CMVN by speaker, the recogniser is trained twice: with the speakers' CMVN, and on clips as they come.
The second model makes the first guesses, on which a test speaker's CMVN is then conditional.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.features.normalise import (
    PRIOR,
    Cmvn,
    before_adapting,
    moments_by,
    moments_of,
    normalised,
    normalised_alone,
    prior_of,
    speech_frames,
    standard_moments,
)
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon
from speechgrid_worker.models.loudness import endpointed, spoken_lengths
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.systems import confidence
from speechgrid_worker.systems.base import Ranking, System
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed
from speechgrid_worker.systems.variety import accepted, least_variety, may_adapt, speaker_variety

OWN = "system."  # what the model keeps for this system, beside the recogniser's arrays
SPEAKER_COLUMNS = ("speaker_moments", "variety", "turn")  # in the statistics, with a row for each clip
MOST_HELD_OUT = 150  # clips on which the probabilities are calibrated
UNFITTED_SCALE = 130.0  # where there are none: about what suits log-likelihoods


class Recogniser(ABC):
    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon):
        self.settings = settings  # a plugin's are the experiment's `options`, as text
        self.lexicon = lexicon  # empty but for recognisers of phones
        self.remarks: list[str] = []  # for the report

    @abstractmethod
    def train(self, examples: Clips) -> Arrays:
        """The model, as plain arrays."""

    @abstractmethod
    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        """A row for each clip and a column for each word; higher is better, best on a log scale."""

    def adapt(self, model: Arrays, examples: Clips) -> Arrays:
        """The model for one speaker, from that speaker's labelled clips."""
        raise InputError(f"the recogniser {type(self).__name__} cannot adapt: take 'adapt' out of the split")


class RecogniserSystem(System):
    """Trains in one pass, whose statistics are the clips themselves."""

    recogniser_class: type[Recogniser]

    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str):
        super().__init__(settings, lexicon, normalise)
        self.recogniser = self.recogniser_class(settings, lexicon)

    def _needed(self, words: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """Which examples training needs. A clip's turn is its place among its speaker's clips of its word."""
        return np.arange(len(words))

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        clips = endpointed(clips)
        _, speakers = np.unique(clips.speaker, return_inverse=True)
        columns = moments_by(clips, "speaker")[speakers], speaker_variety(clips), _turns(clips)
        examples = normalised(clips, "recording") if self.normalise == "recording" else clips
        totals = {PRIOR: prior_of(clips, self.normalise), "clips": np.array(len(clips))}
        totals["silent"] = np.sum(clips.sequences.lengths == 1)
        part = {**examples.to_arrays(), **dict(zip(SPEAKER_COLUMNS, columns, strict=True)), **totals}
        return self._joined([part]), {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return self._joined([dict(part) for part in statistics])

    def _joined(self, parts: list[Arrays]) -> Arrays:
        examples = Clips.from_arrays(*parts)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in SPEAKER_COLUMNS}
        totals = {name: np.sum([part[name] for part in parts], axis=0) for name in (PRIOR, "clips", "silent")}
        heard = np.flatnonzero(examples.sequences.lengths > 1)
        rows = heard[self._needed(examples.word[heard], columns["turn"][heard])]
        return {
            **examples.take(rows).to_arrays(),
            **{name: own[rows] for name, own in columns.items()},
            **totals,
        }

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        examples, prior = Clips.from_arrays(statistics), statistics[PRIOR]
        if not len(examples):
            raise InputError("every training clip is silent")
        if statistics["silent"]:
            self.remarks.append(
                f"Left out: {statistics['silent']} of {statistics['clips']} training clips, which are silent"
            )
        groups = groups_of(examples.word)
        independent: Arrays = {}
        own = {"words": np.array(list(groups))}
        own["lengths"] = np.array(
            [np.median(spoken_lengths(examples.take(rows))) for rows in groups.values()]
        )
        alone = examples
        if self.normalise == "speaker":
            varied = statistics["variety"] >= least_variety(len(groups))
            examples = Cmvn.of_speakers(statistics["speaker_moments"], prior, varied).apply(examples)
            independent = prefixed(INDEPENDENT, self._another().train(alone))
            own["moments"] = _word_moments(examples)
        own["scale"] = np.array(self._calibrated_scale(alone))
        trained = self.recogniser.train(examples)
        self.remarks += self.recogniser.remarks
        return {**trained, **independent, **prefixed(OWN, own), PRIOR: prior}

    def _another(self) -> Recogniser:
        """One whose remarks nobody reads."""
        return self.recogniser_class(self.settings, self.lexicon)

    def _calibrated_scale(self, examples: Clips) -> float:
        """Scores have no known scale, so a model of some examples is tried on the others."""
        _, speakers = np.unique(examples.speaker, return_inverse=True)
        held_out = (speakers if speakers.any() else _turns(examples)) % 3 == 1
        vocabulary = np.unique(examples.word[~held_out])
        rows = np.flatnonzero(held_out & np.isin(examples.word, vocabulary))
        if not len(rows):
            return UNFITTED_SCALE
        tried = examples.take(rows[:: -(-len(rows) // MOST_HELD_OUT)])
        recogniser = self._another()
        try:
            model = recogniser.train(examples.take(np.flatnonzero(~held_out)))
        except InputError:  # it needs all the examples
            return UNFITTED_SCALE
        scores = _checked_scores(recogniser, model, tried.unlabelled(), vocabulary.tolist())
        return confidence.fitted_scale(scores, vocabulary[scores.argmax(axis=1)] == tried.word)

    def rank(self, model: Arrays, clips: Clips, vocabulary: Sequence[str], labelled: Clips | None) -> Ranking:
        clips, own = endpointed(clips), part_of(OWN, model)
        adaptive: Arrays = {name: model[name] for name in model if not name.startswith((INDEPENDENT, OWN))}
        independent = part_of(INDEPENDENT, model) or adaptive
        as_they_come = independent is not adaptive
        alone = clips if as_they_come else normalised_alone(clips, self.normalise, model[PRIOR])
        unadapted = _checked_scores(self.recogniser, independent, alone, vocabulary)

        scores, seen = unadapted.copy(), before_adapting(clips, self.normalise, model[PRIOR])
        if self.normalise == "recording" and len(set(clips.recording.tolist())) < len(clips):
            scores = _checked_scores(self.recogniser, adaptive, seen, vocabulary)
        own_examples = groups_of(labelled.speaker) if labelled else {}
        for speaker, rows in groups_of(clips.speaker).items():
            own_model, spoken = adaptive, seen.take(rows)
            if labelled and speaker in own_examples:
                heard = endpointed(labelled.take(own_examples[speaker]))
                examples = before_adapting(heard, self.normalise, model[PRIOR])
                if as_they_come and speaker_variety(heard)[0] < least_variety(len(vocabulary)):
                    own_model, spoken, examples = independent, clips.take(rows), heard
                elif self.normalise == "speaker":
                    cmvn = _conditional_cmvn(examples, examples.word, own)
                    spoken, examples = cmvn.apply(spoken), cmvn.apply(examples)
                own_model = self.recogniser.adapt(own_model, examples)
                scores[rows] = _checked_scores(self.recogniser, own_model, spoken, vocabulary)
            elif self.normalise == "speaker" and may_adapt(len(rows)):
                guesses = np.array(vocabulary)[scores[rows].argmax(axis=1)]
                spoken = _conditional_cmvn(spoken, guesses, own).apply(spoken)
                after = _checked_scores(self.recogniser, own_model, spoken, vocabulary)
                scores[rows] = np.where(accepted(scores[rows], after)[:, None], after, scores[rows])

        self.remarks += self.recogniser.remarks
        usual = dict(zip(own["words"].tolist(), own["lengths"], strict=True)) if own else {}
        usual_lengths = np.array([usual.get(vocabulary[guess], np.inf) for guess in scores.argmax(axis=1)])
        scale = confidence.rescaled(float(own.get("scale", UNFITTED_SCALE)), unadapted, scores)
        posteriors = confidence.posteriors(scores, scale)
        return Ranking(scores, unadapted, confidence.one_word(clips, usual_lengths) * posteriors)


def adapted(recogniser_class: type[Recogniser]) -> type[System]:
    """The system that runs a plugin's recogniser."""
    return type(recogniser_class.__name__, (RecogniserSystem,), {"recogniser_class": recogniser_class})


def _checked_scores(
    recogniser: Recogniser, model: Arrays, clips: Clips, vocabulary: Sequence[str]
) -> np.ndarray:
    scores = np.asarray(recogniser.score(model, clips, vocabulary), float)
    if scores.shape != (len(clips), len(vocabulary)) or np.isnan(scores).any():
        raise InputError(f"the recogniser {type(recogniser).__name__} gave no score for some clip and word")
    return np.clip(scores, IMPOSSIBLE, -IMPOSSIBLE)


def _turns(clips: Clips) -> np.ndarray:
    turns = np.empty(len(clips), np.int64)
    for rows in groups_of(np.char.add(np.char.add(clips.speaker, "\t"), clips.word)).values():
        turns[rows] = np.arange(len(rows))
    return turns


def _word_moments(examples: Clips) -> np.ndarray:
    """The moments of the speech in an average clip of each word."""
    speech, lengths = speech_frames(examples), examples.sequences.lengths
    _, words, counts = np.unique(examples.word, return_inverse=True, return_counts=True)
    frames, groups = examples.sequences.frames[speech], groups_of(words.repeat(lengths)[speech])
    return np.array([moments_of(frames[groups.get(word, [])]) / count for word, count in enumerate(counts)])


def _conditional_cmvn(clips: Clips, words: np.ndarray, own: Arrays) -> Cmvn:
    """One speaker's CMVN, given what the clips say. Where the model knows none of it, plain CMVN."""
    observed = moments_of(clips.sequences.frames[speech_frames(clips)])
    expected = standard_moments(len(observed) // 2)
    if "moments" in own:
        known = words[np.isin(words, own["words"])]
        expected = expected + own["moments"][np.searchsorted(own["words"], known)].sum(axis=0)
    return Cmvn.matching(observed, expected)

"""Adaptation, padding and probabilities, mostly on real digits: five speakers train, a sixth is tested."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.parts import INDEPENDENT
from speechgrid_worker.systems.phone_hmm import PhoneHmm
from speechgrid_worker.systems.recogniser import OWN, Recogniser, adapted
from speechgrid_worker.systems.templates import Templates
from speechgrid_worker.systems.variety import accepted, variety
from speechgrid_worker.systems.word_hmm import WordHmm
from tests.systems.made_up import HEARD, SETTINGS, isolated, rank, share_right, train

PHONES = "Z IH R OW, W AH N, T UW, TH R IY, F AO R, F AY V, S IH K S, S EH V AH N, EY T, N AY N"
LEXICON = {str(digit): [phones.split()] for digit, phones in enumerate(PHONES.split(","))}
DIGITS = list(LEXICON)
SPEAKERS = ["george", "jackson", "lucas", "nicolas", "theo", "yweweler"]
DEFAULTS = SETTINGS | {"mixtures": 4, "templates": 20}
OFF = {"fmllr": False, "self_training": False}


class NearestMean(Recogniser):
    def train(self, examples):
        outlines = self.outlines(examples)
        words = np.unique(examples.word)
        return {"words": words, "means": np.array([outlines[examples.word == w].mean(axis=0) for w in words])}

    def score(self, model, clips, vocabulary):
        assert set(model) == {"words", "means", "typical"} or set(model) == {"words", "means"}
        means = model["means"][np.searchsorted(model["words"], vocabulary)]
        return -((self.outlines(clips)[:, None] - means) ** 2).sum(axis=2)

    def outlines(self, clips):
        return np.array(
            [frames[np.arange(1, 10, 2) * len(frames) // 10].ravel() for frames in clips.sequences]
        )


KINDS = [WordHmm, PhoneHmm, Templates, adapted(NearestMean)]


def clips_of(sounds, speakers, words):
    front_end = FrontEnd(rate=8000, taper="hamming")
    frames = Sequences.of(with_deltas(mfcc(sound.astype(np.float32), front_end), 2) for sound in sounds)
    names, times = np.arange(len(frames)).astype(str), np.zeros(len(frames))
    return Clips(frames, names, times, times, np.resize(speakers, len(frames)), np.resize(words, len(frames)))


class Digits:
    def __init__(self, folder):
        self.read = cache(
            lambda *name: soundfile.read(folder / "{}_{}_{}.wav".format(*name), dtype="int16")[0]
        )
        self.trained = cache(self._trained)

    def said(self, speakers, words=DIGITS, takes=10, change=lambda sound: sound):
        names = [(word, speaker, take) for speaker in speakers for word in words for take in range(takes)]
        words, speakers, _ = zip(*names, strict=True)
        return clips_of([change(self.read(*name)) for name in names], speakers, words)

    def _trained(self, kind, normalise="speaker", without="theo", **changes):
        system = kind(DEFAULTS | changes, LEXICON, normalise)
        return system, train(system, self.said([speaker for speaker in SPEAKERS if speaker != without]))


@pytest.fixture(scope="module")
def digits(speech_data):
    return Digits(speech_data / "fsdd/recordings")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("words", ["9", "3", "19"])
def test_a_speaker_of_few_words_loses_little_to_adaptation(digits, kind, words):
    clips = digits.said(["theo"], words, takes=50 // len(words))
    ranking, off = (
        rank(*each, clips, DIGITS) for each in (digits.trained(kind), digits.trained(kind, "none", **OFF))
    )
    for baseline in (ranking.unadapted, off.scores):
        assert share_right(ranking.scores, clips, DIGITS) > share_right(baseline, clips, DIGITS) - 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_an_unadapted_score_owes_nothing_to_other_clips(digits, kind):
    clips = digits.said(["theo"], takes=4)
    together, alone = (rank(*digits.trained(kind), each, DIGITS) for each in (clips, clips.take([7])))
    np.testing.assert_allclose(alone.scores[0], together.unadapted[7], rtol=1e-4)


@pytest.mark.parametrize("kind", [WordHmm, PhoneHmm, Templates])
def test_adaptation_recovers_from_a_new_channel(digits, kind):
    clips = digits.said(["theo"], change=lambda sound: np.convolve(sound, 0.9 ** np.arange(40)))
    ranking = rank(*digits.trained(kind), clips, DIGITS)
    errors, unadapted_errors = (1 - share_right(scores, clips, DIGITS) for scores in ranking[:2])
    assert errors < 0.75 * unadapted_errors


def test_the_unadapted_words_are_those_of_training_with_adaptation_off(digits):
    clips = digits.said(["theo"], takes=1)
    default, off = (
        rank(*each, clips, DIGITS)
        for each in (digits.trained(WordHmm), digits.trained(WordHmm, "none", **OFF))
    )
    np.testing.assert_array_equal(default.unadapted, off.scores)


def test_labelled_words_of_a_speaker_help_even_a_single_clip(digits):
    def muffled(sound):
        return np.convolve(sound, 0.9 ** np.arange(40))

    clips = digits.said(["theo"], change=muffled)
    examples, tested = clips.take(range(0, 100, 2)), clips.take([1])
    ranking = rank(*digits.trained(WordHmm), tested, DIGITS, examples)
    plain = rank(*digits.trained(WordHmm), tested, DIGITS)
    np.testing.assert_array_equal(ranking.unadapted, plain.scores)
    assert ranking.probabilities[0, 0] > plain.probabilities[0, 0]


def test_training_speakers_of_one_word_do_not_teach_words_without_their_means(digits):
    parts = [digits.said([speaker], word) for speaker in SPEAKERS[:4] for word in DIGITS]
    shards = [replace(part, speaker=np.char.add(part.speaker, part.word)) for part in parts]
    examples, clips = Clips.from_arrays(*(shard.to_arrays() for shard in shards)), digits.said(["theo"])
    system = WordHmm(DEFAULTS, {}, "speaker")
    ranking = rank(system, train(system, examples), clips, DIGITS)
    assert share_right(ranking.scores, clips, DIGITS) >= share_right(ranking.unadapted, clips, DIGITS)


def test_self_training_fits_the_speakers_words_and_mends_guesses(digits):
    _, model = digits.trained(WordHmm, "none", **OFF)
    clips = digits.said(["theo"])
    plain, taught = (
        rank(WordHmm(DEFAULTS | OFF | {"self_training": on}, {}, "none"), model, clips, DIGITS)
        for on in (False, True)
    )
    np.testing.assert_array_equal(plain.scores, plain.unadapted)
    np.testing.assert_array_equal(taught.unadapted, plain.unadapted)
    assert (taught.scores.max(axis=1) > plain.scores.max(axis=1)).mean() > 0.9
    assert share_right(taught.scores, clips, DIGITS) > share_right(plain.scores, clips, DIGITS)


def test_self_training_changes_only_the_words_that_were_guessed():
    system, clips = (
        WordHmm(SETTINGS | {"fmllr": False, "silence": False}, {}, "none"),
        isolated(HEARD[:4], 20, seed=1),
    )
    ranking = rank(system, train(system, isolated(HEARD, 15, seed=0)), clips, HEARD)
    changed = ~np.isclose(ranking.scores, ranking.unadapted, rtol=1e-4).all(axis=0)
    assert changed.tolist() == [True, True, True, True, False]


def test_variety_counts_words_by_their_shares():
    assert variety(np.array(list("abcabc"))) == 3
    assert variety(np.array(list("aaaaaaaaab"))) == pytest.approx(1 / 0.82)


@given(st.integers(1, 200), st.integers(1, 5), st.integers(0, 1000))
def test_with_few_words_at_most_a_twentieth_of_the_guesses_change(count, words, seed):
    before, after = np.random.default_rng(seed).random((2, count, 10))
    after[:, :words] += 1
    changed = accepted(before, after) & (before.argmax(axis=1) != after.argmax(axis=1))
    assert changed.sum() <= count / 20


def test_with_many_words_any_guess_may_change_but_not_among_ten_clips():
    before, after = np.random.default_rng(0).random((2, 200, 10))
    assert accepted(before, after).all()
    assert not accepted(np.eye(10), np.eye(10)[::-1]).any()


PADDINGS = {
    "zeros": lambda sound: np.pad(sound, 4000),
    "dither": lambda sound: np.pad(sound, 4000) + np.random.default_rng(0).integers(-1, 2, len(sound) + 8000),
}


@pytest.mark.parametrize("kind", [WordHmm, PhoneHmm, Templates])
@pytest.mark.parametrize("padding", PADDINGS)
def test_padded_words_are_recognised_about_as_well(digits, kind, padding):
    plain, padded = digits.said(["theo"]), digits.said(["theo"], change=PADDINGS[padding])
    before, after = (
        share_right(rank(*digits.trained(kind), c, DIGITS).scores, c, DIGITS) for c in (plain, padded)
    )
    assert after >= before - 0.05


def test_padding_does_not_change_the_number_of_states(digits):
    def states(**change):
        system = WordHmm(DEFAULTS, {}, "speaker")
        statistics, _ = system.accumulate(0, {}, digits.said(SPEAKERS, takes=3, **change), {})
        return np.diff(system.update(0, {}, statistics)["unit_bounds"])

    # A window that straddles the word's edge is one frame more or less, which may round to a state.
    np.testing.assert_allclose(states(change=PADDINGS["zeros"]), states(), atol=1)
    # Noise leaves a faint ending in doubt. Counting all frames would nearly double the states.
    assert states(change=PADDINGS["dither"]).sum() == pytest.approx(states().sum(), rel=0.1)


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_silent_training_clips_are_left_out_and_counted(digits, kind):
    silent, system = clips_of([np.zeros(4000)] * 30, "mute", DIGITS), kind(DEFAULTS, {}, "speaker")
    model = train(system, digits.said([speaker for speaker in SPEAKERS if speaker != "theo"]), silent)
    clips = digits.said(["theo"])
    found, usual = (rank(system, each, clips, DIGITS).scores for each in (model, digits.trained(kind)[1]))
    assert share_right(found, clips, DIGITS) >= share_right(usual, clips, DIGITS) - 0.05
    assert any(remark.startswith("Left out: 30 of 530 training clips") for remark in system.remarks)


@pytest.mark.parametrize("kind", KINDS)
def test_silence_noise_and_six_words_are_none_of_these(digits, kind):
    six = np.concatenate([digits.read(word, "theo", 0) for word in "172946"])
    sounds = [np.zeros(8000), np.random.default_rng(0).normal(0, 300, 8000), six]
    others = rank(*digits.trained(kind), clips_of(sounds, list("abc"), ""), DIGITS).probabilities
    words = rank(*digits.trained(kind), digits.said(["theo"], takes=3), DIGITS).probabilities
    assert (others.sum(axis=1) < 0.5).all()
    assert (words.sum(axis=1) > 0.5).all()


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_guesses_of_new_speakers_are_about_as_sure_as_they_are_right(digits, kind):
    sureness, right = [], []
    for speaker in SPEAKERS:
        clips = replace(digits.said([speaker], takes=5), speaker=np.arange(50).astype(str))
        probabilities = rank(*digits.trained(kind, without=speaker), clips, DIGITS).probabilities
        sureness += probabilities.max(axis=1).tolist()
        right += (np.array(DIGITS)[probabilities.argmax(axis=1)] == clips.word).tolist()
    sureness, right = np.array(sureness), np.array(right)
    assert abs(sureness.mean() - right.mean()) < 0.1
    assert (sureness[~right] > 0.99).mean() < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_with_no_independent_part_still_ranks(digits, kind):
    system, model = digits.trained(kind)
    bare = {name: array for name, array in model.items() if not name.startswith((INDEPENDENT, OWN))}
    clips = digits.said(["theo"])
    before, after = (
        share_right(rank(system, each, clips, DIGITS).scores, clips, DIGITS) for each in (model, bare)
    )
    assert after > before - 0.1

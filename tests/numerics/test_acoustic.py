"""Phone and word models on made-up speech, in which every frame's true phone is known."""

from dataclasses import replace

import numpy as np
import pytest

from speechgrid_shared.training import Pass, phone_passes
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.alignment import Alignment, align, mistranscribed
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.recognisers.hmm import PhoneHmm, WordHmm, _trusted
from speechgrid_worker.recognisers.templates import Templates

SOUNDS = dict(zip("abcde", np.random.default_rng(0).normal(0, 3, (5, 6)), strict=True))
for sound in SOUNDS.values():
    sound[0] = 3  # loudness
SOUNDS["_"] = np.array([-6.0, 0, 0, 0, 0, 0])
LEXICON = {word: [list(word)] for word in ("ab", "cde", "bad", "ec", "dac", "eba")} | {
    "ec": [["e", "c"], ["e", "d"]]
}
HEARD = ["ab", "cde", "bad", "ec", "dac"]
SETTINGS = {
    "states": None,
    "mixtures": 2,
    "silence": True,
    "fmllr": True,
    "self_training": True,
    "context": True,
}
SETTINGS |= {"phones": list("abcde"), "templates": 14}


def speak(transcripts, seed=0, spoken=None):
    """The clips, and for each frame its word's place in the transcript or -1."""
    random, sequences, places = np.random.default_rng(seed), [], []
    for words in spoken or transcripts:
        sounds = [(-1, "_")]
        for place, word in enumerate(words):
            sounds += [(place, phone) for phone in word] + [(-1, "_")] * (random.random() < 0.5)
        lengths = random.integers(5, 10, len(sounds))
        means = np.array([SOUNDS[phone] for _, phone in sounds]).repeat(lengths, axis=0)
        sequences.append(means + random.standard_normal(means.shape))
        places.append(np.array([place for place, _ in sounds]).repeat(lengths))
    names, times = np.full(len(sequences), "one"), np.zeros(len(sequences))
    words = np.array(["\t".join(words) for words in transcripts])
    return Clips(Sequences.of(sequences), names, times, times, names, words), np.concatenate(places)


def isolated(words, times, seed):
    return speak([[word] for word in words * times], seed)[0]


def accuracy(recogniser, model, clips, vocabulary):
    scores = recogniser.score(model, clips.unlabelled(), vocabulary)
    return np.mean(np.array(vocabulary)[scores.argmax(axis=1)] == clips.word)


@pytest.fixture(scope="module")
def sentences():
    return speak(np.random.default_rng(1).choice(HEARD, (150, 4)).tolist())


@pytest.fixture(scope="module")
def phone_model(sentences):
    return AcousticModel.from_arrays(PhoneHmm(SETTINGS, LEXICON).train(sentences[0]))


def test_a_flat_start_finds_the_words_and_the_pauses(phone_model, sentences):
    clips, places = sentences
    assert np.mean(align(phone_model, clips, LEXICON).words == places) > 0.95


def test_alignment_takes_the_pronunciation_that_was_said(phone_model):
    clips, _ = speak([["ec"], ["ec"]], spoken=[["ec"], ["ed"]])
    inventory, contexts = phone_model.inventory, align(phone_model, clips, LEXICON).contexts
    phones = inventory.names[inventory.unit_of(inventory.position_of(contexts))]
    assert [set(part) - {""} for part in np.split(phones, clips.sequences.bounds[1:2])] == [
        {"e", "c"},
        {"e", "d"},
    ]


def test_the_filler_takes_an_unknown_word(phone_model):
    clips, places = speak([["ab", "unheard-of", "dac"]], spoken=[["ab", "cec", "dac"]])
    assert np.mean(align(phone_model, clips, LEXICON).words == places) > 0.85


def test_a_clip_too_short_for_its_transcript_fails_alone(phone_model):
    clips, _ = speak([["bad"] * 9, ["bad"]], spoken=[["ab"], ["bad"]])
    first, second = np.split(align(phone_model, clips, LEXICON).contexts, clips.sequences.bounds[1:2])
    assert (first == -1).all() and (second >= 0).all()


@pytest.mark.parametrize(("width", "refused"), [(13, [3, 4]), (39, [4])])
def test_frames_with_deltas_may_misfit_by_more(width, refused):
    clips = isolated(HEARD, 1, seed=0)
    misfit = np.repeat([0.9, 1.0, 1.1, 2.8, 6.0], clips.sequences.lengths)
    found = Alignment(np.zeros(len(misfit), int), np.zeros(len(misfit), int), misfit)
    wide = clips.with_frames(np.zeros((len(misfit), width), np.float32))
    assert np.flatnonzero(mistranscribed(found, wide)).tolist() == refused


def test_phone_models_recognise_a_word_never_heard(phone_model):
    clips = isolated(["eba", "bad"], 10, seed=2)
    assert accuracy(PhoneHmm(SETTINGS, LEXICON), phone_model.to_arrays(), clips, sorted(LEXICON)) == 1


@pytest.mark.parametrize("step", [Pass(2, realign=True), Pass(1, realign=True, tie=True)])
def test_the_statistics_of_shards_add_up_to_the_whole(phone_model, sentences, step):
    def observed(clips):
        start = training.begin(phone_model.inventory, clips, LEXICON)
        return training.accumulate(phone_model, clips, LEXICON, step, start)[0]

    clips = sentences[0]
    parts = observed(clips.take(range(3))) + observed(clips.take(range(3, len(clips))))
    for found, expected in zip(parts, observed(clips), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-2)


def test_tying_tells_apart_the_contexts_that_differ(monkeypatch):
    monkeypatch.setitem(SOUNDS, "A", SOUNDS["a"] + [0, 4, 0, 0, 0, 0])  # how "a" sounds after "c"
    lexicon = {word: [list(word)] for word in ("ba", "ca", "da")}
    clips, _ = speak([["ba"], ["ca"], ["da"]] * 250, spoken=[["ba"], ["cA"], ["da"]] * 250)
    inventory = Inventory.of(dict.fromkeys("abcd", 3))
    passes = phone_passes(1, adapt=False, context=True)
    model, _ = training.train(inventory, clips, lexicon, passes, training.begin(inventory, clips, lexicon))
    after = {
        word[0]: model.states_of(np.array(ways[0]))[3:].tolist()
        for word, ways in inventory.spell(lexicon).items()
    }
    assert after["b"] != after["c"] != after["d"]


def test_fmllr_undoes_an_affine_distortion(phone_model, sentences):
    clips, random = sentences[0], np.random.default_rng(3)
    states = phone_model.states_of(align(phone_model, clips, LEXICON).contexts)
    frames = clips.sequences.frames @ (np.eye(6) + random.normal(0, 0.2, (6, 6))) + 1.5
    distorted = clips.with_frames(frames.astype(np.float32))
    restored = fmllr.transformed(distorted, fmllr.estimate(phone_model, distorted, states))

    def fit(each):
        densities = phone_model.mixtures.log_densities(each.sequences.frames)
        return densities[states, np.arange(len(states))][states >= FIRST_SPEECH_STATE].mean()

    assert fit(distorted) < fit(clips) - 3
    assert fit(restored) > fit(clips) - 0.5


def test_map_moves_towards_the_speaker_by_how_much_it_hears(phone_model, sentences):
    def shift(count):
        clips = sentences[0].take(range(count))
        contexts = align(phone_model, clips, LEXICON).contexts
        adapted = training.map_adapted(
            phone_model, clips.with_frames(clips.sequences.frames + 1), contexts, 2
        )
        return (adapted.mixtures.collapsed().means - phone_model.mixtures.collapsed().means).mean()

    assert 0 < shift(2) < 0.5 < shift(150) < 1.1


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_whole_word_recognisers_rank_the_true_word_first(kind):
    recogniser = kind(SETTINGS, {})
    model = recogniser.train(isolated(HEARD, 15, seed=4))
    assert accuracy(recogniser, model, isolated(HEARD, 8, seed=5), [*HEARD, "untrained"]) > 0.9


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_labelled_adaptation_teaches_a_speakers_own_way(kind):
    recogniser = kind(SETTINGS | {"fmllr": False, "self_training": False}, {})
    model = recogniser.train(isolated(["bad", "bed"], 15, seed=4))
    own_way, tested = (speak([["bad"]] * 30, seed, [["bcd"]] * 30)[0] for seed in (6, 7))
    before, after = (
        recogniser.score(each, tested, ["bad"]).mean() for each in (model, recogniser.adapt(model, own_way))
    )
    assert after > before + 5


def test_a_clip_shorter_than_its_word_still_gets_a_score():
    recogniser, clips = WordHmm(SETTINGS | {"states": 8}, {}), isolated(HEARD, 10, seed=4)
    short = replace(clips.take([0]), sequences=Sequences.of([clips.sequences.frames[10:12]]))
    assert (recogniser.score(recogniser.train(clips), short, HEARD) > -1e4).all()


def test_a_word_guessed_too_often_gives_only_its_surest_guesses():
    scores = np.zeros((20, 2))
    scores[:15, 0], scores[15:, 1] = np.arange(15, 0, -1), 1
    assert np.flatnonzero(_trusted(scores, np.ones(20))).tolist() == [*range(8), *range(15, 19)]


def test_templates_pass_over_the_silence_around_a_word():
    def padded(clips, seed):
        random = np.random.default_rng(seed)

        def pause():
            return SOUNDS["_"] + random.normal(0, [1, 4, 4, 4, 4, 4], (random.integers(1, 80), 6))

        frames = (np.vstack([pause(), word, pause()]) for word in clips.sequences)
        return replace(clips, sequences=Sequences.of(frames))

    recogniser = Templates(SETTINGS, {})
    model = recogniser.train(padded(isolated(HEARD, 4, seed=1), seed=2))
    assert accuracy(recogniser, model, padded(isolated(HEARD, 10, seed=3), seed=4), HEARD) > 0.95

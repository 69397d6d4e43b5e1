"""Phone and word models on made-up speech, in which every frame's true phone is known."""

from dataclasses import replace

import numpy as np
import pytest

from speechgrid_shared.errors import InputError
from speechgrid_shared.training import Pass
from speechgrid_worker.features.silence import EDGE_FRAMES, LOG_LEAST_ENERGY
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.alignment import Alignment, align, mistranscribed
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.hmm_adaptation import _trusted
from speechgrid_worker.systems.phone_hmm import PhoneHmm
from speechgrid_worker.systems.templates import Templates
from speechgrid_worker.systems.word_hmm import WordHmm
from tests.systems.made_up import HEARD, LEXICON, SETTINGS, SOUNDS, accuracy, isolated, rank, speak, train


@pytest.fixture(scope="module")
def sentences():
    return speak(np.random.default_rng(1).choice(HEARD, (150, 4)).tolist())


@pytest.fixture(scope="module")
def phone_model(sentences):
    return AcousticModel.from_arrays(train(PhoneHmm(SETTINGS, LEXICON, "none"), sentences[0]))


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
    assert accuracy(PhoneHmm(SETTINGS, LEXICON, "none"), phone_model.to_arrays(), clips, sorted(LEXICON)) == 1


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
    system = PhoneHmm(SETTINGS | {"mixtures": 1, "fmllr": False}, lexicon, "none")
    model = AcousticModel.from_arrays(train(system, clips))
    after = {
        word[0]: model.states_of(np.array(ways[0]))[3:].tolist()
        for word, ways in model.inventory.spell(lexicon).items()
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
        return (adapted.mixtures.collapsed.means - phone_model.mixtures.collapsed.means).mean()

    assert 0 < shift(2) < 0.5 < shift(150) < 1.1


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_whole_word_recognisers_rank_the_true_word_first(kind):
    system = kind(SETTINGS, {}, "speaker")
    model = train(system, isolated(HEARD, 15, seed=4))
    assert accuracy(system, model, isolated(HEARD, 8, seed=5), [*HEARD, "untrained"]) > 0.9


@pytest.mark.parametrize("kind", [WordHmm, Templates])
def test_labelled_adaptation_teaches_a_speakers_own_way(kind):
    system = kind(SETTINGS | {"fmllr": False, "self_training": False}, {}, "none")
    model = train(system, isolated(["bad", "bed"], 15, seed=4))
    own_way, tested = (speak([["bad"]] * 30, seed, [["bcd"]] * 30)[0] for seed in (6, 7))
    before, after = (
        rank(system, model, tested, ["bad"], labelled).scores.mean() for labelled in (None, own_way)
    )
    assert after > before + 5


def test_a_clip_shorter_than_its_word_still_gets_a_score():
    system, clips = WordHmm(SETTINGS | {"states": 8}, {}, "none"), isolated(HEARD, 10, seed=4)
    short = replace(clips.take([0]), sequences=Sequences.of([clips.sequences.frames[10:12]]))
    assert (rank(system, train(system, clips), short, HEARD).scores > -1e4).all()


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

    system = Templates(SETTINGS, {}, "none")
    model = train(system, padded(isolated(HEARD, 4, seed=1), seed=2))
    assert accuracy(system, model, padded(isolated(HEARD, 10, seed=3), seed=4), HEARD) > 0.95


@pytest.mark.parametrize("kind", [WordHmm, PhoneHmm, Templates])
def test_shards_of_whole_speakers_train_the_model_that_one_shard_does(kind):
    shards = [replace(isolated(HEARD, 12, seed), speaker=np.full(60, f"s{seed}")) for seed in (1, 2)]
    whole = Clips.from_arrays(*(shard.to_arrays() for shard in shards))
    system, tested = kind(SETTINGS, LEXICON, "speaker"), isolated(HEARD, 2, seed=3)
    apart, together = (rank(system, train(system, *parts), tested, HEARD) for parts in (shards, [whole]))
    # Sums in another order round differently, which can move the edge of a state by a frame: a nat or so.
    np.testing.assert_allclose(apart.scores, together.scores, atol=2)


def test_a_guide_gives_its_phones_and_its_first_alignment(phone_model):
    system = PhoneHmm(SETTINGS | {"guided": True}, LEXICON, "none")
    clips, places = speak([["ab", "bad"]] * 20)
    guided = AcousticModel.from_arrays(train(system, clips, model=phone_model.to_arrays()))
    assert guided.inventory.names.tolist() == phone_model.inventory.names.tolist()
    assert np.mean(align(guided, clips, LEXICON).words == places) > 0.95


def test_too_many_states_fail_with_their_cause():
    with pytest.raises(InputError, match=r"no training clip of 'ab' aligns: .* 100 states"):
        train(WordHmm(SETTINGS | {"states": 100}, {}, "speaker"), isolated(HEARD, 3, seed=0))


def test_one_word_that_never_aligns_fails_the_training():
    clips = isolated(["ab", "cdecdecde"], 5, seed=0)
    with pytest.raises(InputError, match="no training clip of 'ab' aligns"):
        train(WordHmm(SETTINGS | {"states": 40}, {}, "speaker"), clips)


@pytest.mark.parametrize("guided", [False, True])
def test_transcripts_that_never_align_fail_the_training(phone_model, guided):
    clips, _ = speak([["bad"] * 9] * 4, spoken=[["ab"]] * 4)
    system = PhoneHmm(SETTINGS | {"guided": guided}, LEXICON, "none")
    with pytest.raises(InputError, match="no training clip aligns"):
        train(system, clips, model=phone_model.to_arrays() if guided else None)


def test_clips_that_do_not_align_are_counted_over_all_shards():
    shard, _ = speak([["bad"] * 9, *[["bad"]] * 9], spoken=[["ab"], *[["bad"]] * 9])
    system = PhoneHmm(SETTINGS, LEXICON, "speaker")
    train(system, shard, shard)
    assert "Left out: 2 of 20 training clips, which did not align" in system.remarks


def test_alignment_keeps_its_times_across_digital_silence(phone_model):
    clips, _ = speak([["ab", "dac"]] * 3)
    silence = np.zeros((50, 6))
    silence[:, 0] = LOG_LEAST_ENERGY
    padded = (np.vstack([silence, frames[:EDGE_FRAMES], frames]) for frames in clips.sequences)
    system, model = PhoneHmm(SETTINGS, LEXICON, "none"), phone_model.to_arrays()
    plain, late = (
        system.align(model, each) for each in (clips, replace(clips, sequences=Sequences.of(padded)))
    )
    assert len(plain["words"]) == 6
    for tier in ("words", "phones"):
        np.testing.assert_array_equal(late[tier], plain[tier] + np.array([0, 0, 1, 1]) * (50 + EDGE_FRAMES))


@pytest.mark.parametrize("kind", [WordHmm, PhoneHmm, Templates])
def test_frames_need_no_energy_in_their_first_column(kind):
    def turned(clips):
        frames = clips.sequences.frames
        return replace(clips.with_frames(frames[:, ::-1].copy()), energy=frames[:, 0].copy())

    system, examples, tested = (
        kind(SETTINGS, LEXICON, "speaker"),
        isolated(HEARD, 8, 1),
        isolated(HEARD, 2, 2),
    )
    usual = rank(system, train(system, examples), tested, HEARD)
    found = rank(system, train(system, turned(examples)), turned(tested), HEARD)
    np.testing.assert_allclose(found.scores, usual.scores, rtol=1e-3)

import io

import numpy as np
import pytest
import python_speech_features
import pywt
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_shared.audio import read_stretches
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features import reference
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.features.normalise import Cmvn, moments_of, normalised, prior_of
from speechgrid_worker.features.silence import EDGE_FRAMES
from speechgrid_worker.features.wavelet import WAVELET, leaves, wavelet_cepstra
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.loudness import audible
from speechgrid_worker.models.sequences import Sequences


def noise(count, seed=0):
    return (3000 * np.random.default_rng(seed).standard_normal(count)).astype(np.float32)


def wav(samples, rate, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, **{"format": "WAV", "subtype": "FLOAT", **options})
    file.seek(0)
    file.name = "sound"
    return file


@given(st.integers(1, 30_000), st.sampled_from([8000, 11025, 16000]))
def test_mfcc_equals_python_speech_features_defaults(count, rate):
    samples = noise(count, count)
    expected = python_speech_features.mfcc(samples.astype(float), rate)
    np.testing.assert_allclose(mfcc(samples, FrontEnd(rate=rate)), expected, atol=1e-3)


def test_mfcc_equals_python_speech_features_on_real_speech(speech_data):
    files = [
        *sorted(speech_data.glob("librispeech/audio/*/*/*.ogg"))[::60],
        *sorted(speech_data.glob("fsdd/*/*.wav"))[::300],
    ]
    assert files
    for file in files:
        samples, rate = soundfile.read(file, dtype="int16")
        expected = python_speech_features.mfcc(samples.astype(float), rate)
        np.testing.assert_allclose(mfcc(samples.astype(np.float32), FrontEnd(rate=rate)), expected, atol=1e-3)


@pytest.mark.parametrize(
    "front_end",
    [
        FrontEnd(rate=48000),
        FrontEnd(rate=44100, taper="hamming"),
        FrontEnd(window=0.04, step=0.005, coefficients=20),
    ],
)
def test_mfcc_follows_its_settings(front_end):
    np.testing.assert_allclose(
        mfcc(noise(9000), front_end), reference.mfcc(noise(9000), front_end), atol=1e-3
    )


def test_a_window_is_not_truncated_at_a_high_rate():
    late_click = np.zeros(1200, np.float32)
    late_click[1000] = 1000
    assert mfcc(late_click, FrontEnd(rate=48000))[0, 0] > 10


def test_digital_silence_equals_python_speech_features():
    expected = python_speech_features.mfcc(np.zeros(800))
    np.testing.assert_allclose(mfcc(np.zeros(800, np.float32), FrontEnd()), expected, atol=1e-3)


@pytest.mark.parametrize("feature", [mfcc, wavelet_cepstra])
@given(count=st.integers(0, 1500), loudness=st.sampled_from([0, 1]))
def test_any_input_gives_the_same_finite_frames(feature, count, loudness):
    frames = feature(noise(count) * np.float32(loudness), FrontEnd())
    assert frames.shape == (FrontEnd().frames_in(count), 13)
    assert np.isfinite(frames).all()


@given(st.integers(1, 20))
def test_deltas_equal_python_speech_features(count):
    statics = noise(count * 3).reshape(count, 3) / 3000
    first = python_speech_features.delta(statics, 2)
    expected = np.hstack([statics, first, python_speech_features.delta(first, 2)])
    np.testing.assert_allclose(with_deltas(statics, 2), expected, atol=1e-5)


def test_wavelet_bands_equal_pywavelets_away_from_the_edges():
    signal = noise(1 << 14) / 3000
    tree = pywt.WaveletPacket(signal.astype(float), WAVELET, "periodization", 6)
    for (depth, place), coefficients in leaves(signal, 16000):
        expected = tree.get_level(depth, "freq")[place].data
        np.testing.assert_allclose(coefficients[40:-40], expected[40:-40], atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_wavelet_bands_tile_the_spectrum_and_widen(rate):
    bands = [band for band, _ in leaves(noise(100), rate)]
    edges = [(place / 2**depth, (place + 1) / 2**depth) for depth, place in bands]
    assert [low for low, _ in edges] + [1] == [0] + [high for _, high in edges]
    assert [depth for depth, _ in bands] == sorted((depth for depth, _ in bands), reverse=True)


def clip_of(frames):
    names = np.array(["a"])
    return Clips(Sequences.of([frames]), names, np.zeros(1), np.zeros(1), names, names)


def test_normalising_measures_the_speech_and_not_the_silence():
    speech = noise(6000).reshape(-1, 3) / 3000 + 15
    padded = np.vstack([speech, np.full((900, 3), -36, np.float32)])
    alone, within = (normalised(clip_of(frames), "speaker").sequences.frames for frames in (speech, padded))
    np.testing.assert_allclose(within[: len(speech)], alone, atol=1e-5)
    np.testing.assert_allclose([alone.mean(), alone.std()], [0, 1], atol=1e-3)


def test_one_word_is_normalised_mostly_by_the_prior():
    speech = noise(60_000).reshape(-1, 3) / 3000
    prior = prior_of(clip_of(speech), "speaker")
    assert normalised(clip_of(speech[:20] + 2), "speaker", prior).sequences.frames.mean() > 1.3


def test_conditional_cmvn_takes_out_the_voice_and_leaves_the_word():
    word = noise(9000).reshape(-1, 3) / 6000 + 1.5
    voiced = 2 * word - 1
    cmvn = Cmvn.matching(moments_of(voiced), expected=moments_of(word))
    np.testing.assert_allclose(cmvn.apply(clip_of(voiced)).sequences.frames, word, atol=1e-4)


@given(st.integers(1, 60), st.integers(0, 60))
def test_padding_leaves_the_frames_of_the_sound_as_they_were(steps_before, sound_steps):
    front_end = FrontEnd()
    sound = noise(400 + 160 * (sound_steps + 1))
    padded = np.pad(sound, (160 * (steps_before + 2), 0))
    plain, found = (with_deltas(mfcc(each, front_end), 2) for each in (sound, padded))
    np.testing.assert_allclose(audible(clip_of(found)).sequences.frames, plain, atol=1e-3)


def test_a_plugins_own_floor_is_digital_silence_and_a_steady_tone_is_not():
    sound = noise(90).reshape(-1, 3) / 3000 + 15
    padded = with_deltas(np.vstack([sound, np.zeros((20, 3), np.float32)]), 2)
    assert audible(clip_of(padded)).sequences.lengths == len(sound) - EDGE_FRAMES
    assert audible(clip_of(np.full((30, 3), 15.0))).sequences.lengths == 30


def test_stretches_are_cut_mixed_down_and_on_the_int16_scale():
    stereo = np.column_stack([np.linspace(0, 0.5, 8000), np.full(8000, 0.25)])
    mixed, right, early = read_stretches(
        wav(stereo, 8000), [(None, 0.5, 0.75), (1, 0.5, 1.0), (0, 0, 0.1)], 8000
    )
    np.testing.assert_allclose(mixed, stereo[4000:6000].mean(axis=1) * 32768, rtol=1e-5)
    np.testing.assert_array_equal(right, np.full(4000, 8192))
    np.testing.assert_allclose(early, stereo[:800, 0] * 32768, rtol=1e-5)


def test_other_rates_are_resampled():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    (samples,) = read_stretches(wav(tone(44100), 44100), [(None, 0, 1)], 16000)
    np.testing.assert_allclose(samples[200:-200] / 32768, tone(16000)[200:-200], atol=1e-3)


def test_audio_that_is_not_numbers_is_refused_by_name():
    with pytest.raises(InputError, match=r"sound: .* not numbers"):
        list(read_stretches(wav(np.full(100, np.nan), 8000), [(None, 0, 0.01)], 8000))

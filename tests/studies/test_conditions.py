"""Conditions, learning curves and groups: what is done to the sound, and what is trained again."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import correlate, welch

from speechgrid_coordinator.experiment_file import load
from speechgrid_shared.effects import Codec
from speechgrid_shared.errors import InputError
from speechgrid_worker.conditions import noise, rooms
from speechgrid_worker.conditions.codecs import transcoded
from tests.studies.in_process import run_study

RATE = 16000
SPEAKERS = {"speaker": ["f1", "f2", "f3", "m1", "m2"]}


@pytest.fixture(scope="module")
def speech(demo_corpus):
    return soundfile.read(demo_corpus / "m1" / "m1_01.ogg", dtype="float32")[0] * 32768


def decibels(first, second):
    return 10 * np.log10(np.mean(first**2) / np.mean(second**2))


def lag(changed, original):
    return correlate(changed, original).argmax() - len(original) + 1


@pytest.mark.parametrize("snr", [-5, 0, 20])
@pytest.mark.parametrize("pause", [0, 3])
def test_the_ratio_is_that_of_the_speech_however_long_the_pauses(snr, pause):
    random, time = np.random.default_rng(0), np.arange(RATE) / RATE
    burst = (3000 * np.sin(2 * np.pi * 220 * time) * (1.2 + np.sin(2 * np.pi * 4 * time))).astype(np.float32)
    clean, spoken = np.pad(burst, pause * RATE), slice(pause * RATE, (pause + 1) * RATE)
    added = noise.mixed(clean, noise.coloured("pink", len(clean), RATE, random), snr, RATE) - clean
    assert decibels(burst, added[spoken]) == pytest.approx(snr, abs=0.1)


def test_silence_stays_silent_and_padded_noise_is_never_drawn_from_its_zeros():
    random = np.random.default_rng(0)
    assert not noise.mixed(np.zeros(800, np.float32), np.ones(800, np.float32), 0, RATE).any()
    clip = np.pad(1000 * random.standard_normal(2560, np.float32), (0, 25600))
    assert len(noise.without_silence(clip)) == 2560


def test_pink_noise_loses_three_decibels_an_octave():
    hertz, power = welch(noise.coloured("pink", 20 * RATE, RATE, np.random.default_rng(0)), RATE)
    assert np.polyfit(np.log2(hertz[4:-4]), 10 * np.log10(power[4:-4]), 1)[0] == pytest.approx(-3, abs=0.2)


@pytest.mark.parametrize("decay", [0.2, 0.5, 1.5])
def test_a_room_decays_as_asked_and_shifts_no_word(speech, decay):
    response = rooms.simulated_response(decay, RATE, np.random.default_rng(1))
    curve = 10 * np.log10(np.cumsum(response[::-1].astype(float) ** 2)[::-1] / np.sum(response**2))
    fitted = np.flatnonzero((curve < -5) & (curve > -35))  # Schroeder's T30
    assert -60 / np.polyfit(fitted / RATE, curve[fitted], 1)[0] == pytest.approx(decay, rel=0.15)
    emphasised = np.diff(speech)
    wet = rooms.reverberated(emphasised, np.pad(response, (300, 0)))  # as if measured from afar
    assert (len(wet), lag(wet, emphasised)) == (len(emphasised), 0)


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize(
    "codec", [Codec("telephone"), Codec("gsm"), Codec("opus"), Codec("mp3", 16000)], ids=repr
)
def test_a_codec_changes_the_sound_but_not_its_time(speech, codec, rate):
    samples = speech[: 3 * rate]
    coded = transcoded(samples, rate, codec)
    assert len(coded) == len(samples) and abs(lag(coded, samples)) <= 1
    assert 0 < decibels(samples, coded - samples) < 40
    assert len(transcoded(samples[:40], rate, codec)) == 40


@pytest.fixture(scope="module")
def hum(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("hum"), np.random.default_rng(0)
    for name in "abc":
        soundfile.write(folder / f"{name}.wav", 0.1 * random.standard_normal(RATE), RATE)
    return folder


STUDIES = {
    "recognition": {"corpus": "c", "most_frequent": 6, "split": {"test": {"speaker": "m1"}}},
    "gibberish": {"corpus": "c", "tasks": {"t": ["the", "a"]}, "mixtures": 1},
    "training-data": {
        "support": {"corpus": "c", "speakers": 3},
        "target": {"corpus": "c", "speakers": "m1", "test": 20, "min_phones": 3},
        "features": "mfcc",
    },
}


def trained(jobs):
    scoring_alone = {job.key for job in jobs if job.kind == "likelihood" and job.params.model}
    return {job.key for job in jobs if job.kind in ("train", "update", "likelihood", "cut")} - scoring_alone


@pytest.mark.parametrize("kind", STUDIES)
def test_a_condition_tests_the_same_words_worse_and_trains_nothing_again(demo_corpus, store, hum, kind):
    corpus, study = {"path": demo_corpus, "include": SPEAKERS}, {"kind": kind, **STUDIES[kind]}
    conditions = {"clean": {}, "bad": [{"speed": 1.1, "reverb": "0.4s"}, {"noise": hum, "snr": "-5 dB"}]}
    _, plain = run_study(study, store, c=corpus)
    outcome, jobs = run_study(study | {"conditions": conditions}, store, c=corpus)
    assert trained(jobs) == trained(plain)
    clean, bad = (store.table(cell.scores).to_pandas() for cell in outcome.cells)
    assert clean[["recording", "start", "word"]].equals(bad[["recording", "start", "word"]])
    if kind == "gibberish":
        tested = clean.role == "test"
        assert bad.score[tested].mean() < clean.score[tested].mean()
        np.testing.assert_allclose(
            bad.score[clean.role == "train"], clean.score[clean.role == "train"], rtol=1e-5
        )
    else:
        assert bad["rank"].mean() > clean["rank"].mean()


def test_training_with_noise_uses_other_clips(demo_corpus, store, hum):
    study = {"kind": "recognition", **STUDIES["recognition"], "recogniser": "dtw"}
    study["conditions"] = {
        "hum": {"noise": hum, "snr": 5, "train": True},
        "talk": {"noise": "babble", "snr": 5},
    }
    _, jobs = run_study(study, store, c={"path": demo_corpus, "include": SPEAKERS})
    clips = {
        job.params.effects.side: set(store.audio_files(effect.clips.audio))
        for job in jobs
        if job.kind == "features"
        for effect in job.params.effects.chain
        if hasattr(effect, "clips")
    }
    assert (len(clips["test"]), len(clips["train"])) == (2, 1) and not clips["test"] & clips["train"]


def test_sweeps_and_groups_reach_the_tables(coordinator, demo_corpus, tmp_path):
    words = {
        "kind": "recognition",
        "train": {"corpus": "c", "exclude": {"speaker": ["f1", "m1"]}},
        "test": {"corpus": "c", "include": {"speaker": ["f1", "m1"]}},
        "most_frequent": 8,
        "conditions": {"clean": None, "white": {"noise": "white", "snr": [10, -5]}},
        "train_size": {"speakers": [1, 3], "draws": 2},
        "by": "sex",
    }
    common = {
        "kind": "gibberish",
        **STUDIES["gibberish"],
        "train_size": {"speakers": [1, 2]},
        "seeds": [0, 1],
    }
    corpora = {"c": {"path": str(demo_corpus), "include": SPEAKERS}}
    (tmp_path / "e.yaml").write_text(
        json.dumps({"corpora": corpora, "experiments": {"w": words, "g": common}})
    )
    coordinator("submit", "e.yaml")
    table = pd.read_csv(tmp_path / "results/w/table.csv").query("fold == 'all'").fillna({"snr": 99})
    accuracy = table.set_index(["snr", "train_speakers"]).accuracy
    assert len(accuracy) == 6 and accuracy[99, 3] > accuracy[-5, 3]
    assert set(pd.read_csv(tmp_path / "results/w/groups.csv").value) == {"f", "m"}
    assert sorted(pd.read_csv(tmp_path / "results/g/table.csv").train_speakers) == [1, 2]


def test_a_pretrained_models_layer_gives_frames_once_for_all_units(demo_corpus, store):
    pytest.importorskip("onnxruntime", reason="needs the extra 'pretrained'")
    study = {"kind": "recognition", **STUDIES["recognition"], "recogniser": ["word-hmm", "phone-hmm"]}
    study["features"] = {"kind": "embedding", "model": "openai/whisper-tiny", "layer": 2, "dimensions": 24}
    recordings = [f"{speaker}_0{take}" for speaker in ("m1", "m2", "m3") for take in (1, 2, 3)]
    outcome, jobs = run_study(study, store, c={"path": demo_corpus, "include": {"recording": recordings}})
    assert sum(job.kind == "embed" for job in jobs) == 1
    for cell in outcome.cells:
        assert store.arrays(cell.model)["means"].shape[1] == 24
        assert (store.table(cell.scores)["rank"].to_numpy() == 1).mean() > 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"conditions": {"a": {"noise": "white"}}}, "'noise' and 'snr' go together"),
        ({"conditions": {"a": {"codec": "gsm", "bitrate": 13}}}, "only opus and mp3"),
        ({"conditions": {"a": {"reverb": "500"}}}, "10"),
        ({"train_size": {"draws": 2}}, "either 'speakers' or 'minutes'"),
        ({"features": {"kind": "embedding", "model": "x"}}, "need a 'model' and a 'layer'"),
        ({"features": {"layer": 3}}, "'layer' does not apply to features of kind mfcc"),
        ({"train": "c"}, "either a 'corpus', or both"),
    ],
)
def test_refusals_name_the_cause(demo_corpus, settings, message):
    study = {"kind": "recognition", "corpus": "c", **settings}
    with pytest.raises(InputError, match=message):
        load({"corpora": {"c": {"path": demo_corpus}}, "experiments": {"e": study}})

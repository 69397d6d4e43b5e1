import numpy as np
import pandas as pd
import pytest
import soundfile
from python_speech_features import mfcc

import speechgrid

WORDS = ["the", "and", "of"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def source(demo_corpus):
    common = {"kind": "gibberish", "protocol": "paper", "tasks": {"Two": ["the", "a"]}, "mixtures": [1, 2]}
    words = {"kind": "recognition", "words": WORDS, "split": {"test": {"speaker": "m1"}}}
    return {
        "corpora": {"demo": {"path": demo_corpus, "include": {"speaker": ["f1", "m1", "m2"]}}},
        "experiments": {
            "common": {"corpus": "demo", **common},
            "words": {"corpus": "demo", "recogniser": ["word-hmm", "phone-hmm", "dtw"], **words},
        },
    }


@pytest.fixture(scope="module")
def run(source, store):
    return speechgrid.run(source, store=store, progress=False)


def samples_of(word, demo_corpus):
    (file,) = demo_corpus.glob(f"*/{word.recording}.ogg")
    return soundfile.read(file, start=round(word.start * 16000), stop=round(word.end * 16000))[0]


def test_tables_are_those_of_the_saved_files(run, tmp_path):
    assert run.save(tmp_path).is_file()
    assert list(run) == ["common", "words"]
    saved = pd.read_csv(tmp_path / "common" / "sweep.csv")
    assert run["common"].tables["sweep"].test.tolist() == pytest.approx(saved.test.tolist())


def test_the_word_frame_adds_up_to_the_table(run):
    words = run["words"].words()
    accuracy = (words["rank"] == 1).groupby(words.recogniser).mean().compute()
    table = run["words"].table.query("fold == 'all'").set_index("recogniser")
    assert accuracy.to_dict() == pytest.approx(table.accuracy.to_dict())


def test_a_run_can_be_opened_later_from_the_commands_store(run, store, monkeypatch):
    monkeypatch.setenv("SPEECHGRID_STORE", str(store))
    pd.testing.assert_frame_equal(speechgrid.open_run(run.id)["common"].table, run["common"].table)


def test_hmmlearn_gives_a_word_the_score_that_we_gave_it(run, demo_corpus):
    converted = run["common"].model(task="Two", mixtures=2).to_hmmlearn()
    for word in run["common"].words().query("mixtures == 2").compute().head().itertuples():
        frames = mfcc(samples_of(word, demo_corpus) * 32768)
        assert converted.score(frames) / len(frames) == pytest.approx(word.score, abs=0.01)


@pytest.mark.parametrize("recogniser", ["word-hmm", "phone-hmm"])
def test_each_word_of_a_recogniser_converts_to_its_own_left_to_right_model(run, recogniser):
    models = [run["words"].model(recogniser=recogniser).to_hmmlearn(word) for word in WORDS]
    for own, model in enumerate(models):
        assert not np.tril(model.transmat_, -1).any()
        typical = (model.weights_[..., None] * model.means_).sum(axis=1).repeat(3, axis=0)
        assert np.argmax([other.score(typical) for other in models]) == own


def test_a_model_recognises_new_files(run, demo_corpus, tmp_path):
    words = run["words"].words().compute()
    said = words[words.recogniser == "word-hmm"]  # enough of one speaker for the model to adapt
    truth = {}
    for word in said.itertuples():
        soundfile.write(file := tmp_path / f"{len(truth)}.wav", samples_of(word, demo_corpus), 16000)
        truth[str(file)] = word.word
    best = run["words"].model().recognise(truth, same_speaker=True).query("rank == 1")
    assert best.file.tolist() == list(truth)
    assert (best.word == best.file.map(truth)).mean() > 0.8


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda run: run["common"].model(tsak="Two"), "did you mean 'task'"),
        (lambda run: run["common"].model(mixtures=7), "expected 1 or 2"),
        (lambda run: run["common"].model().recognise("a.wav"), "a.wav: cannot be read"),
        (lambda run: run["words"].model().to_hmmlearn(), "name a word"),
        (lambda run: run["words"].model().to_hmmlearn("thee"), "did you mean 'the'"),
        (lambda run: run["words"].model(recogniser="dtw").to_hmmlearn("the"), "GMM-HMM"),
        (lambda run: speechgrid.run({"corpora": {}, "experiment": {}}), "did you mean 'experiments'"),
    ],
)
def test_misuse_is_named(run, call, cause):
    with pytest.raises(speechgrid.InputError, match=cause):
        call(run)

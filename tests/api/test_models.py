"""Models that travel: each is exported, its store and corpus are deleted, and it answers as it did."""

import json
import shutil
import tempfile
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import speechgrid
from speechgrid.cli import COMMANDS
from speechgrid.model import Model
from speechgrid_coordinator import submit
from speechgrid_coordinator.cli import application
from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import from_options
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.models import retraining
from speechgrid_coordinator.models.aligning import align_corpus
from speechgrid_coordinator.models.file import read_model, write_model
from speechgrid_coordinator.models.stored import latest_source
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_shared.store import Store
from tests.api.clips import clips_of
from tests.studies.in_process import finish

WORDS = ["and", "garden", "the"]
ALONE = {"features": {"normalise": "none"}, "fmllr": False, "self_training": False}
RECOGNITION = {"kind": "recognition", "corpus": "demo", "words": WORDS}
EXPERIMENTS = {
    "words": {
        **RECOGNITION,
        **ALONE,
        "recogniser": ["word-hmm", "phone-hmm", "dtw"],
        "mixtures": 2,
        "split": {"test": {"speaker": "m1"}},
    },
    "swept": {**RECOGNITION, "recogniser": "dtw", "templates": [1, 1000], "split": "leave-one-speaker-out"},
    "common": {"kind": "gibberish", "corpus": "demo", "tasks": {"The": ["the"]}, "mixtures": [1, 2]},
    "speech": {
        "kind": "transcription",
        "train": {"corpus": "demo", "exclude": {"speaker": "m1"}},
        "test": {"corpus": "demo", "include": {"speaker": "m1"}},
        "systems": {"ours": {"recogniser": "phone-hmm", "lm_weight": 12, "pronunciations": "letters"}},
    },
}
EXPORTS = {
    "word-hmm": ["words"],
    "phone-hmm": ["words", "--recogniser", "phone-hmm"],
    "dtw": ["words", "--recogniser", "dtw"],
    "gibberish": ["common", "--label", "mixtures=2"],
    "continuous": ["speech", "--system", "ours"],
}


def command(name, *arguments):
    """In this process, so bad input raises."""
    app = application({name: COMMANDS[name]})
    return CliRunner().invoke(app, [name, *map(str, arguments)], catch_exceptions=False).stdout


def recorded(corpus, experiments, store):
    file = load({"corpora": {"demo": corpus}, "experiments": experiments})
    records = [
        ExperimentRecord(name, each.kind, each.settings.model_dump(mode="json"), finish(plan, store)[0])
        for (name, each), plan in zip(
            file.experiments.items(), submit.plans(file, store).values(), strict=True
        )
    ]
    corpora = {"demo": file.corpora["demo"].model_dump(mode="json")}
    store.put_run("first", RunRecord("first", records, corpora).to_json())
    return speechgrid.open_run(store=store.url)


@pytest.fixture(scope="module")
def made(demo_corpus, tmp_path_factory):
    home, away = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("away")
    for voice in ("f1", "m1", "m2"):
        shutil.copytree(demo_corpus / voice, home / "corpus" / voice)
    store = Store(home / "store")
    run = recorded({"path": home / "corpus"}, EXPERIMENTS, store)
    for name, (experiment, *options) in EXPORTS.items():
        command("export", experiment, away / name, *options, "--store", store.url)
    words = {name: run[name].words().compute() for name in ("words", "swept", "common")}
    errors = run["speech"].table.iloc[0]
    whole = {
        name: Model(finish(retraining.plan(latest_source(store, None, name), {}), store)[0])
        for name in ("swept", "common")
    }
    shutil.rmtree(home)
    return SimpleNamespace(folder=away, words=words, errors=errors, whole=whole)


@pytest.fixture(scope="module")
def garden(made, demo_corpus):
    return clips_of(made.words["words"].query("word == 'garden'"), demo_corpus)[0]


@pytest.mark.parametrize("recogniser", ["word-hmm", "phone-hmm", "dtw"])
def test_a_recogniser_gives_the_guesses_of_its_experiment(made, demo_corpus, recogniser):
    words = made.words["words"].query("recogniser == @recogniser")
    model = speechgrid.load_model(made.folder / recogniser)
    best = model.recognise(clips_of(words, demo_corpus), sample_rate=16000, same_speaker=True).query(
        "rank == 1"
    )
    assert best.word.tolist() == words.guess.tolist()
    assert best.probability.tolist() == pytest.approx(words.guess_probability.tolist(), abs=1e-3)
    assert (model.labels["recogniser"], model.origin["experiment"]) == (recogniser, "words")


def test_a_gibberish_model_gives_the_scores_of_its_experiment(made, demo_corpus):
    words = made.words["common"].query("mixtures == 2").head(20)
    model = speechgrid.load_model(made.folder / "gibberish")
    scores = model.recognise(clips_of(words, demo_corpus), sample_rate=16000).score
    assert scores.tolist() == pytest.approx(words.score.tolist(), abs=1e-2)


def said_in(file):

    return {
        cut.audio.path: " ".join(cut.words) for cut in load_corpus("c", from_options(path=file)).utterances
    }


def test_a_continuous_model_makes_the_errors_of_its_experiment(made, demo_corpus):
    said = said_in(demo_corpus / "m1")
    lines = command("recognise", "--model", made.folder / "continuous", "--same-speaker", *said).splitlines()
    scored = speechgrid.score(said, dict(line.split("\t") for line in lines)).table.iloc[0]
    counts = ["words", "substitutions", "deletions", "insertions"]
    assert scored[counts].tolist() == made.errors[counts].tolist()


def test_a_long_recording_is_transcribed_in_chunks_with_its_own_times(made, demo_corpus):
    said = said_in(demo_corpus / "m2")
    samples = np.concatenate([soundfile.read(file)[0] for file in said])
    assert len(samples) > 70 * 16000
    (heard,) = (
        speechgrid.load_model(made.folder / "continuous").recognise(samples, sample_rate=16000).itertuples()
    )
    assert speechgrid.score([" ".join(said.values())], [heard.text]).table.wer.item() < 0.1
    starts = [word.start for word in heard.words]
    assert starts == sorted(starts) and heard.words[-1].end == pytest.approx(len(samples) / 16000, abs=1)


def test_all_the_data_is_learnt_with_the_setting_that_the_folds_chose(made):
    words, model = made.words["swept"].query("chosen"), made.whole["swept"]
    assert (
        words.groupby("fold").settings.first().mode().item() == model.labels["settings"] == "templates=1000"
    )
    assert sorted(model.arrays["word"]) == sorted(words.word)  # each word was tested in one fold
    assert "fold" not in model.labels


def test_a_gibberish_model_of_all_the_data_fits_the_test_words_better(made, demo_corpus):
    model = made.whole["common"]
    words = made.words["common"].query(f"mixtures == {model.labels['mixtures']} and role == 'test'")
    assert model.recognise(clips_of(words, demo_corpus), sample_rate=16000).score.mean() > words.score.mean()


def test_an_array_of_any_usual_kind_gives_the_answer_of_its_file(made, garden, tmp_path):
    model, whole_numbers = speechgrid.load_model(made.folder / "word-hmm"), (garden * 32767).astype(np.int16)
    soundfile.write(tmp_path / "word.wav", whole_numbers, 16000)
    expected = model.recognise(tmp_path / "word.wav").drop(columns="file")
    stereo = np.stack([whole_numbers, whole_numbers])
    for samples in (whole_numbers, whole_numbers / 32768, stereo, stereo.T):
        pd.testing.assert_frame_equal(
            model.recognise(samples, sample_rate=16000).drop(columns="file"), expected
        )


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(9000), None, "needs its sample_rate"),
        (np.zeros(9000), 8000, "listens at 16000"),
        (np.full(9000, 3000.0), 16000, "between -1 and 1"),
        (np.full(9000, np.nan), 16000, "not numbers"),
        (np.zeros(0), 16000, "no sound"),
        (np.zeros(31 * 16000), 16000, "longer than the 30 s"),
        ([0.1, 0.2], 16000, "not float"),
    ],
)
def test_a_bad_array_is_refused(made, samples, rate, cause):
    with pytest.raises(speechgrid.InputError, match=cause):
        speechgrid.load_model(made.folder / "dtw").recognise(samples, sample_rate=rate)


def test_noise_is_none_of_the_words(made, garden, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 16000)
    soundfile.write(tmp_path / "word.wav", garden, 16000)
    said = command("recognise", "--model", made.folder / "word-hmm", *sorted(tmp_path.iterdir()))
    assert [line.split("\t")[1] for line in said.splitlines()] == ["none of these", "garden"]


def test_saving_gives_the_same_bytes_and_replaces_nothing_unasked(made, tmp_path):
    model, file = speechgrid.load_model(made.folder / "continuous"), tmp_path / "mine"
    file.write_text("mine")
    for overwrite in (lambda: model.save(file), lambda: command("export", "words", file)):
        with pytest.raises(speechgrid.InputError, match="exists already"):
            overwrite()
    assert file.read_text() == "mine"
    model.save(file, force=True)
    assert file.read_bytes() == (made.folder / "continuous").read_bytes()
    assert list(tmp_path.iterdir()) == [file]


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_a_damaged_file_is_refused_or_is_still_the_same_model(made, place, bit, cut):
    """Some bytes of an archive, such as its dates, hold nothing of the model."""
    whole = (made.folder / "word-hmm").read_bytes()
    content, at = bytearray(whole), int(place * len(whole))
    content[at] ^= 1 << bit
    (file := made.folder / "damaged").write_bytes(whole[:at] if cut else content)
    try:
        speechgrid.load_model(file).save(file, force=True)
    except speechgrid.InputError as error:
        assert "is damaged" in str(error)
    else:
        assert not cut and file.read_bytes() == whole


def test_a_newer_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 99, "card": "anything"}))
    with pytest.raises(speechgrid.InputError, match=r"later release.*upgrade"):
        speechgrid.load_model(tmp_path / "new")


def test_a_saved_aligner_gives_the_same_timings_and_aligns_new_speech(demo_corpus, tmp_path):
    def align(path, saved):
        store, corpora = Store(tempfile.mkdtemp(dir=tmp_path)), {"c": from_options(path=path)}
        result, jobs = finish(align_corpus(corpora, None, saved, store), store)
        assert ("train" in {job.stage for job in jobs}) == (saved is None)
        return result.aligner, list(result.corpus.read(store))

    aligner, first = align(demo_corpus / "f1", None)
    write_model(aligner, tmp_path / "aligner")
    saved = read_model(tmp_path / "aligner")
    assert [cut.word_spans for cut in align(demo_corpus / "f1", saved)[1]] == [
        cut.word_spans for cut in first
    ]

    truth = {cut.id: cut for cut in load_corpus("c", from_options(path=demo_corpus / "f2")).utterances}
    errors = [
        abs(found.start - true.start)
        for cut in align(demo_corpus / "f2", saved)[1]
        for found, true in zip(cut.word_spans, truth[cut.id].word_spans, strict=True)
    ]
    assert np.median(errors) < 0.05
    with pytest.raises(speechgrid.InputError, match="is an aligner"):
        speechgrid.load_model(tmp_path / "aligner").recognise("word.wav")


def test_only_an_aligner_aligns(made, demo_corpus, tmp_path):
    with pytest.raises(speechgrid.InputError, match="is a model for recognition"):
        command("align", demo_corpus, "--model", made.folder / "dtw", "--out", tmp_path)


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("samples", [np.zeros(16000), np.full(1, 0.5)], ids=["silence", "one sample"])
def test_audio_with_no_speech_gets_an_answer_and_no_word(made, name, samples):
    answer = speechgrid.load_model(made.folder / name).recognise(samples, sample_rate=16000).iloc[0]
    if name == "gibberish":
        assert np.isfinite(answer.score)
    elif name == "continuous":
        assert answer.text == ""
    else:
        assert answer.none_of_these > 0.5


def test_a_model_of_embeddings_holds_their_weights_and_projection(made, demo_corpus, tmp_path):
    pytest.importorskip("onnxruntime")
    words = made.words["words"].query("recogniser == 'dtw'").groupby("word").head(2)
    (corpus := tmp_path / "corpus").mkdir()
    for take, (word, clip) in enumerate(zip(words.word, clips_of(words, demo_corpus), strict=True)):
        soundfile.write(corpus / f"{word}_{take}.wav", clip, 16000)
    features = {"kind": "embedding", "model": "openai/whisper-tiny", "layer": 0, "normalise": "none"}
    study = {"kind": "gibberish", "corpus": "demo", "protocol": "paper", "tasks": {"Two": WORDS[:2]}}
    study |= {"mixtures": 1, "features": features | {"dimensions": 8}}
    store = Store(tmp_path / "store")
    results = recorded({"path": corpus, "pattern": "{word}_{take}.wav"}, {"study": study}, store)["study"]
    results.model().save(tmp_path / "model")
    scored = results.words().compute()
    shutil.rmtree(store.url)
    answer = speechgrid.load_model(tmp_path / "model").recognise(
        corpus / f"{name}.wav" for name in scored.recording
    )
    assert answer.score.tolist() == pytest.approx(scored.score.tolist(), rel=0.01)  # the store keeps float16

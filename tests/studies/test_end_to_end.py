"""The studies, `align` and `recognise` through the command, on synthetic and on real speech."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import from_options


def submit(coordinator_in, folder, corpus, **experiments):
    content = {"corpora": {"c": corpus}, "experiments": experiments}
    (folder / "file.yaml").write_text(json.dumps(content, default=str))
    output = coordinator_in(folder, "submit", "file.yaml").stdout
    return " ".join(output.split()), *(
        pd.read_csv(folder / "results" / name / "table.csv") for name in experiments
    )


@pytest.fixture(scope="module")
def demo(demo_corpus):
    return load_corpus("demo", from_options(path=demo_corpus))


@pytest.fixture(scope="module")
def transcribed(demo, tmp_path_factory):
    """The demo corpus without its timings, and with one transcript swapped for another."""
    folder = tmp_path_factory.mktemp("transcribed")
    shutil.copy(demo.dictionary, folder)
    for index, each in enumerate(demo.utterances):
        (folder / each.speaker).mkdir(exist_ok=True)
        audio = shutil.copy(each.audio.path, folder / each.speaker)
        words = demo.utterances[-1].words[::-1] if index == 0 else each.words
        (folder / audio).with_suffix(".lab").write_text(" ".join(words))
    return folder


def test_align_writes_timings_near_the_true_ones_and_lists_what_failed(
    coordinator, demo, transcribed, tmp_path
):
    output = coordinator("align", transcribed, "--out", "timings").stdout
    assert f"{demo.utterances[0].id} did not align" in output and "1 did not" in output
    found = load_corpus("c", from_options(path=transcribed, alignments=tmp_path / "timings"))
    true, placed = (
        np.array([s[1:] for u in each.utterances[1:] for s in u.word_spans]) for each in (demo, found)
    )
    assert np.mean(np.abs(true - placed) < 0.05) > 0.85
    assert len((tmp_path / "timings/words.ctm").read_text().splitlines()) == len(true)
    doubtful, *others = (line.split("\t") for line in (tmp_path / "timings/aligner.confidences").open())
    assert doubtful == ["0.000", f"{demo.utterances[0].id}\n"] and float(others[0][0]) > 0.5
    assert "--force" in coordinator("align", transcribed, "--out", "timings", status=2).stderr


def test_a_study_aligns_a_corpus_of_transcripts_first(coordinator_in, transcribed, tmp_path):
    study = {
        "kind": "gibberish",
        "corpus": "c",
        "tasks": {"t": ["the", "a"]},
        "mixtures": 10,
        "protocol": "paper",
    }
    output, table, chain = submit(
        coordinator_in, tmp_path, {"path": transcribed}, a=study, b=study | {"topology": "left-to-right"}
    )
    assert "did not align are left out, 1 in all" in output
    assert (table.train > table.test).all() and (table.test > table.gibberish).all()
    assert np.isfinite(chain[["train", "test", "gibberish"]]).all(axis=None)


def test_the_hmmlearn_engine_agrees(coordinator_in, demo_corpus, tmp_path):
    corpus = {"path": demo_corpus, "include": {"speaker": ["f1", "f2", "m1"]}}
    study = {"kind": "gibberish", "corpus": "c", "tasks": {"t": {"words": "the", "states": 1}}, "mixtures": 1}
    _, ours, theirs = submit(
        coordinator_in, tmp_path, corpus, ours=study, theirs=study | {"engine": "hmmlearn"}
    )
    columns = ["train", "test", "gibberish"]
    np.testing.assert_allclose(ours[columns], theirs[columns], atol=0.01)


@pytest.fixture(scope="module")
def recognised(coordinator_in, demo, demo_corpus, tmp_path_factory):
    folder, said = (
        tmp_path_factory.mktemp("recognised"),
        pd.Series([w for u in demo.utterances for w in u.words]),
    )
    words = said[said.str.len() > 4].value_counts().index[:6].tolist()
    study = {
        "kind": "recognition",
        "corpus": "c",
        "words": words,
        "split": {"test": {"speaker": ["f1", "m1"]}},
    }
    study |= {"recogniser": ["word-hmm", "phone-hmm", "dtw"], "states": [1, 8]}
    return folder, words, *submit(coordinator_in, folder, {"path": demo_corpus}, words=study)


def test_every_recogniser_recognises_and_says_what_audio_it_used(recognised):
    _, _, output, table = recognised
    overall = table[table.fold == "all"].set_index("recogniser").accuracy
    assert sorted(overall.index) == ["dtw", "phone-hmm", "word-hmm"] and (overall > 0.8).all()
    assert "phone-hmm uses a test speaker's other test words" in output and "inner folds" in output


@pytest.mark.parametrize("recogniser", ["word-hmm", "phone-hmm", "dtw"])
def test_recognise_ranks_new_audio(coordinator_in, recognised, demo, recogniser):
    folder, words, *_ = recognised
    spans = {
        span.label: (each, span)
        for each in demo.utterances
        if each.speaker == "m1"
        for span in each.word_spans
    }
    said = [word for word in words if word in spans][:3]
    for word in said:
        each, span = spans[word]
        samples, rate = soundfile.read(each.audio.path)
        soundfile.write(folder / f"{word}.wav", samples[int(span.start * rate) : int(span.end * rate)], rate)
    done = coordinator_in(folder, "recognise", "--recogniser", recogniser, *(f"{word}.wav" for word in said))
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == said and said
    assert "top1" not in done.stderr  # new audio has no labels to be right about


def test_recognise_refuses_audio_that_the_model_cannot_hear(coordinator_in, recognised):
    folder = recognised[0]
    soundfile.write(folder / "narrow.wav", np.zeros(2000), 4000)
    errors = coordinator_in(folder, "recognise", "narrow.wav", "missing.wav", status=2).stderr
    assert "narrow.wav: is sampled at 4000 Hz" in errors and "missing.wav" in errors


def test_the_training_data_study_fills_every_cell(coordinator_in, demo_corpus, tmp_path):
    study = {
        "kind": "training-data",
        "support": {"corpus": "c", "speakers": 3},
        "target": {"corpus": "c", "speakers": ["target", "f1"], "adaptation": {"some": "50s"}, "test": 25},
        "features": {"kind": "wavelet", "step": "8ms"},
        "recognisers": ["dtw", "mwld", "phone-hmm"],
        "pruning": ["none", "U*R/P", "random"],
        "share": 0.5,
    }
    _, table = submit(coordinator_in, tmp_path, {"path": demo_corpus}, study=study)
    assert len(table) == 3 * 3 + 2 * 2 * 2 and (table.top5 > 0.5).all()
    sizes = table[table.recogniser == "dtw"].pivot(
        index=["support", "adaptation"], columns="pruning", values="patterns"
    )
    np.testing.assert_allclose(sizes.dropna()["random"], sizes.dropna()["none"] / 2, atol=1)


def test_far_too_many_mixtures_for_timit_still_score(coordinator_in, speech_data, tmp_path):
    study = {
        "kind": "gibberish",
        "corpus": "c",
        "tasks": {"Four": ["the", "to", "and", "he"]},
        "mixtures": [1, 55],
    }
    _, table = submit(coordinator_in, tmp_path, {"path": speech_data / "timit-sample"}, few=study)
    assert table.states.tolist() == [27]
    assert np.isfinite(pd.read_csv(tmp_path / "results/few/sweep.csv")[["train", "test", "gibberish"]]).all(
        axis=None
    )


def test_real_digits_are_recognised(coordinator_in, speech_data, tmp_path):
    corpus = {"path": speech_data / "fsdd/recordings", "pattern": "{word}_{speaker}_{take}.wav"}
    study = {"kind": "recognition", "corpus": "c", "split": {"test": {"take": [0, 1, 2, 3, 4]}}}
    _, table = submit(coordinator_in, tmp_path, corpus, official=study)
    assert table.set_index("fold").accuracy["all"] >= 0.99

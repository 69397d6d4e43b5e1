"""Each archive holds model files of one format, and the answers that they gave on synthetic speech."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import speechgrid
from speechgrid_coordinator.corpora.settings import from_options
from speechgrid_coordinator.models.aligning import align_corpus
from speechgrid_coordinator.models.file import FORMAT, read_model
from speechgrid_shared.store import Store
from tests.studies.in_process import finish


@pytest.fixture(scope="module", params=range(1, FORMAT + 1))
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    shutil.unpack_archive(Path(__file__).with_name(f"models-{request.param}.zip"), folder)
    return folder


@pytest.mark.parametrize("name", ["word-hmm", "phone-hmm", "dtw", "gibberish", "continuous"])
def test_a_model_gives_the_answer_that_it_gave(old, demo_corpus, name):
    case = json.loads((old / "answers.json").read_text())[name]
    samples, rate = soundfile.read(demo_corpus / case["file"])
    clip = samples[round(case["start"] * rate) : round(case["end"] * rate)]
    answer = speechgrid.load_model(old / f"{name}.model").recognise(clip, sample_rate=rate)
    ((column, expected),) = case["answer"].items()
    assert answer[column].tolist() == pytest.approx(expected, abs=0.01)


def test_an_aligner_gives_the_timings_that_it_gave(old, demo_corpus, tmp_path):
    store, corpora = Store(tmp_path), {"c": from_options(path=demo_corpus / "f1")}
    aligned, _ = finish(align_corpus(corpora, None, read_model(old / "aligner.model"), store), store)
    cuts = sorted(aligned.corpus.read(store), key=lambda cut: cut.id)
    starts = np.array([span.start for cut in cuts for span in cut.word_spans])
    expected = np.loadtxt(old / "words.ctm", usecols=2)
    assert np.mean(np.abs(starts - expected) < 0.011) > 0.99  # another processor may move the odd boundary

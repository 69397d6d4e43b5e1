"""Each archive is a store as one format wrote it, of synthetic speech. It is never written again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import speechgrid


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).parent.glob("[0-9]*.zip")), ids=lambda file: file.stem
)
def old(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"format-{request.param.stem}-")
    shutil.unpack_archive(request.param, folder)
    return folder


@pytest.mark.parametrize("name", ["gibberish", "recognition", "training-data", "transcription"])
def test_its_tables_are_made_again(old, name):
    if name == "transcription" and old.name.startswith("format-1-"):
        pytest.skip("format 1 had no transcription")
    table = speechgrid.open_run(store=old / ".speechgrid")[name].table
    expected = pd.read_csv(old / "expected" / f"{name}.csv").select_dtypes("number").dropna(axis=1)
    expected = expected.filter(regex="(?<!_low)(?<!_high)$")  # intervals are of today's method
    pd.testing.assert_frame_equal(table[expected.columns].astype(float), expected.astype(float), atol=1e-5)


def test_its_report_is_made_again(old, coordinator_in):
    coordinator_in(old, "report")
    assert "Table 1" in (old / "results" / "report.html").read_text()


def test_its_models_still_work(old, demo_corpus):
    run = speechgrid.open_run(store=old / ".speechgrid")
    run["gibberish"].model(mixtures=2).save(old / "gibberish")
    assert speechgrid.load_model(old / "gibberish").to_hmmlearn().means_.shape == (6, 2, 13)
    samples, rate = soundfile.read(demo_corpus / "f1" / "f1_01.ogg")
    soundfile.write(old / "word.wav", samples[int(5.997 * rate) : int(6.526 * rate)], rate)
    for recogniser in ("word-hmm", "phone-hmm", "dtw"):
        run["recognition"].model(recogniser=recogniser).save(old / recogniser)
        assert speechgrid.load_model(old / recogniser).recognise(old / "word.wav").word[0] == "station"

"""Plugins in this process: one that takes audio, and the example's model as a file."""

import sys
import tomllib
from importlib.util import find_spec

import pytest
import soundfile

import speechgrid
from speechgrid_coordinator.models.file import write_model
from speechgrid_coordinator.models.stored import Source, model_cell, stored_model
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_coordinator.studies.transcription.summary import summarise
from speechgrid_shared import plugins
from speechgrid_shared.hypotheses import texts_in
from speechgrid_shared.store import Store
from tests.api.clips import clips_of
from tests.studies.in_process import run_study

PARROT = """\
from pydantic import Field
from speechgrid.plugin import ExistingPath, Settings, Transcriber

class Options(Settings):
    script: ExistingPath
    times: int = Field(1, ge=1)

class Parrot(Transcriber):
    Settings = Options

    def transcribe(self, samples):
        assert samples.dtype == "float32" and 0.01 < abs(samples).max() <= 1.1
        return self.settings.script.read_text().split() * self.settings.times
"""


def forget_plugins():
    plugins._installed.cache_clear()
    plugins.load.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves what installing a package would, and gives the folder that says so."""

    def install(name, entry_points, code):
        (about := tmp_path / "site" / f"{name.replace('-', '_')}-1.0.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        groups = (
            f"[{group}]\n" + "".join(f"{key} = {target}\n" for key, target in entries.items())
            for group, entries in entry_points.items()
        )
        (about / "entry_points.txt").write_text("".join(groups))
        monkeypatch.syspath_prepend(about.parent)
        monkeypatch.syspath_prepend(code)
        forget_plugins()
        return about

    yield install
    forget_plugins()


def install_example(install, folder):
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    return install(project["name"], project["entry-points"], folder)


@pytest.fixture
def parrot(install, demo_corpus, tmp_path):
    """Runs it with some options, and gives its row of the table and the keys of its jobs."""
    (tmp_path / "parrot.py").write_text(PARROT)
    install("parrot", {"speechgrid.recognisers": {"parrot": "parrot:Parrot"}}, tmp_path)

    def run(**options):
        store = Store(tmp_path / "store")
        study = {
            "kind": "transcription",
            "test": "c",
            "systems": {"p": {"recogniser": "parrot", "options": options}},
        }
        outcome, jobs = run_study(study, store, c={"path": demo_corpus / "f1"})
        row = summarise(outcome, store).tidy["table"].iloc[0]
        return row, {job.key for job in jobs if job.kind == "transcribe"}

    yield run
    sys.modules.pop("parrot", None)


def test_a_file_in_the_options_is_part_of_the_key(parrot, tmp_path):
    (script := tmp_path / "script.txt").write_text("zzz")
    row, keys = parrot(script=script, times="2")
    assert (row.substitutions, row.wer) == (2 * 10, 1)
    assert parrot(script=script, times=2)[1] == keys
    script.write_text("the")
    row, new_keys = parrot(script=script, times=2)
    assert keys and keys.isdisjoint(new_keys) and row.wer < 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"script": __file__, "times": "often"}, "times.*whole number"),
        ({"script": __file__, "times": 0}, "times.*1"),
        ({"script": __file__, "time": 2}, "did you mean 'times'"),
        ({"script": "nowhere.txt"}, "nowhere.txt does not exist"),
        ({}, "script"),
    ],
)
def test_bad_options_are_named(parrot, options, cause):
    with pytest.raises(speechgrid.InputError, match=cause):
        parrot(**options)


@pytest.mark.skipif(not find_spec("pocketsphinx"), reason="pocketsphinx is not installed")
def test_pocketsphinx_hears_what_it_hears_by_itself(install, repository, speech_data, tmp_path):
    from pocketsphinx import Decoder

    install_example(install, repository / "examples" / "pocketsphinx")
    sentences, timit = ["si2096", "sx116"], speech_data / "timit-sample"
    corpus = {"path": timit, "include": {"speaker": "fvmh0", "sentence": sentences}}
    study = {"kind": "transcription", "test": "c", "systems": {"p": {"recogniser": "pocketsphinx"}}}
    _, jobs = run_study(study, store := Store(tmp_path / "store"), c=corpus)
    (heard,) = (texts_in(store.table(job.key)) for job in jobs if job.kind == "transcribe")
    for sentence in sentences:
        samples, _ = soundfile.read(timit / "dr1-fvmh0" / f"{sentence}.wav", dtype="int16")
        decoder = Decoder(loglevel="FATAL")
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        assert heard[f"fvmh0_{sentence}"] == decoder.hyp().hypstr


def test_a_plugins_model_is_saved_and_names_the_package_that_it_needs(
    install, repository, demo_corpus, tmp_path
):
    about = install_example(install, repository / "examples" / "plugin")
    study = {"kind": "recognition", "corpus": "c", "words": ["and", "the"], "split": {"folds": 2}}
    study |= {
        "recogniser": "nearest-mean",
        "features": {"kind": "lpc", "normalise": "none"},
        "options": {"points": 3},
    }
    outcome, _ = run_study(study, store := Store(tmp_path / "store"), c={"path": demo_corpus / "f1"})
    source = Source(RunRecord("run", []), ExperimentRecord("study", "recognition", {}, outcome), store)
    write_model(stored_model(source, model_cell(source, {})), tmp_path / "model")

    words = store.table(outcome.cells[0].scores).to_pandas()

    def guesses():
        model = speechgrid.load_model(tmp_path / "model")
        return (
            model.recognise(clips_of(words, demo_corpus), sample_rate=16000).query("rank == 1").word.tolist()
        )

    assert guesses() == words.guess.tolist() and len(set(words.guess)) == 2
    (about / "METADATA").write_text("Name: speechgrid-example\nVersion: 2.0\n")
    with pytest.warns(UserWarning, match=r"speechgrid-example 1\.0, not 2\.0"):
        guesses()
    (about / "entry_points.txt").unlink()
    forget_plugins()
    with pytest.raises(speechgrid.InputError, match=r"install speechgrid-example==1\.0"):
        guesses()

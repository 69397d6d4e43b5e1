"""The example files for corpora that cannot be shipped, on small ones in the same layouts."""

import shutil

import pytest
from ruamel.yaml import YAML

from speechgrid_coordinator import submit
from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import from_options
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.studies.transcription.summary import summarise
from speechgrid_shared.store import Store
from tests.studies.in_process import finish


def results_of(example, folder):
    file, store = load(shutil.copy(example, folder)), Store(folder / "store")
    (plan,) = submit.plans(file, store).values()
    outcome, _ = finish(plan, store)
    return outcome, summarise(outcome, store).tidy["table"].set_index("system")


def test_an4_runs_on_a_corpus_in_its_layout(repository, demo_corpus, tmp_path):
    root = tmp_path / "data" / "an4"
    (root / "etc").mkdir(parents=True)
    shutil.copy(demo_corpus / "dictionary.txt", root / "etc" / "an4.dic")
    for part, voices in {"train": ["f1", "m1", "m2"], "test": ["m3"]}.items():
        cuts = load_corpus("c", from_options(path=demo_corpus, include={"speaker": voices})).utterances
        for voice in voices:
            shutil.copytree(
                demo_corpus / voice, root / "wav" / voice, ignore=shutil.ignore_patterns("*.TextGrid")
            )
        lines = {
            "fileids": [f"{cut.speaker}/{cut.id}\n" for cut in cuts],
            "transcription": [f"<s> {' '.join(cut.words).upper()} </s> ({cut.id})\n" for cut in cuts],
        }
        for suffix, own in lines.items():
            (root / "etc" / f"an4_{part}.{suffix}").write_text("".join(own))
    outcome, table = results_of(repository / "examples" / "an4.yaml", tmp_path)
    assert (outcome.counts["training speakers"], outcome.counts["test speakers"]) == (3, 1)
    assert table.words.tolist() == [sum(len(cut.words) for cut in cuts)] * 2
    assert table.wer["trigram"] < table.wer["word-loop"] < 1


@pytest.fixture(scope="module")
def timit_example(repository):
    file = repository / "examples" / "timit-phones.yaml"
    study = YAML(typ="safe").load(file)["experiments"]["phone-error-rate"]
    return file, *(study[role]["include"]["speaker"] for role in ("dev", "test"))


def test_timit_has_the_standard_numbers_of_speakers(timit_example):
    _, dev, test = timit_example
    assert (len(set(dev)), len(set(test)), len({*dev, *test})) == (50, 24, 74)


def test_timit_runs_on_the_sample_under_the_standard_speakers_names(timit_example, speech_data, tmp_path):
    """Each held-out name gets one sentence of the sample, whose own speakers are all for training."""
    file, dev, test = timit_example
    root, speakers = tmp_path / "data" / "timit", sorted((speech_data / "timit-sample").glob("dr*"))
    for speaker in speakers[:6]:
        shutil.copytree(speaker, root / "TRAIN" / speaker.name.upper().replace("-", "/"))
    sentences = [each for speaker in speakers[6:] for each in sorted(speaker.glob("s[ix]*.wav"))]
    for name, sentence in zip([*dev, *test], sentences, strict=False):
        (folder := root / "TEST" / "DR1" / name.upper()).mkdir(parents=True)
        for suffix in (".wav", ".wrd", ".phn"):
            shutil.copy(sentence.with_suffix(suffix), folder / f"{sentence.stem}{suffix}".upper())
    outcome, table = results_of(file, tmp_path)
    sizes = [outcome.counts[f"{role} recordings"] for role in ("training", "dev", "test")]
    assert sizes == [6 * 8, 50, 24]
    assert "2 replacements" in outcome.details["normaliser"]
    assert table.wer["phone-hmm"] < 1

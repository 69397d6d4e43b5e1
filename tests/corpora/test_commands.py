import csv
import random
import re
import shutil
import subprocess
import unicodedata

import pandas as pd
import pytest

from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.overview import look_over
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.experiment_file.starter import starter_file
from speechgrid_shared.errors import InputError

POLISH = {
    "żółw": "Z u w f",
    "szafa": "S a f a",
    "łąka": "w o N k a",
    "sól": "s u l",
    "kość": "k o s' ts'",
    "wąż": "v o w~ S",
}


def test_inspect_gives_the_facts_and_every_problem(coordinator, folder):
    folder.audio("anna/a.wav", "anna/b.wav", "bo/c.wav")
    folder.audio("bo/d.wav", rate=16000)
    folder.text("anna/a.txt", "The cat, the zzzq.")
    folder.text("bo/d.txt", "the a\x1bb")
    folder.textgrid("anna/b.TextGrid", {"words": [(0.6, 0.5, "two")]})
    lines = coordinator("inspect", folder.root, status=2).stdout.replace(f"{folder.root}/", "").splitlines()
    facts = {line[:16].strip(): line[16:] for line in lines}
    assert (facts["layout"], facts["speakers"]) == ("labelled", "2: anna, bo")
    assert facts["rates"] == "8000 Hz (1), 16000 Hz (1)"
    assert facts["frequent words"].startswith("the (3), cat (1)")
    assert facts["missing words"] == "2: zzzq (1), a?b (1)"
    assert lines[-2:] == [
        "  anna/b.TextGrid:14: 'two' ends at 0.5, before its start at 0.6",
        "  bo/c.wav: has no transcript or labels",
    ]


def test_a_missing_corpus_is_named(coordinator):
    assert "nowhere does not exist" in coordinator("inspect", "nowhere", status=2).stderr


def test_init_proposes_a_pattern_and_never_overwrites_unasked(coordinator, folder, tmp_path):
    names = [f"{word}_{who}_{take}.wav" for word in range(3) for who in ("anna", "bo") for take in (0, 1)]
    folder.audio(*names)
    folder.text("2_bo_2.wav", "")
    file = tmp_path / "experiments.yaml"
    file.write_text("mine")
    assert "exists already" in coordinator("init", folder.root, status=2).stderr
    assert file.read_text() == "mine"
    assert "leaves out bad recordings (1)" in coordinator("init", folder.root, "--force").stdout
    (settings,) = load(file).corpora.values()
    assert settings.pattern == "{word}_{speaker}_{take}.wav"
    assert len(load_corpus("digits", settings).utterances) == 12


def accuracy(results):
    with (results / "recognition" / "table.csv").open() as table:
        return next(float(row["accuracy"]) for row in csv.DictReader(table) if row["fold"] == "all")


def share_heard(results):
    """Of the test words that the training transcripts have too."""
    row = pd.read_csv(results / "word-error-rate" / "table.csv").iloc[0]
    return (row.words - row.substitutions - row.deletions) / (row.words * (1 - row.oov_rate))


def test_what_init_writes_for_running_speech_runs_as_it_is(coordinator, demo_corpus, tmp_path):
    for voice in ("f1", "m1", "m2"):
        shutil.copytree(demo_corpus / voice, tmp_path / "my voices" / voice)
    coordinator("init", "my voices")
    assert "Top Four" in coordinator("submit", "experiments.yaml", "--workers", "1").stdout
    assert accuracy(tmp_path / "results") > 0.6
    assert share_heard(tmp_path / "results") > 0.6


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_polish_transcripts_are_aligned_and_recognised_with_the_users_dictionary(
    coordinator, folder, tmp_path
):
    shuffler = random.Random(0)
    for voice in ("m1", "m3", "f2"):
        for take in range(8):
            sentence = " ".join(shuffler.sample(list(POLISH), len(POLISH))).capitalize() + "."
            speak = ["espeak-ng", "-v", f"pl+{voice}", "-s", str(130 + 5 * take), sentence]
            subprocess.run([*speak, "-w", folder.place(f"{voice}/{take}.wav")], check=True)
            folder.text(f"{voice}/{take}.txt", unicodedata.normalize("NFD", sentence))
    assert "give --dictionary" in coordinator("init", folder.root, status=2).stderr
    words = folder.text("słownik.txt", "".join(f"{word.upper()}\t{way}\n" for word, way in POLISH.items()))
    coordinator("init", folder.root, "--dictionary", words)
    coordinator("submit", "experiments.yaml", "--workers", "1")
    assert accuracy(tmp_path / "results") > 0.8


def test_init_refuses_speech_that_is_too_short_to_align(folder):
    for name in "abc":
        folder.audio(f"{name}.wav")
        folder.text(f"{name}.txt", "red door")
    with pytest.raises(InputError, match="3 s of speech is too little to train an aligner"):
        starter_file(look_over(path=folder.root), folder.root)


@pytest.mark.parametrize(("voices", "has_block"), [(["f1", "f2", "m1", "m2"], True), (["f1"], False)])
def test_the_block_that_init_leaves_commented_passes_a_dry_run(
    coordinator, demo_corpus, folder, voices, has_block
):
    """Each of these voices speaks for under a minute, which is too little to train an aligner."""
    for voice in ("target", *voices):
        for file in sorted((demo_corpus / voice).iterdir())[: None if voice == "target" else 10]:
            folder.place(f"{voice}/{file.name}").symlink_to(file)
    head, mark, block = starter_file(look_over(path=folder.root), folder.root).partition("  # training-data:")
    assert bool(block) == has_block
    if has_block:
        file = folder.text(
            "e.yaml", head + (mark + block).replace("  # ", "  ").replace("  words held", "  # words held")
        )
        coordinator("submit", file, "--dry-run", "--only", "training-data")


@pytest.mark.parametrize(("recordings", "field"), [(20, "recording"), (4, None)])
def test_one_speaker_is_split_by_recording_or_left_to_a_pretrained_model(
    demo_corpus, folder, recordings, field
):
    for file in sorted((demo_corpus / "target").iterdir())[: 2 * recordings]:
        folder.place(f"target/{file.name}").symlink_to(file)
    text = starter_file(look_over(path=folder.root), folder.root)
    uncommented = re.sub(r"# (?=whisper:|word-error-rate:|  )", "", text)
    settings = load(folder.text("e.yaml", uncommented)).experiments["word-error-rate"].settings
    assert list(settings.systems) == (["phone-hmm", "whisper"] if field else ["whisper"])
    assert list(settings.test.include) == ([field] if field else [])
    assert not field or settings.train.exclude == settings.test.include


def test_a_language_with_no_dictionary_gets_a_word_error_rate_alone(demo_corpus, folder):
    for cut in look_over(path=demo_corpus, layout="labelled").survey.utterances:
        if cut.speaker in ("f1", "m1", "m2"):
            folder.place(f"{cut.speaker}/{cut.id}.ogg").symlink_to(cut.audio.path)
            folder.text(f"{cut.speaker}/{cut.id}.txt", " ".join(f"{word}ż" for word in cut.words))
    text = starter_file(look_over(path=folder.root), folder.root)
    assert list(load(folder.text("e.yaml", text)).experiments) == ["word-error-rate"]
    assert "give --dictionary" in text

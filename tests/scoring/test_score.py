import pandas as pd
import pytest

import speechgrid
from speechgrid_coordinator.score import system_names

REFERENCE = {f"s{speaker}-{take}": "the cat sat on the mat" for speaker in range(12) for take in range(3)}


def notes_of(*arguments, **options):
    return " ".join(speechgrid.score(*arguments, **options).notes)


def test_the_command_writes_its_tables_and_shows_the_worst_utterances(coordinator, tmp_path):
    outputs = {
        "reference.txt": REFERENCE,
        "good/text": REFERENCE | {"s0-0": "The cat sat on the hat."},
        "bad/text": dict.fromkeys(list(REFERENCE)[1:], "a cat sat the mat <b>") | {"stray-1": "hello"},
    }
    for name, texts in outputs.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("".join(f"{key} {text}\n" for key, text in texts.items()))
    printed = coordinator("score", *outputs, "--out", "out").stdout

    table = pd.read_csv(tmp_path / "out/table.csv").set_index("system")
    counts = table[["words", "substitutions", "deletions", "insertions"]]
    assert counts.T.to_dict("list") == {"good/text": [216, 1, 0, 0], "bad/text": [216, 35, 41, 0]}
    assert table["wer"].tolist() == pytest.approx([1 / 216, 76 / 216])
    assert (table["wer_low"] < table["wer"]).all() and (table["wer"] < table["wer_high"]).all()
    [test] = pd.read_csv(tmp_path / "out/comparisons.csv").to_dict("records")
    assert (test["first"], test["difference"], test["significant"]) == (
        "good/text",
        pytest.approx(-75 / 216),
        True,
    )
    assert len(pd.read_csv(tmp_path / "out/utterances.csv")) == 72
    for text in (" ".join(printed.split()), (tmp_path / "out/report.html").read_text()):
        for expected in ("Normaliser: basic", "1 of 36 utterances", "stray-1", "1 error in 6 words"):
            assert expected in text


def test_the_rate_is_a_ratio_of_sums_and_may_pass_one():
    scores = speechgrid.score(
        {"a-1": "yes", "b-1": "", "c-1": "no no no"}, {"a-1": "yes", "b-1": "x " * 6, "c-1": "no no no"}
    )
    assert scores.table["wer"].item() == 1.5
    assert scores.tables["utterances"]["wer"].isna().tolist() == [False, True, False]


def test_a_reference_with_no_words_has_counts_but_no_rate(tmp_path):
    scores = speechgrid.score({"a-1": "", "b-1": "..."}, {"a-1": "boo", "b-1": ""}, {"a-1": ""}, out=tmp_path)
    assert scores.table["insertions"].tolist() == [1, 0]
    assert scores.table["wer"].isna().all()
    assert not scores.tables["comparisons"]["significant"].any()
    assert "no error rate" in " ".join(scores.notes)


def test_one_perfect_word(tmp_path):
    table = speechgrid.score(["yes"], ["Yes!"], out=tmp_path).table
    assert table["wer"].item() == 0
    assert table["wer_high"].isna().item()


def test_equal_systems_do_not_differ():
    heard = REFERENCE | {"s3-1": "the cat"}
    [test] = speechgrid.score(REFERENCE, heard, heard).tables["comparisons"].to_dict("records")
    assert (test["difference"], test["p_holm"], test["significant"]) == (0, 1, False)


def test_one_speakers_errors_are_no_proof_however_many():
    worse = REFERENCE | {f"s0-{take}": "x " * 50 for take in range(3)}
    assert not speechgrid.score(REFERENCE, REFERENCE, worse).tables["comparisons"]["significant"].item()


@pytest.mark.parametrize(
    ("ids", "utt2spk", "speakers", "unit"),
    [
        (["ann_1", "bob-2", "cy/3"], None, ["ann", "bob", "cy"], "speakers"),
        (["ANN_1", "ann_2"], None, ["ann"], "recordings"),
        (["u1", "u2"], None, [""], "recordings"),
        (["ann_1", "ann_2"], {"ann_1": "x", "ANN_2.wav": "y"}, ["x", "y"], "speakers"),
    ],
)
def test_where_speakers_come_from(ids, utt2spk, speakers, unit):
    texts = dict.fromkeys(ids, "a b")
    scores = speechgrid.score(texts, texts, utt2spk=utt2spk)
    assert scores.tables["speakers"]["speaker"].tolist() == speakers
    assert scores.table["unit"].item() == unit


def test_systems_that_differ_in_how_they_write_numbers():
    texts = ["he paid fifty six dollars"], ["he paid fifty six dollars"], ["he paid 56 dollars"]
    assert "digits and words differ mainly in how they write numbers" in notes_of(
        *texts, names=["words", "digits"]
    )
    assert "numbers" not in notes_of(*texts, normalise="english")


def test_languages_without_spaces_are_scored_by_character():
    scores = speechgrid.score(["今天天气很好"], ["今天 天气 真好。"])
    assert scores.table[["wer", "cer"]].iloc[0].tolist() == pytest.approx([1 / 6, 1 / 6])
    assert "each character is scored as a word" in " ".join(scores.notes)


def test_files_of_one_name_get_different_names(tmp_path):
    paths = [tmp_path / name for name in ("a/hyp.txt", "b/hyp.txt", "c.tsv", "c.ctm", "d.v2.tsv")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert system_names(paths) == ["a/hyp", "b/hyp", "c.tsv", "c.ctm", "d.v2"]
    with pytest.raises(speechgrid.InputError, match="given twice"):
        system_names([paths[0], tmp_path / "b/../a/hyp.txt"])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["a", "b"], ["a"]), {}, "same length"),
        (({"a": "x"}, ["one.txt"]), {}, "separate arguments"),
        ((["a"], [None]), {}, "not a string"),
        ((["a"],), {}, "at least one"),
        ((["a"], ["a"], ["a"]), {"names": ["x", "x"]}, "different name"),
        (({"a": "x", "b": "y"}, {"a": "x"}), {"utt2spk": {"a": "ann"}}, "no speaker for b"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(speechgrid.InputError, match=message):
        speechgrid.score(*arguments, **options)

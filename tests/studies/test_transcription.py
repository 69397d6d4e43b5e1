"""Word error rates of outside outputs, plugins and a real pretrained model, through experiments."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import speechgrid
from speechgrid_coordinator.corpora.loading import survey
from speechgrid_coordinator.corpora.settings import from_options
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.transcripts.corpus_matching import match_hypotheses
from speechgrid_shared.hypotheses import texts_in
from speechgrid_shared.kinds.transcription import MatchHypotheses
from tests.studies.in_process import cut_set, run_study, utterance

SPEAKERS = {"speaker": ["f1", "m1"]}


@pytest.fixture(scope="module")
def said(demo_corpus):
    found = survey(from_options(path=demo_corpus, include=SPEAKERS), digests=False)
    return {cut.id: cut.words for cut in found.utterances}


def experiment(corpus, **settings):
    study = {"kind": "transcription", "test": {"corpus": "c", "include": SPEAKERS}, **settings}
    return {"corpora": {"c": {"path": str(corpus)}}, "experiments": {"wer": study}}


def test_an_outside_output_is_scored_with_its_gaps_and_strays_named(coordinator, demo_corpus, said, tmp_path):
    lines = {name: " ".join(words).upper() + "." for name, words in said.items()}
    lines["f1_01"] = "Oh, " + lines["f1_01"]
    lines["m1_01"] = " ".join(["zebra", *said["m1_01"][1:]])
    del lines["m1_02"]
    lines["nobody_01"] = "hello"
    (tmp_path / "out.txt").write_text("".join(f"{name} {text}\n" for name, text in lines.items()))
    content = experiment(demo_corpus, systems={"mine": {"hypotheses": "out.txt"}})
    (tmp_path / "e.yaml").write_text(json.dumps(content))

    output = " ".join(coordinator("submit", "e.yaml").stdout.split())
    (row,) = pd.read_csv(tmp_path / "results/wer/table.csv").itertuples()
    assert (row.substitutions, row.deletions, row.insertions) == (1, len(said["m1_02"]), 1)
    assert row.words == sum(map(len, said.values()))
    assert "nobody_01" in output and "m1_02" in output


def test_a_ctm_of_whole_files_is_dealt_to_utterances_and_skips_what_is_left_out(store, tmp_path):
    talk = utterance("s0", 0)
    cuts = [replace(talk, id=name, start=start, end=start + 2) for name, start in (("a", 0), ("c", 4))]
    corpus = cut_set(cuts, store)
    (tmp_path / "out.ctm").write_text("".join(f"s0-0 1 {at}.2 0.5 w{at}\n" for at in range(6)))
    shards = [(shard.cuts, shard.audio.key) for shard in corpus.shards]
    (key,) = match_hypotheses(
        MatchHypotheses(str(tmp_path / "out.ctm"), "utf-8", shards, False, ""), store
    ).keeps
    assert texts_in(store.table(key)) == {"a": "w0 w1", "c": "w4 w5"}


def test_a_pretrained_model_is_decoded_once_whatever_the_normaliser(demo_corpus, store):
    pytest.importorskip("onnxruntime", reason="needs the extra 'pretrained'")
    corpus = {"path": demo_corpus, "include": {"recording": ["f1_01"]}}
    study = {
        "kind": "transcription",
        "test": "c",
        "systems": {"w": {"model": "openai/whisper-tiny", "language": "en"}},
    }
    runs = [run_study(study | {"normalise": name}, store, c=corpus) for name in ("basic", "none")]
    decodes = [[job.key for job in jobs if job.kind == "transcribe"] for _, jobs in runs]
    assert decodes[0] == decodes[1] != []
    basic, raw = (store.table(outcome.cells[0].scores).to_pandas() for outcome, _ in runs)
    assert basic.substitutions[0] < raw.substitutions[0] and basic.substitutions[0] < basic.words[0] / 2
    assert runs[0][0].details["systems"]["w"]["real_time_factor"] > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"systems": {"a": {"modle": "x"}}}, "a system needs 'hypotheses', 'model' or 'recogniser'"),
        ({"systems": {"a": {"model": "x", "langauge": "en"}}}, "did you mean 'language'"),
        ({"systems": {"a": {"recogniser": "dtw"}}}, "dtw ranks isolated words"),
        ({"systems": {"a": {"hypotheses": "absent.txt"}}}, "absent.txt does not exist"),
        ({"systems": {"a": {"model": "x"}}, "train": "c"}, "no system here is trained"),
    ],
)
def test_a_bad_system_is_refused_with_its_cause(demo_corpus, settings, message):
    with pytest.raises(speechgrid.InputError, match=message):
        load(experiment(demo_corpus, **settings))

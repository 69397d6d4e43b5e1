"""`phone-hmm` on running speech, through its jobs."""

import numpy as np
import pytest

from speechgrid_shared.store import Store
from tests.studies.in_process import run_study
from tests.studies.test_leaks import copied, scramble

STUDY = {
    "kind": "transcription",
    "train": {"corpus": "c", "exclude": {"speaker": "m2"}},
    "test": {"corpus": "c", "include": {"speaker": "m2"}},
    "systems": {"gmm": {"recogniser": "phone-hmm"}},
}
LEARNERS = ("train", "update", "language-model", "choose-weights")


@pytest.fixture(scope="module")
def ran(demo_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("continuous")
    corpus, store = {"path": copied(demo_corpus, folder / "corpus")}, Store(folder / "store")
    return corpus, store, *run_study(STUDY, store, c=corpus)


def error_rate(outcome, store):
    (cell,) = (cell for cell in outcome.cells if cell.labels["adapted"])
    errors = store.table(cell.scores).to_pandas()
    return errors[["substitutions", "deletions", "insertions"]].sum().sum() / errors.words.sum()


def test_without_a_development_set_it_tunes_on_training_speakers(ran):
    _, store, outcome, _ = ran
    assert error_rate(outcome, store) < 0.5
    assert any("chosen on training speakers" in note for note in outcome.notes)


def test_the_test_transcripts_reach_nothing_that_is_learnt(ran, demo_corpus, tmp_path):
    _, store, outcome, jobs = ran
    folder = copied(demo_corpus, tmp_path / "corpus")
    scramble(folder, [file.stem for file in folder.glob("m2/*.TextGrid")])
    later, later_jobs = run_study(STUDY, store, c={"path": folder})

    def learnt(jobs):
        return [(dict(store.arrays(job.key)), store.summary(job.key)) for job in jobs if job.kind in LEARNERS]

    assert len(learnt(jobs)) >= len(LEARNERS)
    np.testing.assert_equal(learnt(jobs), learnt(later_jobs))
    assert error_rate(later, store) > error_rate(outcome, store) + 0.2


def test_text_that_holds_test_transcripts_is_reported_and_trains_no_acoustic_model(ran, tmp_path):
    corpus, store, outcome, jobs = ran
    said = [text for cell in outcome.cells[:1] for text in store.table(cell.scores)["reference"].to_pylist()]
    (tmp_path / "text.txt").write_text("\n".join(said[:3]))
    system = {"recogniser": "phone-hmm", "language_model": tmp_path / "text.txt", "lm_weight": 12}
    later, later_jobs = run_study(STUDY | {"systems": {"gmm": system}}, store, c=corpus)
    assert any(f"contains 3 of the {len(said)} test transcripts" in note for note in later.notes)
    assert {job.key for job in later_jobs if job.kind in ("train", "update")} < {job.key for job in jobs}

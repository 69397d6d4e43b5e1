"""What the training-data study prunes by default, and what it reports of that."""

import numpy as np
import pytest

from speechgrid_coordinator.studies.training_data.summary import summarise
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.patterns import cut
from tests.studies.in_process import run_study

SPEAKERS = ["f1", "f2", "m1", "m2"]
STUDY = {
    "kind": "training-data",
    "support": {"corpus": "c", "speakers": 3},
    "target": {"corpus": "c", "speakers": "m2", "adaptation": {"some": "15s"}, "test": 20, "min_phones": 3},
    "features": "mfcc",
    "pruning": ["none", "R-P", "U*R/P", "random", "negative", "prototypes"],
}


@pytest.fixture(scope="module")
def study(demo_corpus, tmp_path_factory):
    shared = Store(tmp_path_factory.mktemp("store"))

    def run(store=shared, **changes):
        outcome, jobs = run_study(
            STUDY | changes, store, c={"path": demo_corpus, "include": {"speaker": SPEAKERS}}
        )
        return outcome, jobs, store

    return run


@pytest.fixture(scope="module")
def findings(study):
    outcome, _, store = study()
    return summarise(outcome, store)


def test_by_default_the_scenario_with_most_speech_is_swept_and_table_1_shows_30_per_cent(findings):
    swept = findings.tidy["shares"].query("share > 0")
    assert swept.groupby("support")["share"].unique().map(list).to_dict() == {
        0: [0.3],
        3: [0.3, 0.6, 0.9, 0.97, 0.99],
    }
    assert set(findings.tidy["table"]["share"]) == {0, 0.3}
    assert {"pruning", "overlap"} <= {exhibit.name for exhibit in findings.exhibits}


def test_given_shares_apply_to_every_scenario_in_any_runs_of_words(study, monkeypatch):
    def rankings():
        outcome, _, store = study(share=[0.5, 0.8], pruning=["none", "R-P"])
        shares = {(cell.labels["support"], cell.labels["share"]) for cell in outcome.cells}
        assert shares == {(support, share) for support in (0, 3) for share in (0, 0.5, 0.8)}
        columns = ["word", "rank", "patterns"]
        return [
            (store.table(c.scores).select(columns), store.receipt(c.scores).tallies) for c in outcome.cells
        ]

    whole = rankings()
    monkeypatch.setattr("speechgrid_coordinator.studies.training_data.scenarios.WORDS_PER_SEARCH", 7)
    assert rankings() == whole


def test_the_share_removed_is_measured(findings):
    rows = findings.tidy["shares"]
    possible = rows.query("0 < share <= 0.9")  # beyond that, too few are left for every phone to keep one
    np.testing.assert_allclose(possible["removed"], possible["share"], atol=0.01)
    assert (rows.query("pruning == 'none'")["removed"] == 0).all()
    assert rows.query("pruning == 'negative'")["removed"].between(0, 0.5, "right").any()


def test_overlaps_count_the_patterns_that_both_formulae_choose(study, findings):
    _, jobs, store = study()
    masks = store.arrays(next(job.key for job in jobs if job.kind == "prune" and len(job.params.shares) > 1))
    first, second = (set(np.flatnonzero(masks[f"{formula} 0.9"])) for formula in ("R-P", "U*R/P"))
    everything = set(range(len(masks["R-P 0.9"])))
    [row] = findings.tidy["overlap"].query("share == 0.9").itertuples()
    assert first != second
    assert row.kept_overlap == pytest.approx(len(first & second) / len(first))
    assert row.removed_overlap == pytest.approx(len(everything - first - second) / len(everything - first))


def test_few_prototypes_beat_as_many_random_patterns(findings):
    ranks = findings.tidy["shares"].query("share == 0.97").set_index("pruning")["mean_rank"]
    assert ranks["prototypes"] < ranks["random"]


def test_a_set_that_gives_no_patterns_spoils_only_its_own_row(study, monkeypatch, tmp_path):
    def cut_nothing_of_the_target(job, store):
        arrays = cut(job, store).arrays
        emptied = {name: array[: int(name == "word_bounds")] for name, array in arrays.items() if array.ndim}
        return Result(arrays | emptied if job.words else arrays)

    monkeypatch.setattr("speechgrid_worker.handlers.patterns.cut", cut_nothing_of_the_target)
    outcome, _, store = study(Store(tmp_path), share=0.5)
    rows = summarise(outcome, store).tidy["table"]
    assert not rows["missing"].any()
    assert (rows.query("support == 0")[["patterns", "top1"]] == 0).all(axis=None)
    assert (rows.query("support > 0")["top1"] > 0).all()

"""The trellis, the pattern search and pruning, each against the plain way to do it."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_coordinator.studies.training_data.settings import Mwld as Constants
from speechgrid_worker.handlers.loading import Loaded
from speechgrid_worker.handlers.ranking import ranked
from speechgrid_worker.models import patterns as search
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.decoders import Dtw, Mwld
from speechgrid_worker.models.patterns import FAR, Patterns, nearest
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.trellis import Chains, Moves, batches, best_cells, word_scores
from speechgrid_worker.models.usefulness import FORMULAE, learn, survivors
from speechgrid_worker.models.warping import warped_distances

seeds = st.integers(0, 10_000)


def plain_trellis(fits, units, moves, lead):
    table = np.full((len(units) + 1, len(fits) + 1), -np.inf)
    table[0] = np.arange(len(fits) + 1) * lead if lead is not None else [0] + [-np.inf] * len(fits)
    for depth, unit in enumerate(units, 1):
        if not moves.multiples[2]:
            table[depth, 0] = table[depth - 1, 0] + moves.constants[unit, 2]
        for t, fit in enumerate(fits[:, unit], 1):
            before = np.array([table[depth - 1, t - 1], table[depth, t - 1], table[depth - 1, t]])
            table[depth, t] = max(before + moves.constants[unit] + moves.multiples * fit)
    return table[-1, -1]


@given(seeds, st.sampled_from([(1, 1, 0), (1, 1, 1), (0.3, 0.1, 0)]), st.sampled_from([None, -0.5]))
def test_the_trellis_equals_plain_dynamic_programming(seed, multiples, lead):
    random = np.random.default_rng(seed)
    clips = Sequences.of(random.normal(-1, 1, (length, 3)) for length in random.integers(1, 8, 3))
    spellings = [[random.integers(0, 3, random.integers(1, 5)).tolist() for _ in range(2)] for _ in range(4)]
    moves = Moves.of(3, list(-random.random((3, 3))), multiples)
    (batch,) = batches(clips.bounds)
    opening = batch.opening(None if lead is None else np.full(batch.rows.size, lead))
    fits = clips.frames[batch.rows.ravel()].T.copy()
    scores = word_scores(fits, Chains.of(spellings), moves, opening, batch.finish(), 4)
    for lane, clip in enumerate(batch.clips):
        frames = list(clips)[clip]
        expected = [[plain_trellis(frames, units, moves, lead) for units in ways] for ways in spellings]
        np.testing.assert_allclose(scores[lane], np.max(expected, axis=1), atol=1e-4)
        assert best_cells(frames.T, np.array(spellings[0][0]), moves, lead)[0] == pytest.approx(
            expected[0][0], abs=1e-4
        )


def test_template_distances_equal_plain_dtw_across_batches():
    random = np.random.default_rng(0)
    queries, templates = (
        Sequences.of(random.normal(9, 1, (n, 4)) for n in random.integers(1, 9, count)) for count in (3, 70)
    )
    found = warped_distances(queries, templates)
    for (row, query), (column, template) in (
        (q, t) for q in enumerate(queries) for t in enumerate(templates)
    ):
        fits = -np.linalg.norm(template[:, None] - query, axis=2)
        expected = -plain_trellis(fits, range(len(query)), Moves.of(len(query), (0, 0, 0), (1, 1, 1)), None)
        assert found[row, column] == pytest.approx(expected, rel=1e-3)


@given(seeds)
def test_the_search_equals_brute_force_for_every_model(seed):
    random = np.random.default_rng(seed)
    frames = random.standard_normal((30, 4), np.float32)
    patterns = Patterns(
        random.standard_normal((60, 3, 4), np.float32), random.integers(0, 3, 60), np.arange(60) // 10
    )
    handicaps, own = random.choice([0, 0.5, FAR], (3, 60)).astype(np.float32), random.integers(-1, 6, 30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "BLOCK_PATTERNS", 8)
        patch.setattr(search, "BLOCK_QUERIES", 7)
        found = nearest(frames, patterns, 4, handicaps, own)
    squares = np.square(patterns.vectors[:, :, None] - frames).sum(axis=3)
    for model, phone in np.ndindex(3, 4):
        barred = (patterns.phones != phone)[:, None] | (patterns.clips[:, None] == own)
        plain = np.where(barred[:, None], FAR, squares + handicaps[model, :, None, None])
        np.testing.assert_allclose(found.squares[model, phone], plain.min(axis=0), rtol=1e-4, atol=1e-4)
        np.testing.assert_array_equal(
            found.patterns[model, phone], np.where(plain.min(axis=0) < FAR, plain.argmin(axis=0), -1)
        )


def certain(phones, frames_each=4):
    """The fits of frames that are surely these phones, of three."""
    return (
        np.where(np.arange(3) == np.repeat(phones, frames_each)[:, None], 0, -1e3)[:, :, None]
        .repeat(3, 2)
        .astype(np.float32)
    )


def test_mwld_charges_the_papers_constants():
    constants = Constants().model_dump()
    decoder = Mwld([[[0, 1]], [[0, 2]], [[0, 1, 2]], [[1]]], 3, constants, frame_step=0.01)
    costs = -decoder.scores(decoder.hypotheses(certain([0, 1]), np.array([0, 8])))[0]
    likely, unlikely = 0.085 * (5 - 4), 0.085 * 5
    np.testing.assert_allclose(
        costs, [2 * likely, likely + unlikely, 2 * likely + 0.3, 0.15 + likely], atol=1e-5
    )


@pytest.mark.parametrize(
    "decoder", [Dtw([[[0]], [[1]]], 3), Mwld([[[0]], [[1]]], 3, Constants().model_dump(), 0.01)]
)
def test_winning_patterns_are_rewarded_or_penalised(decoder):
    """Two clips say the first word. The second sounds like the other word, through pattern 1."""
    found = np.broadcast_to(np.arange(3)[:, None, None], (3, 3, 8))
    record = learn(decoder, certain([0, 1]), found, np.array([0, 4, 8]), np.array([0, 0]), patterns=3)
    assert record.tolist() == [[4, 0, 0], [0, 4, 0], [4, 4, 0]]


@pytest.mark.parametrize(
    ("formula", "removed"), [("(R-P)*U", [1, 2]), ("R-P", [0, 1]), ("U*R/P", [0, 3]), ("R/P", [0, 2])]
)
def test_each_formula_removes_its_own_worst(formula, removed):
    record = np.array([[0, 4, 1], [7, 10, 20], [1, 3, 9], [0, 0, 0], [5, 0, 5]], float).T
    assert np.flatnonzero(~survivors(record, np.zeros(5, int), formula, 0.4, seed=0)).tolist() == removed


@given(seeds, st.sampled_from(list(FORMULAE)), st.floats(0.01, 0.99))
def test_pruning_removes_its_share_and_never_empties_a_phone(seed, formula, share):
    random = np.random.default_rng(seed)
    phones, record = random.integers(0, 8, 40), random.integers(0, 3, (3, 40)).astype(float)
    kept = survivors(record, phones, formula, share, seed)
    assert set(phones[kept]) == set(phones)
    assert kept.sum() == max(40 - round(share * 40), len(set(phones)))


def test_a_tie_counts_against_the_true_word():
    words = np.array(["a", "b", "a"])
    clips = Clips(Sequences.of(np.zeros((3, 1, 1))), words, np.zeros(3), np.ones(3), words, words)
    scores = np.array([[1.0, 1, 0], [0, 2, 1], [0, 0, 5]])
    table = ranked(Loaded(pa.table({"id": words}), clips), scores, scores, ["a", "b", "c"]).table
    assert table["rank"].tolist() == [2, 1, 3]
    assert table["guess"].tolist() == ["b", "b", "c"]

"""Pruning patterns by their grades, and learning prototypes in their place."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

from speechgrid_worker.models import lvq
from speechgrid_worker.models.decoders import Dtw, frame_fits
from speechgrid_worker.models.patterns import Patterns, nearest
from speechgrid_worker.models.prototypes import apportioned, prototypes
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.usefulness import FORMULAE, not_negative, survivors

seeds = st.integers(0, 10_000)


def scattered(means, phones, random, spread=0.5):
    vectors = np.asarray(means)[phones, None] + spread * random.standard_normal(
        (len(phones), 3, len(means[0]))
    )
    return Patterns(vectors.astype(np.float32), phones, np.arange(len(phones)))


def accuracy(model, tested):
    everything = np.zeros((1, len(model.phones)), np.float32)
    [squares] = nearest(tested.vectors[:, 1], model, model.phones.max() + 1, everything).squares
    return (squares.min(axis=1).argmin(axis=0) == tested.phones).mean()


@given(seeds, st.sampled_from(list(FORMULAE)))
def test_a_sweep_gives_each_share_what_it_gets_alone(seed, formula):
    random, shares = default_rng(seed), [0.3, 0.6, 0.99]
    phones, record = random.integers(0, 8, 40), random.integers(0, 3, (3, 40)).astype(float)
    swept = survivors(record, phones, formula, shares, seed)
    np.testing.assert_array_equal(swept, [survivors(record, phones, formula, each, seed) for each in shares])
    assert (swept[1:] <= swept[:-1]).all()


def test_the_papers_rule_removes_negative_grades_but_spares_a_phones_best():
    rewards, penalties, phones = [2, 1, 0, 1, 0, 1], [1, 2, 0, 1, 3, 2], np.array([0, 0, 0, 0, 1, 1])
    kept = not_negative(np.array([rewards, penalties, np.ones(6)]), phones, seed=0)
    assert kept.tolist() == [True, False, True, True, False, True]


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.floats(0, 1))
def test_every_phone_gets_a_prototype_and_frequent_phones_get_more(available, share):
    available = np.sort(available)
    count = round(share * available.sum())
    sizes = apportioned(available, count)
    assert sizes.sum() == max(count, len(available))
    assert (sizes >= 1).all() and (sizes <= available).all()
    assert (np.diff(sizes)[np.diff(available) > 0] >= 0).all()


@settings(max_examples=15)
@given(seeds, st.integers(1, 60), st.sampled_from([0, 0.5, 1]), st.sampled_from([0, 0.5]), st.floats(0, 1))
def test_lopsided_patterns_give_prototypes_near_their_phones(seed, count, own, spread, share):
    """Few patterns, rare and absent phones, duplicates, and none or all of them the target's."""
    random, means = default_rng(seed), 20 * np.eye(6)
    patterns = scattered(means, random.choice([0, 2, 5], count, p=[0.9, 0.07, 0.03]), random, spread)
    is_own, wanted = random.random(count) < own, round(share * count)
    learnt = prototypes(patterns, is_own, wanted, default_rng(seed))
    assert set(learnt.phones) == set(patterns.phones)
    assert len(learnt.phones) == max(wanted, len(set(patterns.phones)))
    assert (np.linalg.norm(learnt.vectors - means[learnt.phones, None], axis=2) < 5).all()
    np.testing.assert_array_equal(
        learnt.vectors, prototypes(patterns, is_own, wanted, default_rng(seed)).vectors
    )


@pytest.mark.parametrize(("said", "height"), [(2, 0), (1000, 4)])
def test_the_more_the_target_says_the_more_it_shapes_its_phones(said, height):
    """The phone that it never says is left to the support."""
    random = default_rng(0)
    support = scattered([[0, 0], [9, 0]], np.arange(2000) % 2, random)
    patterns = Patterns.joined([support, scattered([[0, 4]], np.zeros(said, int), random)], np.zeros(2, int))
    learnt = prototypes(patterns, np.arange(2000 + said) >= 2000, 2, random)
    np.testing.assert_allclose(learnt.vectors.mean(axis=1), [[0, height], [9, 0]], atol=0.5)


def test_refining_moves_a_boundary_that_clustering_misplaces(monkeypatch):
    """Halfway between the means of a tight phone and a loose one lies well inside the loose one."""
    random = default_rng(0)

    def spoken():
        tight = scattered([[0.0]], np.zeros(1500, int), random, spread=0.05)
        loose = scattered([[0.0], [1.0]], np.ones(1500, int), random, spread=0.5)
        return Patterns.joined([tight, loose], np.zeros(2, int))

    training, tested, is_own = spoken(), spoken(), np.ones(3000, bool)
    refined = accuracy(prototypes(training, is_own, 2, random), tested)
    monkeypatch.setattr(lvq, "MOST_DISTANCES", 0)
    clustered = accuracy(prototypes(training, is_own, 2, random), tested)
    assert refined > clustered + 0.02


def test_training_on_words_learns_what_tells_them_from_their_rivals():
    """Both words begin with phone 0. The other prototypes start too far right, and phone 3 has none."""
    random, ends = default_rng(0), np.array([[0, 4], [1, 4]])
    words = np.arange(200) % 2
    means = [np.repeat([[0, -4], ends[word]], 3, axis=0) for word in words]
    spoken = Sequences.of(each + 0.2 * random.standard_normal(each.shape) for each in means)
    learnt = scattered([[0, -4], [0.9, 4], [1.5, 4]], np.arange(3), random, spread=0)
    decoder = Dtw([[[0, 1]], [[0, 2]], [[0, 3]]], 4)

    def right():
        [squares] = nearest(spoken.frames, learnt, 4, np.zeros((1, 3), np.float32)).squares
        hypotheses = decoder.hypotheses(frame_fits(squares, np.array([1, 1, 1, 0])), spoken.bounds)
        return (decoder.scores(hypotheses).argmax(axis=1) == words).mean()

    assert right() < 0.7
    lvq.train_on_words(learnt, spoken, words, decoder, 4, random)
    assert right() > 0.95


@pytest.mark.parametrize("count", [0, 5])
def test_no_words_or_no_rival_teach_nothing(count):
    random = default_rng(0)
    learnt = scattered([[0, 0]], np.zeros(2, int), random)
    before = learnt.vectors.copy()
    spoken = Sequences(np.ones((4 * count, 2), np.float32), 4 * np.arange(count + 1))
    lvq.train_on_words(learnt, spoken, np.zeros(count, int), Dtw([[[0]]], 1), 1, random)
    np.testing.assert_array_equal(learnt.vectors, before)

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_worker.models import hmm
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm
from speechgrid_worker.models.mixtures import Mixtures, variance_floor
from speechgrid_worker.models.reference import to_hmmlearn, train_and_score
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology
from speechgrid_worker.systems.baum_welch import BaumWelch
from speechgrid_worker.systems.passes import train_in_passes

NO_FLOOR = np.full(5, 1e-9)


@pytest.fixture(scope="module")
def data():
    """Three regimes in a row, far from the origin as cepstra are."""
    random = np.random.default_rng(0)
    centres = random.normal(20, 4, (3, 5))
    return Sequences.of(
        centres.repeat(lengths, axis=0) + random.normal(0, 3, (lengths.sum(), 5))
        for lengths in random.integers(2, 12, (80, 3))
    )


def trained(data, topology, size=3, passes=3, seed=0):
    floor = variance_floor(data.frames.var(axis=0, dtype=float), 0.01)
    model = Hmm.initial(data, topology, size, floor, seed)
    for _ in range(passes):
        model, _ = model.updated(model.accumulate(data), floor)
    return model


@pytest.fixture(scope="module", params=[Topology.ergodic, Topology.left_to_right])
def model(request, data):
    found = trained(data, request.param(4))
    return replace(found, topology=replace(found.topology, final=np.ones(4, bool)))  # as in hmmlearn


def test_log_likelihood_equals_hmmlearn(model, data):
    peer = to_hmmlearn(model)
    expected = np.array([peer.score(frames.astype(float)) for frames in data])
    np.testing.assert_allclose(
        model.score(data).log_likelihoods / data.lengths, expected / data.lengths, atol=1e-4
    )


def test_viterbi_paths_equal_hmmlearn(model, data):
    _, expected = to_hmmlearn(model).decode(data.frames.astype(float), data.lengths)
    np.testing.assert_array_equal(model.decode(data), expected)


def test_one_em_update_equals_hmmlearn(model, data):
    peer = to_hmmlearn(model)
    peer.n_iter = 1
    peer.fit(data.frames.astype(float), data.lengths)
    ours = to_hmmlearn(model.updated(model.accumulate(data), NO_FLOOR)[0])
    for name in ("startprob_", "transmat_", "weights_", "means_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-3, err_msg=name)
    # hmmlearn centres its new variances on the old means.
    textbook = peer.covars_ - (peer.means_ - to_hmmlearn(model).means_) ** 2
    np.testing.assert_allclose(ours.covars_, textbook, rtol=1e-3)


def test_a_worked_example_with_a_final_state():
    """Three frames through two states have two paths that end in the last: 0 0 1, and 0 1 1."""
    model = Hmm(Topology.left_to_right(2), Mixtures.single(np.array([[0.0], [2.0]]), np.ones((2, 1))))
    frames = np.array([0.0, 0.5, 0.0])

    def density(means):
        return np.exp(-((frames - means) ** 2) / 2).prod() / (2 * np.pi) ** 1.5

    sequence = Sequences.of([frames[:, None]])
    expected = np.log(0.25 * density([0, 0, 2]) + 0.5 * density([0, 2, 2]))
    assert model.score(sequence).log_likelihoods[0] == pytest.approx(expected, abs=1e-4)
    assert model.decode(sequence).tolist() == [0, 0, 1]


@pytest.mark.parametrize("topology", [Topology.ergodic(4), Topology.left_to_right(4)])
def test_likelihood_rises_with_every_pass(data, topology):
    scores = [trained(data, topology, passes=passes).score(data).log_likelihoods.sum() for passes in range(7)]
    assert (np.diff(scores) > 0).all()


def test_training_keeps_forbidden_moves_forbidden(data):
    transitions = trained(data, Topology.left_to_right(4)).topology.transitions
    np.testing.assert_array_equal(transitions > 0, Topology.left_to_right(4).transitions > 0)


def test_the_seed_alone_decides_the_start(data):
    first, again, other = (trained(data, Topology.ergodic(4), seed=seed).mixtures.means for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_statistics_do_not_depend_on_the_blocks(model, data, monkeypatch):
    whole = model.accumulate(data)
    monkeypatch.setattr(hmm, "BLOCK_CELLS", 200)
    for expected, found in zip(whole, model.accumulate(data), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@given(
    lengths=st.lists(st.integers(1, 6), min_size=1, max_size=5),
    states=st.integers(1, 8),
    size=st.integers(1, 9),
    spread=st.sampled_from([0, 1e-7, 1, 1e4]),
    topology=st.sampled_from([Topology.ergodic, Topology.left_to_right]),
)
def test_no_input_gives_nan(lengths, states, size, spread, topology):
    random = np.random.default_rng(sum(lengths))
    data = Sequences.of(random.normal(50, [spread, 0, 1], (length, 3)) for length in lengths)
    model = trained(data, topology(states), size)
    outlier = Sequences.of([np.full((40, 3), -1e5)])
    for values in (*model.to_arrays().values(), model.score(data)[0], model.score(outlier)[0]):
        assert np.isfinite(values).all()


def test_what_had_to_be_repaired_is_reported():
    data = Sequences.of([np.array([[0.0, 7], [1, 7]])] * 3)
    trainer = BaumWelch(
        {"topology": "left-to-right", "states": 5, "mixtures": 1, "variance_floor": 0.01, "seed": 0}
    )
    clips = Clips(data, *np.zeros((5, len(data))))
    model = Hmm.from_arrays(train_in_passes(trainer, 1 + 2, lambda: [(0, clips)], {}))
    assert "3 states saw no frames" in trainer.remarks
    assert any(remark.endswith("variances were raised to the floor") for remark in trainer.remarks)
    assert model.score(data).too_short.all()
    assert (model.mixtures.variances >= variance_floor(data.frames.var(axis=0), 0.01) * 0.999).all()


def test_memory_is_bounded_by_blocks():
    frames = np.random.default_rng(0).standard_normal((60_000, 4))
    data, one_long = Sequences.of(np.split(frames, 3000)), Sequences.of([frames])
    model = trained(data.take(np.arange(200)), Topology.ergodic(10), size=100, passes=1)
    tracemalloc.start()
    for each in (data, one_long):
        model.accumulate(each)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(frames) * 10 * 100 * 4 / 8


def test_splitting_keeps_each_states_weight_and_mean(model):
    grown = model.mixtures.split(np.array([3, 4, 6, 99]))
    assert grown.sizes.tolist() == [3, 4, 6, 6]
    np.testing.assert_allclose(grown.per_state(grown.weights), 1)
    np.testing.assert_allclose(grown.collapsed.means, model.mixtures.collapsed.means)


def test_uneven_mixtures_convert_to_hmmlearn(model, data):
    uneven = replace(model, mixtures=model.mixtures.split(np.array([3, 4, 6, 5])))
    expected = to_hmmlearn(uneven).score(data.frames.astype(float), data.lengths)
    assert uneven.score(data).log_likelihoods.sum() == pytest.approx(expected, rel=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_the_reference_engine_survives_gaussians_with_no_frames(data):
    few = data.take(np.arange(4))
    assert np.isfinite(train_and_score(few, data, 4, 25, passes=10, seed=0)[1]).all()


def test_a_topology_checks_itself():
    with pytest.raises(ValueError, match="add up to 1"):
        Topology(np.ones(2), np.eye(2), np.ones(2, bool))
    with pytest.raises(ValueError, match="no state is final"):
        replace(Topology.ergodic(2), final=np.zeros(2, bool))

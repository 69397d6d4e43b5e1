"""The tree that adds up the statistics of a pass."""

import numpy as np
import pytest

from speechgrid_coordinator.systems.training import FAN_IN, spread_training
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_worker.handlers.training import STATISTICS, _halved, _named, _widened


@pytest.mark.parametrize(("sets", "levels"), [(1, 1), (8, 1), (9, 2), (64, 2), (65, 3), (2500, 4)])
def test_the_tree_is_shallow_and_adds_each_set_once(sets, levels):
    speech = [Speech([Input(str(number))]) for number in range(sets)]
    level = [spread_training(SystemSpec("word-hmm", {}), 1, speech, "", 1.0)]
    for _ in range(levels):
        assert all(0 < len(job.inputs) <= FAN_IN for job in level)
        level = [source for job in level for source in job.inputs]
    assert [job.params.speech for job in level] == speech


def test_only_large_sums_are_rounded_on_their_way():
    random = np.random.default_rng(0)
    sent = {"large": random.random((10_000, 79)), "small": random.random(79), "rows": np.arange(10**6)}
    stored = _named(_halved(sent), STATISTICS)
    received = _widened(stored)
    assert sum(each.nbytes for each in stored.values()) < sum(each.nbytes for each in sent.values()) - 3e6
    assert {name: each.dtype for name, each in received.items()} == {n: e.dtype for n, e in sent.items()}
    np.testing.assert_allclose(received["large"], sent["large"], rtol=np.finfo(np.float32).eps)
    assert all(np.array_equal(received[name], sent[name]) for name in ("small", "rows"))

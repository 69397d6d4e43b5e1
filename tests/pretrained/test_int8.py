import numpy as np
import pytest

from speechgrid_worker.pretrained import quantisation

pytestmark = pytest.mark.usefixtures("pretrained_extra")
FORMS = pytest.mark.parametrize("form", [quantisation.by_row, quantisation.by_block])


def product(form, x, weight):
    from speechgrid_worker.pretrained.graph import Graph

    levels, scales = form(weight)
    graph = Graph({"w.weight": levels, "w.weight.scales": scales})
    return graph.compile(graph.linear("w", graph.input()))(x[None])[0][0]


@FORMS
def test_the_largest_products_do_not_saturate(form):
    ones = np.ones((64, 64), np.float32)
    np.testing.assert_allclose(product(form, ones, ones), 64, rtol=1e-5)


@FORMS
def test_weak_frames_are_as_exact_as_loud_ones(form):
    random = np.random.default_rng(0)
    weight = random.standard_normal((96, 64), np.float32)
    x = random.standard_normal((4, 64), np.float32) * np.float32([[1e3], [1], [1e-4], [0]])
    exact = x @ weight.T
    errors = np.linalg.norm(product(form, x, weight) - exact, axis=1)
    # Rounding both sides to 127 levels of about 3 deviations costs 1%.
    assert (errors <= 0.02 * np.linalg.norm(exact, axis=1)).all()


@FORMS
def test_the_graph_for_a_gpu_restores_the_weights_to_half_a_level(form, monkeypatch):
    from speechgrid_worker.pretrained import runtime

    monkeypatch.setattr(runtime, "GPU", runtime.provider())
    weight = np.random.default_rng(0).uniform(-1, 1, (8, 64)).astype(np.float32)
    weight[0] = 0
    np.testing.assert_allclose(product(form, np.eye(64, dtype=np.float32), weight).T, weight, atol=0.5 / 127)

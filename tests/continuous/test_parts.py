"""Each part against brute force, or against what it must make true."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from speechgrid_worker.continuous import boundaries, covariances, projection
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.inventory import FIRST, LAST, SILENCE, Inventory
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.transcript import Transcript


def flat(across_words):
    inventory = replace(Inventory.of(dict.fromkeys("abc", 1)), across_words=across_words)
    return AcousticModel.flat(inventory, np.zeros(1), np.ones(1))


def paths_through(transcript):
    graph = transcript.graph

    def ending_at(node):
        if graph.start[node] == 0:
            yield [node]
        for source in graph.sources[graph.bounds[node] : graph.bounds[node + 1]]:
            if source != node:
                yield from ([*path, node] for path in ending_at(source))

    paths = (path for node in np.flatnonzero(graph.end == 0) for path in ending_at(node))
    return {tuple(transcript.contexts[path].tolist()) for path in paths}


@pytest.mark.parametrize("seed", range(10))
def test_a_transcript_has_every_way_to_say_it_and_no_other(seed):
    random, model = np.random.default_rng(seed), flat(across_words=True)
    choices = [[tuple(random.integers(2, 5, random.integers(1, 4)).tolist()) for _ in "12"] for _ in "123"]
    expected, pause = set(), [(SILENCE, 0)]
    for ways, pauses in product(product(*choices), product([0, 1], repeat=4)):
        said = pause * pauses[0]
        for way, pausing in zip(ways, pauses[1:], strict=True):
            said += [(unit, FIRST * (at == 0) + LAST * (at == len(way) - 1)) for at, unit in enumerate(way)]
            said += pause * pausing
        units, contexts = [SILENCE, *(unit for unit, _ in said), SILENCE], []
        for at, (unit, place) in enumerate(said):
            spoken = [model.inventory.context(unit, units[at], units[at + 2], place)]
            contexts += spoken if unit else model.inventory.pause()
        expected.add(tuple(contexts))
    assert paths_through(Transcript.of(model, choices, silence=True)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_expected_starts_are_the_mean_over_all_paths(seed):
    model, chain, frames = flat(across_words=False), np.array([2, 3, 4, 2]), 9
    densities = np.random.default_rng(seed).normal(0, 3, (5, frames)).astype(np.float32)
    edges = np.array([(0, *inner, frames) for inner in combinations(range(1, frames), len(chain) - 1)])
    scores = np.array([densities[chain.repeat(np.diff(each)), range(frames)].sum() for each in edges])
    best = edges[scores.argmax()]
    found = boundaries.expected_starts(model, densities, model.inventory.context(chain.repeat(np.diff(best))))
    assert found[best] == pytest.approx(np.average(edges, 0, np.exp(boundaries.SCALE * scores)), abs=1e-4)


def test_the_first_projection_gives_deltas():
    frames = np.random.default_rng(0).normal(size=(50, 13)).astype(np.float32)
    matrix = projection.first_projection(projection.scatter_of(frames), reach=4).matrix
    assert np.allclose(
        (projection.spliced(frames, 4) @ matrix[:-1])[4:-4], with_deltas(frames, 2)[4:-4], atol=1e-5
    )


def test_lda_whitens_the_states_and_puts_what_parts_them_first():
    random = np.random.default_rng(0)
    path = random.integers(0, 2, 5000)
    frames = (random.normal(size=(5000, 4)) + path[:, None] * [0, 0, 6, 0]) @ random.normal(size=(4, 4))
    lda = projection.lda(**projection.lda_statistics(Sequences.of([frames]), path, 2, reach=0))
    projected = frames @ lda.matrix[:-1] + lda.matrix[-1]
    means = np.array([projected[path == state].mean(axis=0) for state in range(2)])
    assert np.abs(means[0] - means[1]) == pytest.approx([6, 0, 0, 0], abs=0.2)
    assert np.allclose(np.cov((projected - means[path]).T), np.eye(4), atol=0.05)


def test_mllt_undoes_a_mixing_that_all_states_share():
    random = np.random.default_rng(0)
    path, mixing = random.integers(0, 8, 40_000), np.eye(4) + 0.4 * random.normal(size=(4, 4))
    frames = (random.normal(size=(len(path), 4)) * random.uniform(0.3, 3, (8, 4))[path]) @ mixing
    counts, _, full = covariances.gaussians_of(covariances.state_scatters(frames.astype(np.float32), path, 8))
    transform, _ = covariances.mllt(counts, full)
    for state in range(8):
        assert np.allclose(np.corrcoef(transform @ frames[path == state].T), np.eye(4), atol=0.1)

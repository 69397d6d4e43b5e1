"""Template DTW, nearest-pattern search and wavelet features, each against its peer on real speech."""

import numpy as np
import pywt
from dtaidistance import dtw_ndim
from sklearn.neighbors import NearestNeighbors

from benchmarks.engine import recordings
from benchmarks.measure import best_time, show
from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features.cepstra import cepstra, with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.features.wavelet import WAVELET, leaves, wavelet_cepstra
from speechgrid_worker.models.patterns import THIRDS, Patterns, nearest
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.warping import warped_distances


def dtw_ratio(frames):
    words = np.split(frames, np.cumsum(np.random.default_rng(0).integers(25, 65, 1040)))[:-1]
    queries, templates = words[:40], words[40:]
    doubles = [word.astype(float) for word in words]
    block = ((0, len(queries)), (len(queries), len(words)))

    def theirs():
        return dtw_ndim.distance_matrix_fast(
            doubles, block=block, compact=True, parallel=False, inner_dist="euclidean"
        )

    def ours():
        return warped_distances(Sequences.of(queries), Sequences.of(templates))

    np.testing.assert_allclose(ours().ravel(), theirs(), rtol=1e-3)
    return best_time(theirs, 2) / best_time(ours)


def search_ratio(frames):
    """As many patterns as two hours of speech give, among 40 phones of uneven frequency."""
    random, phones, count = np.random.default_rng(0), 40, 60_000
    queries, known = frames[:4000], frames[4000:]
    vectors = known[random.integers(len(known), size=(count, THIRDS))] + random.normal(
        0, 1, (count, THIRDS, 1)
    )
    labels = random.choice(phones, count, p=random.dirichlet(np.full(phones, 2)))
    patterns = Patterns(vectors.astype(np.float32), labels, np.zeros(count, int))

    def theirs():
        found = np.empty((phones, THIRDS, len(queries)), int)
        for phone, third in np.ndindex(phones, THIRDS):
            own = np.flatnonzero(labels == phone)
            index = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(patterns.vectors[own, third])
            found[phone, third] = own[index.kneighbors(queries, return_distance=False)[:, 0]]
        return found

    def ours():
        return nearest(
            queries, patterns, phones, np.zeros((1, count), np.float32), np.full(len(queries), -1)
        ).patterns[0]

    mine, peer = ours(), theirs()
    *_, thirds, frame = differing = np.nonzero(mine != peer)
    lengths = [
        np.linalg.norm(patterns.vectors[each[differing], thirds] - queries[frame], axis=1)
        for each in (mine, peer)
    ]
    np.testing.assert_allclose(*lengths, rtol=1e-4)  # the neighbours differ only in ties
    return best_time(theirs, 2) / best_time(ours, 3)


def wavelet_ratio(audio):
    front_end = FrontEnd("wavelet")
    bands = [band for band, _ in leaves(audio[0], front_end.rate)]
    paths = [format(place ^ place >> 1, f"0{depth}b").translate({48: "a", 49: "d"}) for depth, place in bands]

    def plain(samples):
        """One tree for the whole recording, and running sums for the frames: no loop over frames."""
        tree = pywt.WaveletPacket(
            np.append(samples[0], samples[1:] - 0.97 * samples[:-1]), WAVELET, "periodization", 6
        )
        starts, energies = np.arange(front_end.frames_in(len(samples))) * front_end.step_samples, []
        for path in paths:
            total = np.append(0, np.cumsum(tree[path].data ** 2, dtype=float))
            first, last = (
                np.minimum(at >> len(path), len(total) - 1)
                for at in (starts, starts + front_end.window_samples)
            )
            energies.append(total[last] - total[first])
        return cepstra(np.column_stack([*energies, sum(energies)]), front_end.coefficients)

    theirs = best_time(lambda: [plain(clip) for clip in audio], 2)
    return theirs / best_time(lambda: [wavelet_cepstra(clip, front_end) for clip in audio])


def main():
    audio = recordings(60)
    statics = np.vstack([mfcc(clip, FrontEnd()) for clip in audio])
    for orders in (0, 2):
        frames = with_deltas(statics, orders)
        show(f"template DTW, {frames.shape[1]} features, times dtaidistance's C", dtw_ratio(frames), least=10)
    show(
        "nearest-pattern search, times scikit-learn's brute force",
        search_ratio(with_deltas(statics, 1)),
        least=2,
    )
    show("wavelet features, times a WaveletPacket loop", wavelet_ratio(audio[:20]), least=3)

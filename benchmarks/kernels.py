"""Template DTW, nearest-pattern search and wavelet features, each against its peer on real speech."""

import numpy as np
import pywt
from dtaidistance import dtw_ndim

from benchmarks.engine import recordings
from benchmarks.measure import best_time, show
from shared.front_end import FrontEnd
from worker.features.cepstra import cepstra, with_deltas
from worker.features.mfcc import mfcc
from worker.features.wavelet import WAVELET, leaves, wavelet_cepstra
from worker.models.sequences import Sequences
from worker.recognisers.templates import warped_distances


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
    show("wavelet features, times a WaveletPacket loop", wavelet_ratio(audio[:20]), least=3)

"""`python -m speechgrid_worker.warmup` compiles every kernel ahead, by using each on a little noise."""

from typing import Any

import numpy as np

from speechgrid_shared.continuous import ALIGNER_SETTINGS
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.training import word_hmm_passes
from speechgrid_worker.compiled import start
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.features.wavelet import wavelet_cepstra
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.decoders import Dtw
from speechgrid_worker.models.patterns import Patterns, nearest
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.warping import warped_distances
from speechgrid_worker.search.warmup import warm_up
from speechgrid_worker.systems.aligner import Aligner
from speechgrid_worker.systems.baum_welch import BaumWelch
from speechgrid_worker.systems.passes import train_in_passes
from speechgrid_worker.systems.word_hmm import WordHmm


def main() -> None:
    start()
    noise = np.random.default_rng(0).standard_normal((2, 64000), np.float32)
    data = Sequences.of(
        with_deltas(f(each, FrontEnd()), 0) for f, each in zip((mfcc, wavelet_cepstra), noise, strict=True)
    )
    words, zeros = np.array(["a", "b"]), np.zeros(2)
    clips = Clips(data, words, zeros, zeros, np.array(["one", "one"]), words)
    settings: dict[str, Any] = {
        "topology": "ergodic",
        "states": 2,
        "mixtures": 2,
        "variance_floor": 0.01,
        "seed": 0,
    }
    train_in_passes(BaumWelch(settings), 2, lambda: [(0, clips)], {})

    settings = {"states": 2, "mixtures": 2, "silence": True, "fmllr": True, "self_training": True}
    system = WordHmm(settings, {}, "speaker")
    model = train_in_passes(system, word_hmm_passes(settings), lambda: [(0, clips)], {})
    system.rank(model, clips, words.tolist(), None)

    spelling = {"a": [["a"]], "b": [["b"]]}
    aligner = Aligner({**ALIGNER_SETTINGS, "step": 0.01}, spelling, "speaker")
    aligner.align(train_in_passes(aligner, len(aligner.schedule), lambda: [(0, clips)], {}), clips)

    warped_distances(data, data)
    patterns = Patterns(data.frames[:6].reshape(2, 3, -1), np.arange(2), np.arange(2))
    nearest(data.frames, patterns, 2, np.zeros((1, 2), np.float32))
    Dtw([[[0]]], 1).path(data.frames[:, :3], 0)
    warm_up()


if __name__ == "__main__":
    main()

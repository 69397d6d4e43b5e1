"""`python -m speechgrid_worker.warmup` compiles every kernel ahead, by using each on a little noise."""

import numpy as np

from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import word_hmm_passes
from speechgrid_worker.compiled import start
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.features.wavelet import wavelet_cepstra
from speechgrid_worker.models import hmm
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.decoders import Dtw
from speechgrid_worker.models.patterns import Patterns, nearest
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology
from speechgrid_worker.models.warping import warped_distances
from speechgrid_worker.systems.base import Trainer
from speechgrid_worker.systems.word_hmm import WordHmm


def trained(trainer: Trainer, passes: int, clips: Clips) -> Arrays:
    """On one shard, outside any job."""
    model: Arrays = {}
    state: Arrays = {}
    for number in range(passes):
        statistics, state = trainer.accumulate(number, model, clips, state)
        model = trainer.update(number, model, statistics)
    return model


def main() -> None:
    start()
    noise = np.random.default_rng(0).standard_normal((2, 64000), np.float32)
    data = Sequences.of(
        with_deltas(f(each, FrontEnd()), 0) for f, each in zip((mfcc, wavelet_cepstra), noise, strict=True)
    )
    hmm.train(data, Topology.ergodic(2), 2, passes=1, floor_share=0.01, seed=0)

    words, zeros = np.array(["a", "b"]), np.zeros(2)
    clips = Clips(data, words, zeros, zeros, np.array(["one", "one"]), words)
    settings = {"states": 2, "mixtures": 2, "silence": True, "fmllr": True, "self_training": True}
    system = WordHmm(settings, {}, "speaker")
    model = trained(system, word_hmm_passes(settings), clips)
    system.rank(model, clips, words.tolist(), None)

    warped_distances(data, data)
    patterns = Patterns(data.frames[:6].reshape(2, 3, -1), np.arange(2), np.arange(2))
    nearest(data.frames, patterns, 2, np.zeros((1, 2), np.float32))
    Dtw([[[0]]], 1).path(data.frames[:, :3], 0)


if __name__ == "__main__":
    main()

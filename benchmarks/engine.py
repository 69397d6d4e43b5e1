"""One EM pass against hmmlearn's, and MFCC against python_speech_features, on real speech."""

import numpy as np
import soundfile

from benchmarks.measure import best_time, show, speech_data
from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features import reference
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm
from speechgrid_worker.models.mixtures import variance_floor
from speechgrid_worker.models.reference import to_hmmlearn
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.baum_welch import BaumWelch
from speechgrid_worker.systems.passes import train_in_passes

FRAMES = 40_000


def recordings(count):
    paths = sorted((speech_data() / "librispeech/audio").rglob("*.ogg"))[::7][:count]
    return [soundfile.read(path, dtype="float32")[0] * 32768 for path in paths]


def em_ratio(data, states, size):
    # Two passes in, posteriors are still spread over many states, which is our slower case.
    settings = {"topology": "ergodic", "states": states, "mixtures": size, "variance_floor": 0.01, "seed": 0}
    clips = Clips(data, *np.zeros((5, len(data))))
    model = Hmm.from_arrays(train_in_passes(BaumWelch(settings), 1 + 2, lambda: [(0, clips)], {}))
    floor = variance_floor(data.frames.var(axis=0), 0.01)
    peer, frames = to_hmmlearn(model), data.frames.astype(float)
    peer._init_covar_priors()
    peer._fix_priors_shape()

    def peer_pass():  # without fit(), whose k-means start would count against hmmlearn
        peer._do_mstep(peer._do_estep(frames, data.lengths)[0])

    return best_time(peer_pass, 1) / best_time(lambda: model.updated(model.accumulate(data), floor))


def mfcc_ratio(clips):
    ours, theirs = (
        best_time(lambda function=function: [function(clip, FrontEnd()) for clip in clips])
        for function in (mfcc, reference.mfcc)
    )
    return theirs / ours


def main():
    audio = recordings(60)
    show("MFCC of sentences, times python_speech_features", mfcc_ratio(audio), least=5)
    words = [clip[start : start + 4000] for clip in audio for start in range(0, 40_000, 4000)]
    show("MFCC of quarter-second words, times python_speech_features", mfcc_ratio(words), least=5)
    frames = np.vstack([mfcc(clip, FrontEnd()) for clip in audio])[:FRAMES]
    for length, least in ((12, 100), (400, None)):
        data = Sequences.of(np.array_split(frames, FRAMES // length))
        for states, size in ((6, 5), (27, 15), (27, 55)):
            what = f"EM pass, {states}x{size}, sequences of {length} frames, times hmmlearn"
            show(what, em_ratio(data, states, size), least=least)

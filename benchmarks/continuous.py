"""Continuous recognition against Kaldi's speaker-adapted recipe, which takes a quarter of an hour."""

from benchmarks.experiments import continuous, submit
from benchmarks.kaldi import librispeech_rows, recipe
from benchmarks.measure import Skipped, show, speech_data
from benchmarks.peers.kaldi_tools import kaldi_programs
from speechgrid_worker import warmup


def main():
    warmup.main()
    two, one = submit(continuous(), "--workers", "2"), submit(continuous(), "--workers", "1", traced=True)
    (row,) = one.tables["table"].itertuples()
    show("word error rate, in %", 100 * row.wer, most=23.8)
    show("  unadapted", 100 * row.wer_unadapted, most=30.8)
    show("two workers against one", one.computing / two.computing, least=1.7)
    show("largest process, in MB", max(job.megabytes for job in one.jobs.values()), most=1500)

    if kaldi_programs() is None:
        raise Skipped("Kaldi's programs are neither on the PATH nor under KALDI_PREFIX")
    train, test = librispeech_rows(), librispeech_rows("librispeech-test/test")
    kaldi = recipe("kaldi_asr", train, test, speech_data() / "novels/trigram.arpa.gz")
    show("Kaldi's word error rate, in %", kaldi["adapted"]["wer"])
    show("  without fMLLR", kaldi["unadapted"]["wer"])

    # Kaldi chooses its weight on the test lattices, so our decoding of `dev` has no counterpart.
    stages = one.stages()
    decoding = stages["decode"] + stages["language model"]
    training = stages.total() - decoding - stages["tune"]
    theirs = kaldi["training"]["train_s"]
    show(f"training time, over Kaldi's {theirs:.0f} s", training / theirs, most=1 / 3)
    theirs = kaldi["training"]["graph_s"] + kaldi["adapted"]["decode_s"]
    show(f"decoding time, over Kaldi's {theirs:.0f} s with its graph", decoding / theirs, most=1 / 3)

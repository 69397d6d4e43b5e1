"""Knittel's whole study against `engine: hmmlearn`, each from an empty store. Takes half an hour."""

from benchmarks.experiments import gibberish, librispeech, submit
from benchmarks.measure import show
from speechgrid_worker import warmup


def main():
    warmup.main()
    ours, theirs = (submit(gibberish(librispeech(), engine=engine)) for engine in ("speechgrid", "hmmlearn"))
    show(
        f"wall time, times faster ({theirs.wall:.0f} s against {ours.wall:.1f})",
        theirs.wall / ours.wall,
        least=60,
    )
    show("CPU time, times less", theirs.cpu / ours.cpu)
    gaps = theirs.tables["table"].test - ours.tables["table"].test
    show("the most by which a test score of Table 1 is below hmmlearn's", gaps.max(), most=0.5)

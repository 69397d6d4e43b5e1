"""Knittel's whole study from an empty store: its scores, its memory, and two workers against one."""

from benchmarks.experiments import gibberish, librispeech, submit
from benchmarks.measure import show
from speechgrid_worker import warmup


def main():
    warmup.main()
    one, two = (submit(gibberish(librispeech()), "--workers", count) for count in "12")
    print(two.tables["table"][["task", "states", "mixtures", "train", "test", "gibberish", "eer"]].round(2))
    show("wall seconds, two workers", two.wall)
    show("two workers, times one, over the compute stages", one.computing / two.computing, least=1.7)
    show("largest process, MB", two.megabytes, most=1000)

"""Gałka et al.'s whole study from an empty store: its accuracy, its cost and its memory."""

from benchmarks.experiments import submit, word_test
from benchmarks.measure import show
from speechgrid_worker import warmup

TARGETS = {
    ("mfcc", "dtw"): (95, 99),
    ("wavelet", "dtw"): (91, 98),
    ("mfcc", "mwld"): (80, 95),
    ("wavelet", "mwld"): (80, 95),
}


def main():
    warmup.main()
    whole = submit(word_test(), traced=True)
    unpruned = whole.tables["table"].query("pruning == 'none'")
    print(
        unpruned.pivot(
            index=["aligned_with", "support", "adaptation"],
            columns=["features", "recogniser"],
            values=["top1", "top5"],
        ).to_string()
    )
    for (features, recogniser), targets in TARGETS.items():
        row = (
            unpruned.set_index(["support", "adaptation", "features", "recogniser"])
            .sort_index()
            .loc[26, "large", features, recogniser]
        )
        for measure, least in zip(("top1", "top5"), targets, strict=True):
            show(
                f"26 speakers + large, {recogniser} on {features}, {measure} in %",
                100 * row[measure].item(),
                least=least,
            )
    show("wall seconds", whole.wall, most=300)
    show("largest process, MB", whole.megabytes, most=2000)
    # A file cannot ask for one row, so this leaves out the decoding of the two rows that come with it.
    row = submit(word_test([26], ["large"]), traced=True).stages("26 + large").total()
    show("job seconds of the whole table, over its dearest row's", whole.stages().total() / row, most=4)

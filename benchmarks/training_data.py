"""Gałka et al.'s whole study from an empty store: its accuracy, its cost, and what prototypes save."""

from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.experiments import submit, word_test
from benchmarks.measure import best_time, show
from speechgrid_shared.store import Store
from speechgrid_worker import warmup
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.handlers.loading import load_speech
from speechgrid_worker.handlers.patterns import load_database
from speechgrid_worker.models.patterns import FAR, nearest
from tests.studies.in_process import run_study

TARGETS = {
    ("mfcc", "dtw"): (95, 99),
    ("wavelet", "dtw"): (91, 98),
    ("mfcc", "mwld"): (80, 95),
    ("wavelet", "mwld"): (80, 95),
}


def main():
    warmup.main()
    whole_study()
    with TemporaryDirectory() as folder:
        prototypes(Store(folder))


def whole_study():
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
    show("CPU seconds", whole.cpu)
    show("largest process, MB", whole.megabytes, most=2000)
    # A file cannot ask for one row, so this includes the decoding of the two rows that come with it.
    row = submit(word_test([26], ["large"]), traced=True).stages("26 + large").total()
    show("job seconds of the whole table, over its dearest row's", whole.stages().total() / row, most=4)


def prototypes(store):
    """In the row "26 + large", with DTW on MFCC."""
    file = word_test([26], ["large"], features="mfcc", recognisers="dtw", pruning="prototypes", share=0.99)
    outcome, jobs = run_study(file["experiments"]["words"], store, **file["corpora"])
    row = [cell for cell in outcome.cells if cell.labels["support"] and cell.labels["minutes"]]
    before, after = (store.table(cell.scores).to_pandas() for cell in row)
    top1 = [100 * (words["rank"] == 1).mean() for words in (before, after)]
    show("top-1 of all the patterns, in %", top1[0])
    show(
        "patterns that prototypes remove, in %",
        round(100 * (1 - after.patterns[0] / before.patterns[0]), 1),
        least=99,
    )
    show("points of top-1 that they lose", top1[0] - top1[1], most=2)

    by_key = {job.key: job.params for job in jobs}
    collected = [by_key[cell.scores] for cell in row]
    slow, quick = (search_seconds(by_key[each.searches[0].key], each.model, store) for each in collected)
    show("their search, times as fast", slow / quick, least=30)


def search_seconds(search, model, store):
    """To find one model's nearest patterns for every frame of the test words."""
    patterns, projection, sources, _ = load_database(search.patterns, search.support, store)
    frames = normalised(load_speech(search.speech, store).clips, search.normalise).sequences.frames
    handicaps = np.where(np.isin(sources, search.models[model].sources), 0, FAR).astype(np.float32)[None]
    return best_time(
        partial(nearest, frames @ projection, patterns, len(search.decoding.phones), handicaps), 3
    )

"""Nothing that is learnt may depend on the test side's labels or timings."""

import random
import shutil

import numpy as np
import pytest
from praatio import textgrid

from speechgrid_shared.jobs import Input
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.store import Store
from tests.studies.in_process import run_study

SPEAKERS = ["f1", "f2", "f3", "m1", "m2"]
LEARNERS = ("train", "update", "likelihood", "cut", "rate", "prune", "prototypes")
WORDS = ["and", "in", "of", "the"]


def copied(demo_corpus, folder):
    """With no dictionary and phones that are not ARPAbet, so that pronunciations come from the timings."""
    for speaker in SPEAKERS:
        shutil.copytree(demo_corpus / speaker, folder / speaker)
    for file in folder.glob("*/*.TextGrid"):
        grid = textgrid.openTextgrid(str(file), includeEmptyIntervals=False)
        phones = grid.getTier("phones")
        grid.replaceTier(
            "phones", phones.new(entries=[(a, b, f"{label}ː") for a, b, label in phones.entries])
        )
        grid.save(str(file), "long_textgrid", includeBlankSpaces=True)
    return folder


def scramble(folder, recordings):
    """Each recording's words and phones change places, and lose their first tenth."""
    shuffler = random.Random(0)
    for name in recordings:
        (file,) = folder.glob(f"*/{name}.TextGrid")
        grid = textgrid.openTextgrid(str(file), includeEmptyIntervals=False)
        for tier in list(grid.tiers):
            labels = shuffler.sample([entry.label for entry in tier.entries], len(tier.entries))
            moved = [(a + (b - a) / 10, b, new) for (a, b, _), new in zip(tier.entries, labels, strict=True)]
            grid.replaceTier(tier.name, tier.new(entries=moved))
        grid.save(str(file), "long_textgrid", includeBlankSpaces=True)


def learnt(outcome, jobs, store):
    models = [dict(store.arrays(job.key)) for job in jobs if job.kind in LEARNERS]
    systems = [job.params.system for job in jobs if job.kind in ("train", "update")]
    lexicons = [read_lexicon(store, Input(system.lexicon.key)) for system in systems if system.lexicon]
    return models, lexicons, {tuple(cell.labels.items()) for cell in outcome.cells}


STUDIES = {
    "gibberish": {
        "corpus": "c",
        "tasks": {"t": {"words": ["the", "a"], "gibberish": "of"}},
        "mixtures": [1, 2],
    },
    "recognition": {
        "corpus": "c",
        "words": WORDS,
        "split": {"test": {"speaker": "m2"}},
        "recogniser": ["word-hmm", "phone-hmm", "dtw"],
        "states": [1, 6],
        "mixtures": 2,
        "inner_folds": 2,
    },
    "training-data": {
        "support": {"corpus": "c", "speakers": 3},
        "target": {
            "corpus": "c",
            "speakers": "m2",
            "adaptation": {"some": "15s"},
            "test": 10,
            "min_phones": 3,
        },
        "recognisers": ["dtw", "phone-hmm"],
        "pruning": ["none", "R-P", "prototypes"],
        "share": 0.5,
    },
}


@pytest.mark.parametrize("kind", STUDIES)
def test_scrambling_the_test_side_changes_nothing_that_is_learnt(demo_corpus, tmp_path, kind):
    folder, study = copied(demo_corpus, tmp_path / "corpus"), {"kind": kind, **STUDIES[kind]}
    first_store, second_store = Store(tmp_path / "first"), Store(tmp_path / "second")
    first = run_study(study, first_store, c={"path": folder})
    tested = set()
    for cell in first[0].cells:
        words = first_store.table(cell.scores).to_pandas()
        tested.update(words.recording[words.role == "test"] if "role" in words else words.recording)
    scramble(folder, sorted(tested))
    second = run_study(study, second_store, c={"path": folder})

    (models, *choices), (later_models, *later_choices) = (
        learnt(*first, first_store),
        learnt(*second, second_store),
    )
    assert models and choices == later_choices
    np.testing.assert_equal(models, later_models)
    before, after = (
        store.table(run[0].cells[0].scores) for run, store in ((first, first_store), (second, second_store))
    )
    assert before["start"] != after["start"]


@pytest.mark.parametrize("states", [[1, 7], [7, 1]])
def test_inner_folds_choose_the_setting_that_can_tell_words_apart(demo_corpus, store, states):
    """One state of one Gaussian knows nothing of the order of a word's sounds."""
    study = {"kind": "recognition", "corpus": "c", "most_frequent": 12, "split": {"test": {"speaker": "m2"}}}
    study |= {"states": states, "mixtures": 1, "features": {"deltas": 0}}
    outcome, _ = run_study(study, store, c={"path": demo_corpus, "include": {"speaker": SPEAKERS}})
    assert {cell.labels["settings"] for cell in outcome.cells if cell.labels["chosen"]} == {"states=7"}

"""Outcomes of the three studies with made-up scores, in a real store."""

import hashlib
import io
from itertools import product

import numpy as np
import pandas as pd
from rich.console import Console

from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.report import publish
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_shared.results import Result

DIGITS = [str(digit) for digit in range(10)]


def spoken(speakers=6, recordings=5, words=4, vocabulary=DIGITS):
    places = product(range(speakers), range(recordings), range(words))
    return pd.DataFrame(
        [
            (f"s{s}-r{r}", float(w), w + 0.5, f"s{s}", vocabulary[at % len(vocabulary)])
            for at, (s, r, w) in enumerate(places)
        ],
        columns=["recording", "start", "end", "speaker", "word"],
    )


def ranked(words, accuracy, seed=0):
    random, vocabulary = np.random.default_rng(seed), sorted(set(words["word"]))
    wrong = random.random(len(words)) >= accuracy
    rank = np.where(wrong, 1 + random.geometric(0.2, len(words)), 1)
    shifts = random.integers(1, 3, len(words)) * wrong
    guess = [
        vocabulary[(vocabulary.index(w) + s) % len(vocabulary)]
        for w, s in zip(words.word, shifts, strict=True)
    ]
    best = random.uniform(0.4, 1, len(words))
    return words.assign(
        rank=rank,
        guess=guess,
        ranking=[[word] for word in guess],
        word_probability=best / rank**2,
        guess_probability=best,
    )


def cell(store, words, failed=False, remarks=(), **labels):
    key = hashlib.sha256(repr((labels, words.to_json())).encode()).hexdigest()[:32]
    if not failed:
        store.put(key, Result(table=words.to_dict("list"), remarks=remarks), 0.0)
    return Cell(labels, key)


def fold(store, words, name="0", recogniser="word-hmm", settings="", chosen=True, **more):
    return cell(store, words, recogniser=recogniser, settings=settings, fold=name, chosen=chosen, **more)


def recognition(store, accuracies, words=None, failed=()):
    words = spoken() if words is None else words
    return Outcome(
        [
            fold(store, part, speaker, name, failed=(name, speaker) in failed)
            for seed, (name, accuracy) in enumerate(accuracies.items())
            for speaker, part in ranked(words, accuracy, seed).groupby("speaker")
        ],
        counts={"words": len(words)},
    )


def scored(words, mixtures=5, seed=0):
    """Development scores peak at 5 mixtures, and test scores at 15."""
    roles = np.resize(["train", "train", "dev", "test", "gibberish"], len(words))
    means = {
        "train": -46 + mixtures / 50,
        "dev": -47 - abs(mixtures - 5) / 10,
        "test": -47 - abs(mixtures - 15) / 20,
        "gibberish": -49.0,
    }
    noise = np.random.default_rng(seed).normal(size=len(words))
    return words.assign(role=roles, frames=9, score=pd.Series(roles).map(means) + noise)


def gibberish(store, tasks=("Top Two",), words=None, seeds=(0,), pick_on="dev", failed=()):
    words = spoken(recordings=10, words=5) if words is None else words
    cells = [
        cell(
            store,
            scored(words, m, seed),
            (task, m, seed) in failed,
            task=task,
            states=6,
            mixtures=m,
            seed=seed,
        )
        for task, m, seed in product(tasks, (1, 5, 15), seeds)
    ]
    lists = {task: {"words": ["the", "a"], "gibberish": ["and", "of"]} for task in tasks}
    return Outcome(cells, details={"pick_on": pick_on, "tasks": lists})


def training_data(
    store,
    features=("mfcc",),
    recognisers=("dtw",),
    prunings=("R-P", "random"),
    shares=(0.3,),
    draws=1,
    failed=lambda labels: False,
):
    """Adaptation helps, R-P does a little harm, and random pruning does much."""
    words, cells = spoken(speakers=1, recordings=50, words=4), []
    sets = {"large": 40.0, "none": 0.0, "small": 20.0}
    for count, name, alone, feature, recogniser, draw in product(
        (26, 5), sets, (True, False), features, recognisers, range(draws)
    ):
        if alone and name == "none":
            continue
        cuts = list(product(prunings, shares)) if name != "none" and recogniser != "phone-hmm" else []
        for pruning, share in [("none", 0.0), *cuts]:
            labels = {
                "support": 0 if alone else count,
                "adaptation": name,
                "minutes": sets[name],
                "aligned_with": 0 if name == "none" else count,
                "features": feature,
                "recogniser": recogniser,
                "pruning": pruning,
                "share": share,
                "draw": draw,
                "target": "s0",
            }
            accuracy = 0.5 if name == "none" else 0.9 + sets[name] / 400
            table = ranked(words, accuracy - share * (1.2 if pruning == "random" else 0.02), seed=draw)
            patterns = round(1000 * (count * (not alone) + sets[name]) * (1 - share))
            phones = np.nan if recogniser == "phone-hmm" else 2 + np.log(table["rank"])
            table = table.assign(phone_rank=phones, patterns=patterns, comparisons=patterns * 30)
            cells.append(cell(store, table, failed(labels), **labels))
    return Outcome(cells, details={"vocabulary": 200, "shares": list(shares)})


def run_of(kind, outcome, name="study", run="run-1", settings=None):
    return RunRecord(run, [ExperimentRecord(name, kind, settings or {}, outcome)])


def published(record, store, out):
    """What the terminal shows at 80 columns."""
    screen = io.StringIO()
    publish(record, store, out, Console(file=screen, width=80))
    return screen.getvalue()

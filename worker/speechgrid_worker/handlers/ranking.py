"""Rank a vocabulary for cuts of one word, and make the table of rankings that every such job stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.loading import Loaded, load_arrays, load_speech, load_system

LISTED = 10  # words in each cut's stored ranking


def rank(job: Rank, store: Store) -> Result:
    system, model = load_system(job.system, store), load_arrays(job.model, store)
    tested, vocabulary = load_speech(job.speech, store), list(read_lexicon(store, job.vocabulary))
    assert tested, "the plan leaves out empty sets"
    labelled = load_speech(job.labelled, store) if job.labelled else None
    ranking = system.rank(model, tested.clips.unlabelled(), vocabulary, labelled.clips if labelled else None)
    columns = _costs(len(model["weights"]), tested.clips.sequences.lengths) if job.costs else {}
    if job.adapts:
        columns["rank_unadapted"] = _ranks(ranking.unadapted, _truth(tested, vocabulary))
    return ranked(tested, ranking.scores, ranking.probabilities, vocabulary, system.remarks, **columns)


def ranked(
    tested: Loaded,
    scores: np.ndarray,
    probabilities: np.ndarray,
    vocabulary: Sequence[str],
    remarks: Sequence[str] = (),
    **columns: Any,
) -> Result:
    words, rows, truth = np.array(vocabulary), np.arange(len(scores)), _truth(tested, vocabulary)
    ranks = _ranks(scores, truth)
    best = _best(scores, truth)
    table = {
        **tested.columns(),
        "rank": ranks,
        "guess": words[best[:, 0]],
        "ranking": words[best].tolist(),
        "word_probability": probabilities[rows, truth].astype(float),
        "guess_probability": probabilities[rows, best[:, 0]].astype(float),
        **columns,
    }
    right = {f"top{places}": (int((ranks <= places).sum()), len(ranks)) for places in (1, 5)}
    return Result(table=table, summary={"right": right["top1"][0]}, remarks=remarks, tallies=right)


def _best(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each row's leading columns in order, without sorting a whole dictionary. The true word loses a tie."""
    listed = min(LISTED, scores.shape[1])
    rows, columns = np.nonzero(scores >= np.partition(scores, -listed)[:, -listed, None])
    ordered = columns[np.lexsort((columns == truth[rows], -scores[rows, columns], rows))]
    return ordered[np.searchsorted(rows, np.arange(len(scores)))[:, None] + np.arange(listed)]


def _truth(tested: Loaded, vocabulary: Sequence[str]) -> np.ndarray:
    column_of = {word: column for column, word in enumerate(vocabulary)}
    return np.array([column_of[word] for word in tested.clips.word.tolist()])


def _ranks(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A tie counts against the true word."""
    return (scores >= scores[np.arange(len(scores)), truth, None]).sum(axis=1)


def _costs(gaussians: int, frames: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "phone_rank": np.full(len(frames), np.nan),
        "patterns": np.full(len(frames), gaussians),
        "comparisons": gaussians * frames,
    }

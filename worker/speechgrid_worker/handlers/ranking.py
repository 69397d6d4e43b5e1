"""Rank a vocabulary for cuts of one word, and make the table of rankings that every such job stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.loading import Loaded, load_arrays, load_speech, load_system
from speechgrid_worker.systems.base import Ranking

LISTED = 10  # words in each cut's stored ranking


def rank(job: Rank, store: Store) -> Result:
    system, model = load_system(job.system, store), load_arrays(job.model, store)
    tested, vocabulary = load_speech(job.speech, store), list(read_lexicon(store, job.vocabulary))
    assert tested, "the plan leaves out empty sets"
    labelled = load_speech(job.labelled, store) if job.labelled else None
    ranking = system.rank(model, tested.clips.unlabelled(), vocabulary, labelled.clips if labelled else None)
    costs = _costs(len(model["weights"]), tested.clips.sequences.lengths) if job.costs else {}
    return ranked(tested, ranking, vocabulary, system.remarks, **costs)


def ranked(
    tested: Loaded, ranking: Ranking, vocabulary: Sequence[str], remarks: Sequence[str] = (), **columns: Any
) -> Result:
    """A tie counts against the true word."""
    words, rows = np.array(vocabulary), np.arange(len(tested.clips))
    column_of = {word: column for column, word in enumerate(vocabulary)}
    truth = np.array([column_of[word] for word in tested.clips.word.tolist()])
    ranks, unadapted = (
        (scores >= scores[rows, truth, None]).sum(axis=1) for scores in (ranking.scores, ranking.unadapted)
    )
    best = np.lexsort((np.arange(len(words)) == truth[:, None], -ranking.scores))[:, :LISTED]
    table = {
        **tested.columns(),
        "rank": ranks,
        "rank_unadapted": unadapted,
        "guess": words[best[:, 0]],
        "ranking": words[best].tolist(),
        "word_probability": ranking.probabilities[rows, truth].astype(float),
        "guess_probability": ranking.probabilities[rows, best[:, 0]].astype(float),
        **columns,
    }
    right = {f"top{places}": (int((ranks <= places).sum()), len(ranks)) for places in (1, 5)}
    return Result(table=table, summary={"right": right["top1"][0]}, remarks=remarks, tallies=right)


def _costs(gaussians: int, frames: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "phone_rank": np.full(len(frames), np.nan),
        "patterns": np.full(len(frames), gaussians),
        "comparisons": gaussians * frames,
    }

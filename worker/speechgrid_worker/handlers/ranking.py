"""From a score for each clip and word to the table of rankings that every recognition job stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechgrid_shared.results import Result
from speechgrid_worker.models.clips import Clips

LISTED = 10  # words in each clip's stored ranking
SOFTNESS = 0.1  # frames are far from independent, so raw likelihoods would make every guess look certain


def ranked(
    clips: Clips, scores: np.ndarray, vocabulary: Sequence[str], remarks: Sequence[str] = (), **columns: Any
) -> Result:
    """A tie counts against the true word. A word outside the vocabulary ranks after all of it."""
    words, rows = np.array(vocabulary), np.arange(len(clips))
    column_of = {word: column for column, word in enumerate(vocabulary)}
    truth = np.array([column_of.get(word, -1) for word in clips.word.tolist()])
    ranks = np.where(truth < 0, len(words) + 1, (scores >= scores[rows, truth, None]).sum(axis=1))
    is_true = np.arange(len(words)) == truth[:, None]
    best = np.lexsort((is_true, -scores))[:, :LISTED]
    odds = np.exp(SOFTNESS * (scores - scores.max(axis=1, keepdims=True)).astype(float))
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    table = {
        **clips.columns(),
        "rank": ranks,
        "guess": words[best[:, 0]],
        "ranking": words[best].tolist(),
        "word_probability": (probabilities * is_true).sum(axis=1),
        "guess_probability": probabilities.max(axis=1),
        **columns,
    }
    arrays = {"rank": ranks, "best": words[best], "probabilities": probabilities[rows[:, None], best]}
    headline = {"top1": float((ranks <= 1).mean()), "top5": float((ranks <= 5).mean())}
    return Result(arrays, table, headline if (truth >= 0).any() else {}, remarks)

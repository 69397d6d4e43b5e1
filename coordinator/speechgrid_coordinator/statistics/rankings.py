"""What the studies that rank a vocabulary have in common."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from speechgrid_coordinator.exhibits.findings import Measure, Mistake
from speechgrid_coordinator.statistics.scores import WORD, Whole
from speechgrid_shared.store import Store

MISTAKES = 12
MISTAKES_A_WORD = 3
PLACES = {"top1": 1, "top5": 5}


def _within(places: int, words: pd.DataFrame) -> pd.Series:
    return words["rank"] <= places


MEASURES = [Measure(name, f"Top-{n}", partial(_within, n), share=True) for name, n in PLACES.items()]


def hits(words: pd.DataFrame) -> dict[str, np.ndarray]:
    return {measure.name: measure.of(words).to_numpy() for measure in MEASURES}


def worst(words: pd.DataFrame) -> pd.DataFrame:
    """The lowest ranked, with no one word filling the list. The worst of several such lists is the same."""
    wrong = words[words["rank"] > 1]
    wrong = wrong.sort_values(["rank", "word_probability", *WORD], ascending=[False, True, True, True, True])
    return wrong.groupby("word").head(MISTAKES_A_WORD).head(MISTAKES)


def mistakes(words: pd.DataFrame) -> list[Mistake]:
    return [
        Mistake.of(word, f"heard as “{word['guess']}”; ranked {word['rank']:,}")
        for word in worst(words).to_dict("records")
    ]


def labelled_tables(wholes: Sequence[Whole], store: Store) -> Iterator[pa.Table]:
    return (whole.labelled(store) for whole in wholes if not whole.missing)

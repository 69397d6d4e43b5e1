"""What the summaries of the studies that rank a vocabulary have in common."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from speechgrid_coordinator.exhibits.findings import Mistake
from speechgrid_coordinator.statistics.ratios import Estimate
from speechgrid_coordinator.statistics.scores import PLACE, ScoreTable, first_repetition, frame, reduced
from speechgrid_coordinator.statistics.tally import Tally
from speechgrid_shared.store import Store

MISTAKES = 12
MISTAKES_A_WORD = 3
UNADAPTED = "_unadapted"  # ends the name of a column that was computed without adaptation
RANKS = {"rank": "double", f"rank{UNADAPTED}": "double"}
CUT_OUT = "Each word is cut out and recognised alone, so this is no word error rate."

_MISTAKE = {"start": "double", "end": "double", "word": "string", "guess": "string"}
_MISTAKE |= {"rank": "int64", "word_probability": "double"}


def hits(words: pd.DataFrame) -> dict[str, Any]:
    """What each word adds to the sums, with adaptation and without."""
    values: dict[str, Any] = {}
    for version in ("", UNADAPTED):
        rank = words[f"rank{version}"]
        sums = {"tested": rank.notna(), "top1": rank <= 1, "top5": rank <= 5, "mean_rank": rank.fillna(0)}
        values |= {name + version: each for name, each in sums.items()}
    return values


def versions(tally: Tally) -> list[str]:
    """The endings of the columns that it has: only a recogniser that adapts has unadapted ranks."""
    return ["", UNADAPTED] if tally.total(f"tested{UNADAPTED}") == tally.total("tested") else [""]


def accuracies(tally: Tally, top1: str) -> dict[str, Estimate]:
    """`top1` is the study's name for the share of words that are ranked first."""
    return {
        name + version: tally.ratio(column + version, "tested", "proportion")
        for version in versions(tally)
        for name, column in ((top1, "top1"), ("top5", "top5"))
    }


def mistakes(tables: Sequence[ScoreTable], store: Store) -> list[Mistake]:
    worst = reduced(frame([first_repetition(tables)], store, _MISTAKE), _worst)
    return [
        Mistake.of(word, f"heard as “{word['guess']}”; ranked {word['rank']:,}")
        for word in worst.to_dict("records")
    ]


def _worst(words: pd.DataFrame) -> pd.DataFrame:
    """The lowest ranked, with no one word filling the list."""
    wrong = words[words["rank"] > 1]
    wrong = wrong.sort_values(["rank", "word_probability", *PLACE], ascending=[False, True, True, True, True])
    return wrong.groupby("word").head(MISTAKES_A_WORD).head(MISTAKES)

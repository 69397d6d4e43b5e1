"""The transcription study's tidy tables, laid out for reading."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import NamedTuple

import pandas as pd

from speechgrid_coordinator.exhibits.entries import BLANK, HOLM, P, Row, count, p_value, starred
from speechgrid_coordinator.exhibits.findings import Entry, Table

MOST_ROWS = 100  # the CSV files have the rest
CONFUSIONS_SHOWN = 10
COSTS = {
    "real_time_factor": ("Real-time factor", "{:.3g}"),
    "memory_mb": ("Memory (MB)", "{:,.0f}"),
    "size_mb": ("Size (MB)", "{:,.1f}"),
}
LANGUAGE_MODEL = {
    "perplexity": ("Perplexity", "{:,.1f}"),
    "oov_rate": ("OOV rate", "{:.2%}"),
    "lm_weight": ("LM weight", "{:g}"),
    "insertion_penalty": ("Insertion penalty", "{:g}"),
}


class Wording(NamedTuple):
    units: str  # words or phones
    normaliser: str
    sampling: str  # sentences on what the intervals and tests speak of

    @property
    def rate(self) -> str:
        return rate_name(self.units)

    @property
    def abbreviation(self) -> str:
        return f"{self.units[0].upper()}ER"


def rate_name(units: str) -> str:
    return f"{units.removesuffix('s')} error rate"


def tables_of(tidy: Mapping[str, pd.DataFrame], wording: Wording) -> Iterator[Table]:
    table = tidy["table"].merge(tidy["costs"], "left", "system") if "costs" in tidy else tidy["table"]
    yield _rates(table, wording)
    if len(tidy["comparisons"]):
        yield _comparisons(tidy["comparisons"], wording)
    caption = "The real-time factor is the time spent decoding, divided by the length of the audio."
    yield from _figures(table, "costs", "Cost of each system", caption, COSTS, wording)
    caption = "The OOV rate is the share of the reference's words that are outside the vocabulary."
    yield from _figures(table, "language-models", "Language models", caption, LANGUAGE_MODEL, wording)
    if "speakers" in tidy:
        if len(tidy["confusions"]):
            yield _confusions(tidy["confusions"])
        yield _speakers(tidy["speakers"], wording)


def rate(row: Row, column: str, sign: str = "") -> Entry:
    """In percent, with the two decimals that systems differ by."""
    value, low, high = (row.get(name, nan) for name in (column, f"{column}_low", f"{column}_high"))
    if pd.isna(value):
        return count(row, column)
    shown = f"{{:{sign}z.2f}}".format
    interval = "" if pd.isna(low) else (" to " if sign else "–").join(shown(100 * end) for end in (low, high))
    return Entry(shown(100 * value), interval)


def _rates(table: pd.DataFrame, wording: Wording) -> Table:
    rates = {"wer": wording.abbreviation}
    if "wer_unadapted" in table:
        rates["wer_unadapted"] = "Unadapted"
    if wording.units == "words":
        rates["cer"] = "CER"
    counts = {
        "words": wording.units.capitalize(),
        "substitutions": "Sub",
        "deletions": "Del",
        "insertions": "Ins",
    }
    of_characters = " and character error rate (CER)" if "cer" in rates else ""
    return Table(
        "table",
        wording.rate.capitalize(),
        f"{wording.rate.capitalize()} ({wording.abbreviation}){of_characters} in %, with the substitutions, "
        f"deletions and insertions of {wording.units}. Normaliser: {wording.normaliser}. {wording.sampling}",
        ["System", *rates.values(), *counts.values()],
        [
            [
                row["system"],
                *(rate(row, column) for column in rates),
                *(count(row, column) for column in counts),
            ]
            for row in table.to_dict("records")
        ],
    )


def _comparisons(tests: pd.DataFrame, wording: Wording) -> Table:
    return Table(
        "comparisons",
        "Systems compared",
        f"The first's {wording.rate} less the second's, in points, with a paired test. {HOLM}",
        ["First", "Second", "Difference", P],
        [
            [row["first"], row["second"], starred(rate(row, "difference", "+"), row), p_value(row)]
            for row in tests.to_dict("records")
        ],
    )


def _figures(
    table: pd.DataFrame,
    name: str,
    title: str,
    caption: str,
    columns: Mapping[str, tuple[str, str]],
    wording: Wording,
) -> Iterator[Table]:
    """Of the systems that have any of these columns."""

    def entry(row: Row, column: str) -> Entry:
        return BLANK if pd.isna(row[column]) else Entry(columns[column][1].format(row[column]))

    if known := [column for column in columns if column in table]:
        rows = table.dropna(subset=known, how="all").to_dict("records")
        yield Table(
            name,
            title,
            caption,
            ["System", f"{wording.abbreviation} (%)", *(columns[column][0] for column in known)],
            [[row["system"], rate(row, "wer"), *(entry(row, column) for column in known)] for row in rows],
        )


def _confusions(confusions: pd.DataFrame) -> Table:
    counts = confusions.pivot(index=["reference", "hypothesis"], columns="system", values="count")
    systems = list(confusions["system"].unique())
    commonest = counts.sum(axis=1).sort_values(ascending=False, kind="stable").index[:CONFUSIONS_SHOWN]
    return Table(
        "confusions",
        "The commonest errors",
        "How often each system made them. *** stands for no word, as in a deletion or an insertion.",
        ["Reference", "Hypothesis", *systems],
        [
            [said or "***", heard or "***", *(count(row, system) for system in systems)]
            for (said, heard), row in counts.loc[commonest].to_dict("index").items()
        ],
    )


def _speakers(speakers: pd.DataFrame, wording: Wording) -> Table:
    systems = list(speakers["system"].unique())
    rates = speakers.pivot(index="speaker", columns="system", values="wer")
    words = speakers.groupby("speaker")["words"].max()
    worst = rates.mean(axis=1).sort_values(ascending=False, kind="stable").index[:MOST_ROWS]
    cut = f" These are the worst {MOST_ROWS} of {len(rates):,}." if len(rates) > MOST_ROWS else ""
    return Table(
        "speakers",
        f"{wording.rate.capitalize()} for each speaker",
        f"In %, from the worst.{cut}",
        ["Speaker", wording.units.capitalize(), *systems],
        [
            [speaker or "unknown", Entry(f"{words[speaker]:,}"), *(rate(row, system) for system in systems)]
            for speaker, row in rates.loc[worst].to_dict("index").items()
        ],
        headline=False,
    )

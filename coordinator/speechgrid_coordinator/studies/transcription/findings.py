"""From each system's totals to what the user reads. A study and `coordinator score` share it."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.entries import quoted, verdict
from speechgrid_coordinator.exhibits.findings import Alignment, Findings
from speechgrid_coordinator.studies.transcription.rates import System, tidy_tables
from speechgrid_coordinator.studies.transcription.tables import Wording, rate, tables_of
from speechgrid_coordinator.studies.transcription.totals import WORD_ERRORS, Totals
from speechgrid_coordinator.transcripts.matching import some

LONGEST_ALIGNMENT = 60  # pairs of words
NOTABLE_SHARE = 0.2  # of a system's errors


def findings_of(systems: Mapping[str, System], normaliser: str, units: str = "words") -> Findings:
    sample = next((system.rates.sample for system in systems.values() if system.rates.sample), None)
    scored = {name: system.totals for name, system in systems.items() if system.totals}
    sampling = sample.caption if sample else ""
    if (
        sample
        and sample.size > 1
        and all((totals.utterances["speaker"] == "").all() for totals in scored.values())
    ):
        sampling = (
            f"The speakers are unknown, so intervals (95%) and tests are over {sample.size:,} utterances. "
            "They are too confident if a speaker has several."
        )
    wording, tidy = Wording(units, normaliser, sampling), tidy_tables(systems)
    alignments = [
        (rank, _alignment(name, row, units))
        for name, totals in scored.items()
        for rank, row in enumerate(totals.worst.to_pylist())
    ]
    return Findings(
        tidy=tidy,
        exhibits=list(tables_of(tidy, wording)),
        headline=list(_headline(tidy, wording)),
        notes=[*_notes(scored, wording), *_notes_on_numbers(tidy["table"], wording)],
        alignments=[alignment for _, alignment in sorted(alignments, key=lambda pair: pair[0])],
        alignments_caption="Each system's utterances with the most errors, as they were scored.",
    )


def _headline(tidy: Mapping[str, pd.DataFrame], wording: Wording) -> Iterator[str]:
    ranked = tidy["table"].dropna(subset="wer").sort_values("wer", kind="stable").to_dict("records")
    if not ranked:
        return
    best, *others = ranked
    yield f"The {wording.rate} of {best['system']} is {quoted(rate(best, 'wer'))}."
    if others:
        second, tests = others[0], tidy["comparisons"]
        pair = tests[["first", "second"]].isin([best["system"], second["system"]]).all(axis=1)
        [test] = tests[pair].to_dict("records")
        gap = f"{100 * abs(test['difference']):.2f} points more"
        yield f"Next is {second['system']} with {rate(second, 'wer').value}%: {gap}, {verdict(test)}."


def _notes(scored: Mapping[str, Totals], wording: Wording) -> Iterator[str]:
    for name, totals in scored.items():
        absent = totals.utterances[totals.utterances["no_hypothesis"]]
        if len(absent):
            yield (
                f"{name} is missing the hypothesis for {len(absent):,} of {len(totals.utterances):,} "
                f"utterances, whose {absent['words'].sum():,} {wording.units} count as deletions: "
                f"{some(absent['recording'].tolist())}."
            )
    if scored and not any(totals.utterances["words"].any() for totals in scored.values()):
        yield f"The reference has no {wording.units}, so there are insertions to count but no error rate."
    if wording.units == "words" and any(totals.unspaced for totals in scored.values()):
        if wording.normaliser.startswith("none"):
            yield "The reference has a script that is written without spaces, so go by the CER."
        else:
            yield "In scripts that are written without spaces, each character is scored as a word."


def _notes_on_numbers(table: pd.DataFrame, wording: Wording) -> Iterator[str]:
    if wording.units != "words" or "number_errors" not in table:
        return
    rows = table.assign(errors=table[WORD_ERRORS].sum(axis=1)).dropna(subset="words").to_dict("records")
    notes, named = [], set()
    for pair in combinations(rows, 2):
        better, worse = sorted(pair, key=lambda row: row["errors"])
        gap, of_numbers = (worse[column] - better[column] for column in ("errors", "number_errors"))
        if gap and of_numbers > gap / 2:
            named.add(worse["system"])
            notes.append(
                f"{worse['system']} and {better['system']} differ mainly in how they write numbers: "
                f"the first has {gap:,.0f} more errors in all, and {of_numbers:,.0f} more in numbers that "
                "only one side writes in digits."
            )
    notes += [
        f"{row['number_errors']:,.0f} of the {row['errors']:,.0f} errors of {row['system']} are in numbers "
        "that only one side writes in digits."
        for row in rows
        if row["number_errors"] > NOTABLE_SHARE * row["errors"] and row["system"] not in named
    ]
    yield from notes
    if notes and not wording.normaliser.startswith("english"):
        yield "The normaliser `english` writes English numbers alike. For other languages, give replacements."


def _alignment(system: str, row: Mapping[str, Any], units: str) -> Alignment:
    words = row["reference"].split()
    pairs: list[tuple[str, str]] = []
    done = 0
    for edit in row["edits"]:
        pairs += [(word, word) for word in words[done : edit["at"]]]
        pairs.append((edit["said"], edit["heard"]))
        done = edit["at"] + bool(edit["said"])
    pairs += [(word, word) for word in words[done:]]
    errors = len(row["edits"])
    summary = f"{errors:,} error{'s' if errors > 1 else ''} in {len(words):,} {units}"
    if len(pairs) > LONGEST_ALIGNMENT:
        wrong = [said != heard for said, heard in pairs]
        first = int(np.convolve(wrong, np.ones(LONGEST_ALIGNMENT), "valid").argmax())
        pairs, summary = pairs[first : first + LONGEST_ALIGNMENT], f"{summary}; the worst stretch"
    return Alignment(
        system, row["recording"], row["speaker"], summary, pairs, row.get("start"), row.get("end")
    )

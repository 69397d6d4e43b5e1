"""Scoring outside outputs against a reference, in memory, with no corpus, store or jobs."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.report.folder import write_folder
from speechgrid_coordinator.report.formats import files_of
from speechgrid_coordinator.report.page import REPORT, Section, as_html
from speechgrid_coordinator.studies.transcription.findings import findings_of
from speechgrid_coordinator.studies.transcription.rates import System, rates_in_memory
from speechgrid_coordinator.studies.transcription.totals import Totals
from speechgrid_coordinator.transcripts.matching import match, pair_ids, some
from speechgrid_coordinator.transcripts.records import Transcripts
from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.errors import Reference
from speechgrid_shared.scoring.normaliser import Normaliser

FIRST_PART = re.compile(r"([^-_/]+)[-_/]")


def score_systems(
    reference: Transcripts,
    systems: Mapping[str, Transcripts],
    normaliser: Normaliser,
    utt2spk: Transcripts | None = None,
) -> Findings:
    ids = list(reference.texts)
    speakers, notes = _speakers(reference, utt2spk)
    spellings = {speaker.casefold(): speaker for speaker in speakers}  # Ann and ann are one, as in sclite
    speakers = [spellings[speaker.casefold()] for speaker in speakers]
    notes += reference.notes
    scorer = Reference(ids, speakers, list(reference.texts.values()), normaliser)
    scored = {}
    for name, hypotheses in systems.items():
        matched = match(hypotheses, ids, reference.stretches, reference.ignored)
        totals = Totals.of(scorer.errors(matched.texts))
        scored[name] = System(rates_in_memory(totals.utterances), totals)
        notes += hypotheses.notes
        if matched.unmatched:
            strays = some(matched.unmatched)
            notes.append(f"These ids of {name} match nothing in the reference, and are not scored: {strays}.")
    findings = findings_of(scored, str(normaliser))
    return replace(findings, notes=[*findings.notes, *notes])


def write_scores(findings: Findings, out: Path, facts: Mapping[str, object]) -> list[Path]:
    """Returns the user's files that had to be moved aside."""
    section = Section("scores", "transcription", findings, facts={"settings": facts})
    page = as_html("speechgrid scores", f"Against {facts['reference']}.", [section], {})
    return write_folder(out, {**files_of(findings), REPORT: page})


def system_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with its suffix or as many of its folders as tell it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    if twice := [path for path, count in Counter(whole).items() if count > 1]:
        raise InputError("is given twice", twice[0])
    options = [list(_names_for(path)) for path in whole]
    uses = Counter(name for names in options for name in set(names))
    return [next(name for name in names if uses[name] == 1) for names in options]


def _names_for(path: Path) -> Iterator[str]:
    for depth in range(1, len(path.parts) + 1):
        tail = PurePath(*path.parts[-depth:])
        if path.is_file():
            yield tail.with_suffix("").as_posix()
        yield tail.as_posix()


def _speakers(reference: Transcripts, utt2spk: Transcripts | None) -> tuple[list[str], list[str]]:
    """Each utterance's speaker, and a note if they are inferred."""
    ids = list(reference.texts)
    if source := utt2spk or (reference if reference.speakers else None):
        known = {
            ours: source.speakers[theirs]
            for theirs, ours in pair_ids(source.speakers, ids, source.path).items()
        }
        if lacking := [name for name in ids if name not in known]:
            raise InputError(f"names no speaker for {some(lacking)}", source.path)
        return [known[name] for name in ids], []

    parts = [found[1] if (found := FIRST_PART.match(name)) else "" for name in ids]
    if not any(parts):
        return parts, ["The ids have no speaker part. Name the speakers with utt2spk."]
    speakers = [part or name for part, name in zip(parts, ids, strict=True)]
    return speakers, [f"Each id's first part was taken as its speaker, such as {speakers[0]} for {ids[0]}."]

"""Word error rates of transcripts that are in files or in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from speechgrid_coordinator.score import score_systems, system_names, write_scores
from speechgrid_coordinator.transcripts.reading import read_replacements, read_speakers, read_transcripts
from speechgrid_coordinator.transcripts.records import Role, Transcripts
from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.normaliser import Normaliser, NormaliserName

File: TypeAlias = str | PathLike[str]
Source: TypeAlias = File | Mapping[str, str] | Sequence[str]


@dataclass(frozen=True)
class Scores:
    table: pd.DataFrame  # a row for each system: table.csv
    tables: dict[str, pd.DataFrame] = field(repr=False)  # every table, by the name of its CSV file
    notes: list[str]  # what a reader needs to know, such as which hypotheses were missing


def score(
    reference: Source,
    *hypotheses: Source,
    names: Sequence[str] | None = None,
    normalise: NormaliserName = "basic",
    replace: File | Mapping[str, str] | None = None,
    case_sensitive: bool = False,
    utt2spk: File | Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    out: File | None = None,
) -> Scores:
    """Score each system's hypotheses, as `coordinator score` does. Files are written only if `out` is given.

    The reference and each system are a path, a dictionary from ids to texts, or a list of texts.
    A system's list must be in the order of the reference's list.

    >>> score(["the cat sat"], ["the hat sat"]).table["substitutions"].item()
    1
    """
    if not hypotheses:
        raise InputError("give at least one system's hypotheses after the reference")
    names = _default_names(hypotheses) if names is None else names
    if len(set(names)) != len(names) or len(names) != len(hypotheses):
        raise InputError(f"`names` needs a different name for each of the {len(hypotheses)} systems")
    said = _transcripts(reference, "reference", "reference", encoding)
    systems = {}
    for name, source in zip(names, hypotheses, strict=True):
        systems[name] = _transcripts(source, name, "hypothesis", encoding)
        if _is_list(source) and not (_is_list(reference) and systems[name].texts.keys() == said.texts.keys()):
            problem = "a list of texts needs a reference that is a list of the same length"
            raise InputError(f"{problem}; give several files as separate arguments", name)

    if replace is None or isinstance(replace, Mapping):
        replacements = tuple((replace or {}).items())
    else:
        replacements = read_replacements(Path(replace), encoding)
    speakers: Transcripts | None
    if isinstance(utt2spk, Mapping):
        speakers = Transcripts(
            Path("utt2spk"), speakers={str(key): str(value) for key, value in utt2spk.items()}
        )
    else:
        speakers = None if utt2spk is None else read_speakers(Path(utt2spk), encoding)
    normaliser = Normaliser(normalise, replacements, case_sensitive)
    findings = score_systems(said, systems, normaliser, speakers)
    if out is not None:
        files = {name: system.path for name, system in systems.items()}
        write_scores(
            findings, Path(out), {"reference": said.path, "hypotheses": files, "normaliser": normaliser}
        )
    return Scores(findings.tidy["table"], findings.tidy, findings.notes)


def _is_list(source: Source) -> bool:
    return not isinstance(source, str | PathLike | Mapping)


def _default_names(hypotheses: Sequence[Source]) -> list[str]:
    files = {at: Path(source) for at, source in enumerate(hypotheses) if isinstance(source, str | PathLike)}
    named = dict(zip(files, system_names(list(files.values())), strict=True))
    return [named.get(at, f"system-{at + 1}") for at in range(len(hypotheses))]


def _transcripts(source: Source, name: str, role: Role, encoding: str) -> Transcripts:
    if isinstance(source, str | PathLike):
        return read_transcripts(Path(source), role, encoding)
    items: Iterable[tuple[object, str]] = source.items() if isinstance(source, Mapping) else enumerate(source)
    found = Transcripts(Path(name))
    for key, text in items:
        if not isinstance(text, str):
            raise InputError(f"the text of {key!r} is {type(text).__name__}, not a string", name)
        found.texts[str(key)] = text
    if not found.texts:
        raise InputError("holds no transcripts", name)
    return found

"""What an aligner leaves beside its label files: that a model made them, and which recordings it rejected."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.files import read_lines
from speechgrid_shared.errors import InputError

VERDICTS = "aligner.verdicts"
HEADER = (
    "# The timings in this folder are model-labelled, by forced alignment.\n"
    "# Each line below holds the cause for which an utterance was rejected, a tab, and its id.\n"
)

Verdicts = dict[Path, dict[str, str]]  # for each aligner's folder, the rejected ids and their causes


def format_verdicts(failed: Mapping[str, str]) -> str:
    return HEADER + "".join(f"{' '.join(cause.split())}\t{name}\n" for name, cause in sorted(failed.items()))


def read_verdicts(files: Iterable[Path]) -> Verdicts:
    return {file.parent: dict(_rejected(file)) for file in files}


def _rejected(file: Path) -> Iterator[tuple[str, str]]:
    for number, line in read_lines(file):
        if not line.startswith("#"):
            cause, tab, name = line.partition("\t")
            if not tab:
                raise InputError("expected a cause, a tab and an utterance's id", file, number)
            yield name, cause


def judged(entries: Iterable[Entry], verdicts: Verdicts) -> Iterator[Entry]:
    """A rejection holds even against labels that an earlier run left in the folder."""
    rejected = {name: cause for each in verdicts.values() for name, cause in each.items()}
    for entry in entries:
        by_model = bool(entry.word_spans) and any(map(entry.source.is_relative_to, verdicts))
        if entry.id in rejected and (by_model or not entry.word_spans):
            yield entry._replace(word_spans=(), phone_spans=(), unalignable=rejected[entry.id])
        else:
            yield entry._replace(model_timed=True) if by_model else entry

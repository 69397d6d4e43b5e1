"""Features and recognisers by name: our own, and those that installed packages add through entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, Literal

Group = Literal["features", "recognisers"]

BUILT_IN: dict[Group, dict[str, str]] = {
    "features": {
        "mfcc": "speechgrid_worker.features.mfcc:mfcc",
        "wavelet": "speechgrid_worker.features.wavelet:wavelet_cepstra",
    },
    "recognisers": {
        "word-hmm": "speechgrid_worker.systems.word_hmm:WordHmm",
        "phone-hmm": "speechgrid_worker.systems.phone_hmm:PhoneHmm",
        "dtw": "speechgrid_worker.systems.templates:Templates",
    },
}

# Jobs use these as they use the others, but no experiment file names them.
REFERENCE_MFCC, WORDS_HMM, PCA = "(python_speech_features)", "(one HMM for all words)", "(PCA)"
CONTINUOUS_HMM, ALIGNER = "(phone-hmm of running speech)", "(aligner)"
INTERNAL = {
    ALIGNER: "speechgrid_worker.systems.aligner:Aligner",
    CONTINUOUS_HMM: "speechgrid_worker.systems.continuous:ContinuousHmm",
    REFERENCE_MFCC: "speechgrid_worker.features.reference:mfcc",
    WORDS_HMM: "speechgrid_worker.systems.baum_welch:BaumWelch",
    PCA: "speechgrid_worker.systems.pca:Pca",
}


@cache
def _installed(group: Group) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"speechgrid.{group}")}


def names(group: Group) -> list[str]:
    return [*BUILT_IN[group], *_installed(group)]


def is_built_in(group: Group, name: str) -> bool:
    return name in BUILT_IN[group] or name in INTERNAL


def packages(group: Group, name: str) -> tuple[tuple[str, str], ...]:
    """The name and release of the package that a worker needs in order to use this name, if it needs any."""
    package = None if is_built_in(group, name) else _installed(group)[name].dist
    return ((package.name, package.version),) if package else ()


@cache
def load(group: Group, name: str) -> Any:
    return resolve_name(BUILT_IN[group].get(name) or INTERNAL.get(name) or _installed(group)[name].value)

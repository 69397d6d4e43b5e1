"""Features and recognisers by name: our own, and those that installed packages add through entry points."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

Group = Literal["features", "recognisers"]

BUILT_IN: dict[Group, dict[str, str]] = {
    "features": {
        "mfcc": "speechgrid_worker.features.mfcc:mfcc",
        "wavelet": "speechgrid_worker.features.wavelet:wavelet_cepstra",
    },
    "recognisers": {
        "word-hmm": "speechgrid_worker.recognisers.hmm:WordHmm",
        "phone-hmm": "speechgrid_worker.recognisers.hmm:PhoneHmm",
        "dtw": "speechgrid_worker.recognisers.templates:Templates",
    },
}


class Plugin(NamedTuple):
    target: str  # "module:name"
    release: str = ""  # of the package that adds it, so that a new release gets new job keys


@cache
def _installed(group: Group) -> dict[str, Plugin]:
    return {
        entry.name: Plugin(entry.value, entry.dist.version if entry.dist else "")
        for entry in entry_points(group=f"speechgrid.{group}")
    }


def names(group: Group) -> list[str]:
    return [*BUILT_IN[group], *_installed(group)]


def find(group: Group, name: str) -> Plugin | None:
    return Plugin(BUILT_IN[group][name]) if name in BUILT_IN[group] else _installed(group).get(name)


def requirement(group: Group, name: str) -> list[list[str]]:
    """The `plugins` parameter of a job that uses this name: what a worker must have installed."""
    return [] if name in BUILT_IN[group] else [[group, name, _installed(group)[name].release]]


def load(group: Group, name: str) -> Any:
    return resolve_name(BUILT_IN[group].get(name) or _installed(group)[name].target)

"""One set of arrays kept inside another, under a prefix."""

from speechgrid_shared.results import Arrays

INDEPENDENT = "independent."  # the speaker-independent model, beside the speaker-adaptive one


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def part_of(prefix: str, arrays: Arrays) -> Arrays:
    """Empty if there is no such part."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

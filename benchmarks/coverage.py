"""How often the intervals cover the truth, and how often equally good systems are called different.

python -m benchmarks.coverage [TRIALS]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from speechgrid_coordinator.statistics.ratios import ALPHA, Estimate, Kind, ratio

SPEAKERS = (2, 3, 4, 6, 10, 20, 40)


class Population(NamedTuple):
    """Speakers whose true accuracy or word error rate varies about `mean`."""

    kind: Kind
    mean: float
    words: int  # of a typical speaker
    rates: Callable[[np.random.Generator, int], np.ndarray]


def _accuracy(a: float, b: float, words: int) -> Population:
    return Population("proportion", a / (a + b), words, lambda random, n: random.beta(a, b, n))


def _error_rate(mean: float, sigma: float, words: int) -> Population:
    return Population(
        "rate", mean, words, lambda random, n: mean * random.lognormal(-(sigma**2) / 2, sigma, n)
    )


POPULATIONS = {
    "accuracy 50%": _accuracy(4, 4, 100),
    "accuracy 80%": _accuracy(8, 2, 50),
    "accuracy 97%, skewed": _accuracy(20, 0.6, 300),
    "accuracy 99.5%": _accuracy(199, 1, 50),
    "WER 10%, skewed": _error_rate(0.1, 0.7, 500),
    "WER 90%, skewed": _error_rate(0.9, 0.7, 200),
}


class Rates(NamedTuple):
    covered: float  # intervals that hold the truth
    paired: float  # equally good systems that are called different
    groups: float  # two groups of one population that are called different


def simulate(population: Population, speakers: int, lopsided: bool, trials: int, seed: int = 0) -> Rates:
    random = np.random.default_rng([seed, speakers, lopsided])

    def observed(rates: np.ndarray, words: np.ndarray, first_name: int = 0) -> Estimate:
        counts = random.poisson(words * rates) if population.kind == "rate" else random.binomial(words, rates)
        return ratio(counts, words, population.kind, first_name + np.arange(len(words)))

    def sizes(count: int) -> np.ndarray:
        return np.ceil(population.words * random.lognormal(0, 1.2 * lopsided, count)).astype(int)

    outcomes = []
    for _ in range(trials):
        words = sizes(speakers)
        first, second = (observed(population.rates(random, speakers), words) for _ in range(2))
        others = observed(population.rates(random, 5), sizes(5), first_name=speakers)
        low, high = first.interval
        outcomes.append(
            (low <= population.mean <= high, (first - second).p < ALPHA, (first - others).p < ALPHA)
        )
    return Rates(*np.mean(outcomes, axis=0))


def main(trials: int = 2000) -> None:
    print("In %: intervals that cover the truth / false alarms of paired tests / of tests between groups")
    print(f"{'speakers':32}", *(f"{count:>14}" for count in SPEAKERS))
    for name, population in POPULATIONS.items():
        for lopsided in (False, True):
            row = (simulate(population, count, lopsided, trials) for count in SPEAKERS)
            cells = ("/".join(f"{100 * rate:.1f}" for rate in rates).rjust(14) for rates in row)
            print(f"{name + (', lopsided' if lopsided else ''):32}", *cells, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

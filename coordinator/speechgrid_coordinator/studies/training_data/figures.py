"""Gałka et al.'s Figures 2 to 4, and accuracy against adaptation speech and against pruning."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.drawing import COLOURS, GREY, Canvas, legend, panels, size_for
from speechgrid_coordinator.exhibits.entries import Row
from speechgrid_coordinator.exhibits.findings import Figure
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.studies.training_data.systems import NONE, RANDOM, System

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_METHODS = 6
MOST_FEATURES = 2
NUDGE = 0.02  # sideways, so that formulae that score the same do not hide each other
BLUE, RED, GREEN, PINK = COLOURS[:4]
ACCURACY = "Top-1 accuracy (%)"


def curves(rows: Mapping[System, Row]) -> Iterator[Figure]:
    methods = grouped(rows, lambda system: system.method)
    shown = dict(list(methods.items())[:MOST_METHODS])
    rest = f" These are the first {MOST_METHODS} of {len(methods)} methods." * (len(shown) < len(methods))
    if any(system.adaptation != NONE and system.pruning == NONE for system in rows):
        yield Figure(
            "adaptation",
            "Accuracy against adaptation speech",
            f"What the target's own speech adds, with and without others'. Bars are 95% intervals.{rest}",
            partial(_adaptation, rows, shown),
            size_for(len(shown)),
        )
    # The last two rows of Table 1 have the most speech: with the support, and without it.
    pruned = [
        versions
        for systems in shown.values()
        for versions in list(grouped(systems, lambda system: system.scenario).values())[-2:]
        if any(system.pruning != NONE for system in versions)
    ]
    if pruned:
        yield Figure(
            "pruning",
            "Accuracy against the share pruned",
            "What removing patterns costs in the scenarios with the most speech. A formula is worth having "
            f"only where it lies above random. Bars are 95% intervals, drawn slightly apart.{rest}",
            partial(_pruning, rows, pruned),
            size_for(len(pruned)),
        )


def _adaptation(rows: Mapping[System, Row], methods: Mapping[str, list[System]], canvas: Canvas) -> None:
    grid = panels(canvas, list(methods), "Minutes of the target's speech", ACCURACY)
    for axes, systems in zip(grid, methods.values(), strict=True):
        unpruned = [system for system in systems if system.pruning == NONE]
        for (speakers, group), colour in zip(grouped(unpruned, lambda s: s.speakers).items(), cycle(COLOURS)):
            for support, line in grouped(group, lambda system: system.support).items():
                label = f"With {speakers} speakers" if support else f"Alone, aligned by {speakers}"
                points = [(rows[system]["minutes"], rows[system]) for system in line]
                _line(axes, points, color=colour, label=label, linestyle="-" if support else "--")
    legend(canvas)


def _pruning(rows: Mapping[System, Row], scenarios: Sequence[list[System]], canvas: Canvas) -> None:
    titles = [f"{systems[0].scenario}, {systems[0].method}" for systems in scenarios]
    grid = panels(canvas, titles, "Patterns removed (%)", ACCURACY, same_scale=False)
    for axes, systems in zip(grid, scenarios, strict=True):
        by_formula = grouped(systems, lambda system: system.pruning)
        start = by_formula.pop(NONE, [])
        for at, ((formula, line), colour) in enumerate(zip(by_formula.items(), cycle(COLOURS))):
            nudge = 1 + NUDGE * (at - (len(by_formula) - 1) / 2)
            points = [(100 * s.share * nudge, rows[s]) for s in sorted(start + line, key=lambda s: s.share)]
            style = {"color": GREY, "linestyle": "--"} if formula == RANDOM else {"color": colour}
            _line(axes, points, label=formula, **style)
    legend(canvas)


def _line(axes: "Axes", points: Sequence[tuple[float, Row]], **style: Any) -> None:
    """A missing cell leaves a gap."""
    x = [at for at, _ in points]
    value, low, high = (
        [100 * row.get(f"top1{end}", np.nan) for _, row in points] for end in ("", "_low", "_high")
    )
    axes.plot(x, value, marker="o", **style)
    axes.vlines(x, low, high, color=style["color"], linewidth=1, alpha=0.4)


def of_the_paper(
    systems: Sequence[System], words_of: Callable[[System], pd.DataFrame | None], vocabulary: int
) -> Iterator[Figure]:
    """For the smallest support, as in the paper: alone, and with the longest adaptation set."""
    words_of = cache(words_of)
    plain = [s for s in systems if s.pruning == NONE and s.support == systems[0].speakers]
    if not plain:
        return

    def figure(number: int, title: str, caption: str, recogniser: str, x: str, y: str, plot: Any) -> Figure:
        if not any(system.recogniser == recogniser for system in plain):
            recogniser = plain[0].recogniser
        by_features = grouped((s for s in plain if s.recogniser == recogniser), lambda s: s.features)
        shown = [s for group in list(by_features.values())[:MOST_FEATURES] for s in (group[0], group[-1])]
        shown = list(dict.fromkeys(shown))

        def draw(canvas: Canvas) -> None:
            for axes, system in zip(panels(canvas, [s.name for s in shown], x, y), shown, strict=True):
                words = words_of(system)
                if words is None:
                    axes.text(0.5, 0.5, "missing", transform=axes.transAxes, ha="center", color=GREY)
                else:
                    plot(axes, words, vocabulary)
            legend(canvas)

        caption += " From the first draw."
        return Figure(f"figure-{number}", f"Figure {number}: {title}", caption, draw, size_for(len(shown)))

    caption = f"Each dot is a test word, at the height of its place among the {vocabulary:,} words ranked."
    yield figure(2, "the rank of each test word", caption, "dtw", "Test word", "Rank", _ranks)
    if decoders := [s.recogniser for s in plain if s.recogniser != "phone-hmm"]:
        caption = "A rising line means that poor phoneme hypotheses go with poor word hypotheses."
        x, y = "Word's place in the dictionary (%; 100 is worst)", "Mean rank of the right phones"
        recogniser = "dtw" if "dtw" in decoders else decoders[0]
        yield figure(3, "phoneme hypotheses against word rank", caption, recogniser, x, y, _phones)
    caption = (
        "The bold line is the share of test words at each rank or better. The thin lines are the mean "
        "probabilities of the right word and of the strongest hypothesis, for words of about that rank."
    )
    x, y = "Rank of the right word", "Test words, or probability (%)"
    yield figure(4, "ranks and probabilities", caption, "mwld", x, y, _probabilities)


def _ranks(axes: "Axes", words: pd.DataFrame, vocabulary: int) -> None:
    rank, number = words["rank"].to_numpy(), np.arange(1, len(words) + 1)
    for chosen, colour, label in ((rank <= 5, RED, "In the top 5"), (rank > 5, BLUE, "Below the top 5")):
        axes.plot(number[chosen], rank[chosen], "o", markersize=2, color=colour, label=label)
    axes.set_yscale("log")
    axes.set_ylim(0.8, vocabulary * 1.2)
    _plain_ticks(axes.yaxis)


def _phones(axes: "Axes", words: pd.DataFrame, vocabulary: int) -> None:
    place = 100 * words["rank"] / vocabulary
    axes.plot(place, words["phone_rank"], "o", markersize=2.5, color=BLUE, alpha=0.3, label="A test word")
    means = words.assign(place=place).groupby(_octave(words))[["place", "phone_rank"]].mean()
    axes.plot(means["place"], means["phone_rank"], color=RED, label="Mean")
    axes.set_xscale("log")
    axes.set_xlim(70 / vocabulary, 120)
    _plain_ticks(axes.xaxis)


def _probabilities(axes: "Axes", words: pd.DataFrame, vocabulary: int) -> None:
    ranks = np.unique([1, min(5, vocabulary), *words["rank"], vocabulary])
    within = 100 * np.searchsorted(np.sort(words["rank"]), ranks, side="right") / len(words)
    for chosen, colour, label in ((ranks <= 5, RED, "Words, top 5"), (ranks >= 5, BLUE, "Words, the rest")):
        axes.step(ranks[chosen], within[chosen], where="post", linewidth=2.5, color=colour, label=label)
    means = words.groupby(_octave(words))[["rank", "word_probability", "guess_probability"]].mean()
    for column, marker, colour, label in (
        ("word_probability", "o", GREEN, "P(right word)"),
        ("guess_probability", "x", PINK, "P(strongest)"),
    ):
        axes.plot(means["rank"], 100 * means[column], marker=marker, linewidth=1, color=colour, label=label)
    axes.set_xscale("log")
    axes.set_ylim(0, 103)
    _plain_ticks(axes.xaxis)


def _octave(words: pd.DataFrame) -> np.ndarray:
    """Ranks 1, 2, 3-4, 5-8 and so on go together."""
    return np.ceil(np.log2(words["rank"].to_numpy()))


def _plain_ticks(axis: Any) -> None:
    """A logarithmic axis would write its powers as mathematics, which is switched off."""
    axis.set_major_formatter("{x:g}")
    axis.minorticks_off()

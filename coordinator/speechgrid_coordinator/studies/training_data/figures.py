"""Gałka et al.'s Figures 2 to 4, and accuracy against adaptation speech."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.drawing import (
    GREY,
    INK,
    SUPPORT_COLOURS,
    Canvas,
    curve,
    legend,
    panels,
    plain_log,
    size_for,
)
from speechgrid_coordinator.exhibits.findings import Figure
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.studies.training_data.setups import NONE, Setup
from speechgrid_coordinator.studies.training_data.tables import Context, Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Words = Callable[[Sequence[Setup]], pd.DataFrame]  # of these setups, told apart by `system`

MOST_METHODS = 6
MOST_FEATURES = 2
ACCURACY = "Top-1 accuracy (%)"
DASHES = ("-", "--", ":", "-.")


def curves(rows: Rows, context: Context) -> Iterator[Figure]:
    methods = grouped(rows, lambda setup: setup.method)
    shown = dict(list(methods.items())[:MOST_METHODS])
    about = f"Accuracy is on {context.task}."
    if len(shown) < len(methods):
        about += f" These are the first {MOST_METHODS} of {len(methods)} methods."
    if any(setup.adaptation != NONE and setup.pruning == NONE for setup in rows):
        yield Figure(
            "adaptation",
            "Accuracy against adaptation speech",
            "What the target's own transcribed speech adds, with and without other speakers' speech, with "
            f"95% intervals as bands. {about}",
            partial(_adaptation, rows, shown),
            size_for(len(shown)),
        )


def _adaptation(rows: Rows, methods: Mapping[str, list[Setup]], canvas: Canvas) -> None:
    colours = dict(zip(sorted({setup.speakers for setup in rows}, reverse=True), cycle(SUPPORT_COLOURS)))
    grid = panels(canvas, list(methods), "Minutes of the target's speech", ACCURACY)
    for axes, setups in zip(grid, methods.values(), strict=True):
        unpruned = (setup for setup in setups if setup.pruning == NONE)
        for (speakers, support), line in grouped(unpruned, lambda s: (s.speakers, s.support)).items():
            label = f"With {speakers} speakers" if support else f"Alone, aligned by {speakers}"
            points = [rows[setup] for setup in line]
            style: dict[str, Any] = {
                "color": colours[speakers],
                "label": label,
                "linestyle": "-" if support else "--",
            }
            curve(axes, [point["minutes"] for point in points], points, "top1", 100, **style)
    legend(canvas)


def of_the_paper(setups: Sequence[Setup], words_of: Words, context: Context) -> Iterator[Figure]:
    """For the smallest support, as in the paper: alone, and with the longest adaptation set."""
    plain = [setup for setup in setups if setup.pruning == NONE and setup.support == setups[0].speakers]
    if not plain:
        return
    plotted = cache(lambda: words_of(plain))

    def figure(number: int, title: str, caption: str, recogniser: str, draw: Callable[..., None]) -> Figure:
        if not any(setup.recogniser == recogniser for setup in plain):
            recogniser = plain[0].recogniser
        by_features = grouped((s for s in plain if s.recogniser == recogniser), lambda s: s.features)
        shown = dict.fromkeys(
            s for group in list(by_features.values())[:MOST_FEATURES] for s in (group[0], group[-1])
        )

        def drawn(canvas: Canvas) -> None:
            words = plotted()
            draw(
                canvas, {s.name: words[words["system"] == plain.index(s)] for s in shown}, context.vocabulary
            )
            legend(canvas)

        caption += f" From the first draw of {context.task}. {context.legend(shown)}"
        inches = size_for(2 if draw is _probabilities else len(shown))
        return Figure(f"figure-{number}", f"Figure {number}: {title}", caption, drawn, inches)

    caption = "Each dot is a test word, at the height of its rank. Those below the line are in the top 5."
    yield figure(2, "the rank of each test word", caption, "dtw", _ranks)
    if decoders := [setup.recogniser for setup in plain if setup.recogniser != "phone-hmm"]:
        caption = "A rising line means that poor phoneme hypotheses go with poor word hypotheses."
        yield figure(
            3,
            "phoneme hypotheses against word rank",
            caption,
            "dtw" if "dtw" in decoders else decoders[0],
            _phones,
        )
    caption = (
        "Left: the share of test words at each rank or better. Right: for words of about that rank, the mean "
        "probability of the strongest hypothesis (crosses) and of the right word (dots)."
    )
    yield figure(4, "ranks and probabilities", caption, "mwld", _probabilities)


def _ranks(canvas: Canvas, systems: Mapping[str, pd.DataFrame], vocabulary: int) -> None:
    for axes, words in _each_panel(canvas, systems, "Test word", "Rank"):
        axes.plot(np.arange(1, len(words) + 1), words["rank"], "o", markersize=1.6, color=INK)
        axes.axhline(5.5, color=INK, linewidth=0.8, linestyle="--")
        plain_log(axes, "y")
        axes.set_ylim(0.8, vocabulary * 1.2)


def _phones(canvas: Canvas, systems: Mapping[str, pd.DataFrame], vocabulary: int) -> None:
    x, y = "Word's place in the dictionary (%; 100 is worst)", "Mean rank of the right phones"
    for axes, words in _each_panel(canvas, systems, x, y):
        place = 100 * words["rank"] / vocabulary
        axes.plot(place, words["phone_rank"], "o", markersize=2.5, color=INK, alpha=0.15, label="A test word")
        means = words.assign(place=place).groupby(_octave(words))[["place", "phone_rank"]].mean()
        axes.plot(means["place"], means["phone_rank"], color=INK, label="Mean")
        plain_log(axes, "x")
        axes.set_xlim(70 / vocabulary, 120)


def _probabilities(canvas: Canvas, systems: Mapping[str, pd.DataFrame], vocabulary: int) -> None:
    shares, probabilities = grid = panels(
        canvas, ["", ""], "Rank of the right word", "Test words (%)", same_scale=False
    )
    probabilities.set_ylabel("Probability")
    for (name, words), dashes in zip(systems.items(), DASHES, strict=False):
        if words.empty:
            continue
        ranks = np.unique([1, *words["rank"], vocabulary])
        within = 100 * np.searchsorted(np.sort(words["rank"]), ranks, side="right") / len(words)
        shares.step(ranks, within, where="post", color=INK, linestyle=dashes, label=name)
        means = words.groupby(_octave(words))[["rank", "word_probability", "guess_probability"]].mean()
        for column, marker in (("word_probability", "o"), ("guess_probability", "x")):
            probabilities.plot(
                means["rank"], means[column], marker=marker, linewidth=1, color=INK, linestyle=dashes
            )
    for axes, top in zip(grid, (103, 1.03), strict=True):
        plain_log(axes, "x")
        axes.set(xlim=(0.8, vocabulary * 1.2), ylim=(0, top))


def _each_panel(
    canvas: Canvas, systems: Mapping[str, pd.DataFrame], x: str, y: str
) -> Iterator[tuple["Axes", pd.DataFrame]]:
    for axes, words in zip(panels(canvas, list(systems), x, y), systems.values(), strict=True):
        if words.empty:
            axes.text(0.5, 0.5, "missing", transform=axes.transAxes, ha="center", color=GREY)
        else:
            yield axes, words


def _octave(words: pd.DataFrame) -> np.ndarray:
    """Ranks 1, 2, 3-4, 5-8 and so on go together."""
    return np.ceil(np.log2(words["rank"].to_numpy()))

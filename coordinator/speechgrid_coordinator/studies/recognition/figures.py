"""The confusion matrix."""

import re

import numpy as np
import pandas as pd

from speechgrid_coordinator.exhibits.drawing import Canvas, shortened
from speechgrid_coordinator.exhibits.findings import Figure

FEWEST_WORDS, MOST_WORDS = 10, 24  # of a vocabulary too large to show whole
LONGEST_WORD = 14
INCHES_A_LETTER = 0.085


def confusion_matrix(recogniser: str, confusions: pd.DataFrame) -> Figure:
    counts = list(
        zip(confusions["word"], confusions["guess"], confusions["count"].round().astype(int), strict=True)
    )
    involved: dict[str, int] = {}
    for word, guess, count in counts:
        for party in (word, guess):
            involved[party] = involved.get(party, 0) + count * (word != guess)
    shown = min(MOST_WORDS, max(FEWEST_WORDS, sum(map(bool, involved.values()))))
    words = sorted(involved)
    if len(words) > MOST_WORDS:
        words = sorted(sorted(words, key=lambda word: -involved[word])[:shown])
    cut = len(words) < len(involved)
    places = {word: at for at, word in enumerate(words)}
    matrix = np.zeros((len(words), len(words) + cut), dtype=int)
    for word, guess, count in counts:
        if word in places:
            matrix[places[word], places.get(guess, -1)] += count

    labels = [shortened(word, LONGEST_WORD) for word in words]
    longest = max(map(len, labels + ["(others)"] * cut))
    side, margin = max(3.0, 0.27 * len(words)), 0.55 + INCHES_A_LETTER * longest
    inches = (margin + side + 0.15, margin + side + 0.15)

    def draw(canvas: Canvas) -> None:
        from matplotlib import colormaps

        axes = canvas.add_axes((margin / inches[0], margin / inches[0], side / inches[0], side / inches[0]))
        right = np.eye(*matrix.shape, dtype=bool)
        errors = np.where(right, 0, matrix)
        # Errors have a scale of their own, or a good recogniser's would be too pale to see.
        depth = np.where(
            right, matrix / matrix.sum(axis=1, keepdims=True).clip(1), errors / errors.max(initial=5)
        )
        colours = np.where(
            right[..., None], colormaps["Greys"](0.8 * depth), colormaps["Reds"](0.1 + 0.7 * depth)
        )
        colours[matrix == 0] = (0.975, 0.975, 0.98, 1)
        edges = (np.arange(size + 1) - 0.5 for size in matrix.shape[::-1])
        axes.pcolormesh(*edges, colours, edgecolors="white", linewidth=1)
        for row, column in zip(*matrix.nonzero(), strict=True):
            ink = "white" if depth[row, column] > 0.7 else "black"
            count = matrix[row, column]
            text = str(count) if count < 10_000 else f"{count // 1000}k"
            axes.text(column, row, text, ha="center", va="center", size=7, color=ink)
        axes.set_xticks(range(matrix.shape[1]), labels + ["(others)"] * cut, rotation=90 * (longest > 2))
        axes.set_yticks(range(len(words)), labels)
        axes.set(xlabel="Recognised as", ylabel="Spoken", ylim=(len(words) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    scope = f" These are the {len(words)} most confused of {len(involved):,} words." if cut else ""
    caption = f"What {recogniser} recognised for each spoken test word. Right answers are grey, errors red."
    name = re.sub(r"\W", "-", f"confusion-{recogniser}")
    return Figure(name, f"Confusions of {recogniser}", caption + scope, draw, inches)

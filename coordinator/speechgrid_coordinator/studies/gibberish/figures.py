"""Knittel's Figure 1, for every task."""

import pandas as pd

from speechgrid_coordinator.exhibits.drawing import COLOURS, Canvas, legend, panels, size_for
from speechgrid_coordinator.exhibits.findings import Figure

LINES = {"train": "Train", "dev": "Development", "test": "Test", "gibberish": "Gibberish"}


def figure_1(sweep: pd.DataFrame, table: pd.DataFrame, pick_on: str) -> Figure:
    def draw(canvas: Canvas) -> None:
        titles = list(table["task"])
        grid = panels(canvas, titles, "Gaussians a state", "Log-likelihood a frame", same_scale=False)
        for axes, task, best in zip(grid, titles, table["mixtures"], strict=True):
            rows = sweep[sweep["task"] == task].sort_values("mixtures")
            for (role, name), colour in zip(LINES.items(), (COLOURS[at] for at in (0, 3, 2, 1)), strict=True):
                if role in rows:
                    axes.plot(rows["mixtures"], rows[role], "o-", color=colour, label=name)
            picked = rows[rows["mixtures"] == best]
            axes.plot(
                picked["mixtures"], picked[pick_on], "ko", markersize=10, fillstyle="none", label="In Table 1"
            )
            axes.locator_params(axis="x", integer=True)
        legend(canvas)

    return Figure(
        "figure-1",
        "Figure 1: scores against the number of mixtures",
        "More Gaussians fit the training words better. Where the test score turns down, the model has begun "
        "to overfit.",
        draw,
        size_for(len(table)),
    )

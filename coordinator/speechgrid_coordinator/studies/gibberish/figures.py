"""Knittel's Figure 1, for every task."""

from collections.abc import Collection, Mapping

import pandas as pd

from speechgrid_coordinator.exhibits.drawing import ROLE_COLOURS, Canvas, curve, legend, panels, size_for
from speechgrid_coordinator.exhibits.findings import Figure
from speechgrid_coordinator.studies.gibberish.tables import SCORE, SETS


def figure_1(sweep: pd.DataFrame, picked: Mapping[str, Collection[object]], pick_on: str) -> Figure:
    """`picked` has the mixture counts that each task's seeds chose."""

    def draw(canvas: Canvas) -> None:
        grid = panels(
            canvas, list(picked), "Gaussians per state", "Log-likelihood per frame", same_scale=False
        )
        for axes, (task, counts) in zip(grid, picked.items(), strict=True):
            rows = sweep[sweep["task"] == task].sort_values("mixtures")
            for role, colour in ROLE_COLOURS.items():
                if role in rows:
                    curve(
                        axes,
                        list(rows["mixtures"]),
                        rows.to_dict("records"),
                        role,
                        color=colour,
                        label=SETS[role],
                    )
            best = rows[rows["mixtures"].isin(counts)]
            axes.plot(best["mixtures"], best[pick_on], "ko", markersize=10, fillstyle="none", label="Chosen")
            axes.locator_params(axis="x", integer=True, nbins=7)
        legend(canvas)

    return Figure(
        "figure-1",
        "Figure 1: scores against the number of mixtures",
        f"{SCORE}, with 95% intervals as bands. More Gaussians fit the training words better. Where the test "
        "score turns down, the model has begun to overfit.",
        draw,
        size_for(len(picked)),
    )

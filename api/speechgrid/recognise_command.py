"""`coordinator recognise`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from speechgrid_coordinator.commands import DEFAULT_STORE, StoreOption
from speechgrid_coordinator.commands.export import (
    FoldOption,
    LabelOption,
    RecogniserOption,
    RunOption,
    wanted_labels,
)
from speechgrid_shared.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

NO_WORD = "none of these"


def recognise(
    files: Annotated[
        list[Path],
        Argument(metavar="AUDIO...", help="One word in each, or running speech, as suits the model."),
    ],
    model: Annotated[
        Path | None, Option(metavar="FILE", help="An exported model. Without it, one from the store.")
    ] = None,
    run: RunOption = None,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="By default the latest run's first that has a recogniser.")
    ] = None,
    recogniser: RecogniserOption = None,
    fold: FoldOption = None,
    label: LabelOption = None,
    top: Annotated[int, Option(min=1, max=10, metavar="N", help="Words to show for each file.")] = 5,
    same_speaker: Annotated[
        bool, Option("--same-speaker", help="One person says them all: adapt to that voice.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Recognise new audio with a trained model.

    Each line has a file, then its transcript or the likeliest words and their probabilities, between tabs.
    """
    from speechgrid.model import Model, load_model
    from speechgrid_coordinator.models.stored import described, latest_source, model_cell, stored_model
    from speechgrid_shared.store import Store

    if model and any((run, experiment, recogniser, fold, label)):
        raise InputError("--model names the model, so leave out the options that choose one from the store")
    if model:
        chosen = load_model(model)
    else:
        source = latest_source(Store(store), run, experiment)
        cell = model_cell(source, wanted_labels(source.experiment.kind, recogniser, fold, label))
        chosen = Model(stored_model(source, cell))
        print(f"Model of {source}: {described(chosen.labels)}", file=sys.stderr)
    answers = chosen.recognise(dict.fromkeys(files), same_speaker=same_speaker)
    for file, own in answers.groupby("file", sort=False):
        print(file, *list(_cells(own))[:top], sep="\t")


def _cells(answer: "pd.DataFrame") -> Iterator[str]:
    if "text" in answer:
        yield answer["text"].item()
    elif "score" in answer:
        yield f"{answer['score'].item():.3f}"
    else:
        if (left_over := answer["none_of_these"].iloc[0]) > answer["probability"].max():
            yield f"{NO_WORD}\t{left_over:.3f}"
        yield from (f"{row.word}\t{row.probability:.3f}" for row in answer.itertuples())

"""`coordinator recognise`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from speechgrid_coordinator.commands import DEFAULT_STORE, StoreOption


def recognise(
    files: Annotated[list[Path], Argument(metavar="AUDIO...", help="Files of one word each.")],
    run: Annotated[
        str | None, Option(metavar="ID", help="By default the latest run that has a model.")
    ] = None,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="By default the run's first of kind recognition.")
    ] = None,
    recogniser: Annotated[
        str | None, Option(metavar="NAME", help="By default the experiment's first.")
    ] = None,
    fold: Annotated[
        str | None, Option(metavar="NAME", help="Whose model to use. By default the first.")
    ] = None,
    top: Annotated[int, Option(min=1, max=10, metavar="N", help="Words to show for each file.")] = 5,
    same_speaker: Annotated[
        bool, Option("--same-speaker", help="One person says them all: adapt to that voice.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Rank the vocabulary for new audio with a trained model.

    Each line has a file, then words and their probabilities, with tabs between.
    """
    from speechgrid.model import Model
    from speechgrid_coordinator.report.record import trained_experiment
    from speechgrid_coordinator.studies.models import model_cell
    from speechgrid_shared.store import Store

    opened = Store(store)
    source, outcome = trained_experiment(opened, run, experiment)
    wanted = {"recogniser": recogniser, "fold": fold}
    cell = model_cell(outcome, **{label: value for label, value in wanted.items() if value})
    print(f"Model: {cell.labels['recogniser']}, fold {cell.labels['fold']} of {source}", file=sys.stderr)
    guesses = Model(outcome, cell, opened).recognise(dict.fromkeys(files), same_speaker=same_speaker)
    for file, own in guesses[guesses["rank"] <= top].groupby("file", sort=False):
        print(file, *(f"{row.word}\t{row.probability:.3f}" for row in own.itertuples()), sep="\t")

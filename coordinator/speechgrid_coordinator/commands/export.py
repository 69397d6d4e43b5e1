"""`coordinator export`, and the options that choose one of an experiment's models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from speechgrid_coordinator.commands import DEFAULT_STORE, BrokerOption, StoreOption, WorkersOption
from speechgrid_shared.errors import InputError

RunOption = Annotated[str | None, Option(metavar="ID", help="By default the latest run with the experiment.")]
RecogniserOption = Annotated[
    str | None,
    Option("--recogniser", "--system", metavar="NAME", help="By default the experiment's first."),
]
FoldOption = Annotated[str | None, Option(metavar="NAME", help="Whose model to use. By default the first.")]
LabelOption = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Any other label of the model, such as mixtures=5. May be repeated."),
]


def wanted_labels(
    kind: str, recogniser: str | None, fold: str | None, others: Sequence[str] | None
) -> dict[str, str]:
    named = {"system" if kind == "transcription" else "recogniser": recogniser, "fold": fold}
    labels = {name: value for name, value in named.items() if value}
    for pair in others or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--label takes NAME=VALUE, such as mixtures=5, not '{pair}'")
        labels[name] = value
    return labels


def export(
    experiment: Annotated[str, Argument(metavar="EXPERIMENT", help="The name of a finished experiment.")],
    file: Annotated[Path, Argument(metavar="FILE", help="The model file to write.")],
    run: RunOption = None,
    recogniser: RecogniserOption = None,
    fold: FoldOption = None,
    label: LabelOption = None,
    all_data: Annotated[
        bool, Option("--all-data", help="Train on the whole corpus, with the settings that the folds chose.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    workers: WorkersOption = None,
) -> None:
    """Write a trained model to one file, which needs no store or corpus."""
    from speechgrid_coordinator.models.file import check_free, write_model
    from speechgrid_coordinator.models.stored import described, latest_source, model_cell, stored_model
    from speechgrid_shared.store import Store

    check_free(file, force=force)
    source = latest_source(Store(store), run, experiment)
    wanted = wanted_labels(source.experiment.kind, recogniser, fold, label)
    if all_data:
        from speechgrid_coordinator.grid import Options
        from speechgrid_coordinator.models.retraining import trained_on_all_data

        model = trained_on_all_data(source, wanted, Options(title="export", broker=broker, workers=workers))
    else:
        model = stored_model(source, model_cell(source, wanted))
    write_model(model, file, force=force)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:.2f} MB) from {source}: {described(model.card.labels)}.")
    if "fold" in model.card.labels:
        print(
            "It has learnt from that fold's training data. With --all-data, it learns from the whole corpus."
        )

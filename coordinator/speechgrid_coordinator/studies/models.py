"""Finding a trained model among an experiment's cells."""

from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_shared.errors import InputError, none_of


def model_cell(outcome: Outcome, **wanted: object) -> Cell:
    """The first cell that has a model and these labels, preferring settings that inner folds chose."""
    cells = [cell for cell in outcome.cells if cell.model]
    if not cells:
        raise InputError("this experiment keeps no models; gibberish and recognition experiments do")
    for label, value in wanted.items():
        if label not in cells[0].labels:
            raise InputError(none_of(label, cells[0].labels, "label"))
        values = dict.fromkeys(str(cell.labels[label]) for cell in cells)
        cells = [cell for cell in cells if str(cell.labels[label]).casefold() == str(value).casefold()]
        if not cells:
            raise InputError(none_of(str(value), values, label))
    return max(cells, key=lambda cell: bool(cell.labels.get("chosen")))

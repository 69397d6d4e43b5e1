"""Running one plan that is no experiment, and whose result is of use only if it is whole."""

from typing import TypeVar

from speechgrid_coordinator.grid import Options, run_plans
from speechgrid_coordinator.outcome import Plan, Unfinished
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store

T = TypeVar("T")


def run_errand(plan: Plan[T], store: Store, options: Options) -> T:
    finished = run_plans({options.title: plan}, store, options)
    result = finished.results[options.title]
    if isinstance(result, Unfinished):
        raise InputError("\n".join([f"{result}:", *(failure.message for failure in finished.failures)]))
    return result

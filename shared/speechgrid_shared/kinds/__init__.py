"""Every kind of job. Each is one class of typed parameters, which the coordinator and the workers share."""

from importlib import import_module
from pkgutil import iter_modules

from speechgrid_shared.jobs import Params

KINDS: dict[str, type[Params]] = {
    kind.kind: kind
    for module in iter_modules(__path__)
    for kind in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(kind, type) and issubclass(kind, Params) and "kind" in vars(kind)
}

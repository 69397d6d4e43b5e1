"""How every inner loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

# Stands for log(0): fast maths may assume that nothing is infinite.
IMPOSSIBLE = -1e30


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. The GIL is released so that a job's lease can be renewed."""
    return cast(F, numba.njit(function, cache=True, nogil=True, fastmath=True, error_model="numpy"))


@intrinsic
def _maximum(_: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [kind], FunctionType(kind, [kind, kind]))
        return builder.call(maximum, values, fastmath=("fast",))

    return first(first, first), generate


# max() of two floats, in a kernel. Plain `a[i] = max(a[i], b)` compiles to a masked store, six times slower.
larger = cast(Callable[[Any, Any], Any], _maximum)


@kernel
def start() -> None:
    """Do nothing but pay for Numba's start-up, which a parent process can do once for all its children."""

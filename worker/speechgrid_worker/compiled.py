"""How every inner loop is compiled."""

import ast
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

from speechgrid_shared.jobs import digest

F = TypeVar("F", bound=Callable[..., Any])
_settings: Any = numba.config

# Stands for log(0): fast maths may assume that nothing is infinite.
IMPOSSIBLE = -1e30


def kernel(function: F) -> F:
    """Compile on first use, and cache on disk if that is possible."""
    folder, usual = _cache_folder(function.__module__), _settings.CACHE_DIR
    _settings.CACHE_DIR = folder
    try:
        return cast(
            F, numba.njit(function, cache=bool(folder), nogil=True, fastmath=True, error_model="numpy")
        )
    finally:
        _settings.CACHE_DIR = usual


@cache
def _cache_folder(module: str) -> str:
    """Named after the module's source and all that it imports from us. Empty if nowhere can be written.

    Numba watches only a kernel's own file, though it compiles in the kernels and constants of others.
    """
    modules = [module]
    for name in modules:
        modules += sorted(set(_imports(name)) - set(modules))
    version = digest(b"".join(map(_source, sorted(modules))))
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for root in (_settings.CACHE_DIR, Path(__file__).parent / "__pycache__", Path(user, "speechgrid")):
        with suppress(OSError):
            if root and not str(root).startswith("~"):
                (folder := Path(root, "kernels", version)).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return str(folder)
    return ""


@cache
def _imports(module: str) -> list[str]:
    def names() -> Iterator[str]:
        for statement in ast.parse(_source(module)).body:
            if isinstance(statement, ast.Import):
                yield from (alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and statement.module:
                yield statement.module
                yield from (f"{statement.module}.{alias.name}" for alias in statement.names)

    ours = ("speechgrid", module.partition(".")[0])
    return [name for name in names() if name.startswith(ours) and name in sys.modules]


def _source(module: str) -> bytes:
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).read_bytes() if file else b""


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

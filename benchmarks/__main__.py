"""python -m benchmarks [TOPIC...]: print each figure of docs/benchmarks.md beside its target."""

import os
import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.measure import Skipped

# Peers are compared on one core, and BLAS reads these when NumPy is imported.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
for topic in sys.argv[1:] or [name for name in modules if name not in ("__main__", "experiments", "measure")]:
    print(topic, flush=True)
    try:
        import_module(f"benchmarks.{topic}").main()
    except Skipped as reason:
        print(f"  skipped: {reason}")

"""python -m benchmarks [TOPIC...]: print each figure of docs/benchmarks.md beside its target."""

import os
import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.measure import Skipped

# Peers are compared on one core, and BLAS reads these when NumPy is imported.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
for topic in sys.argv[1:] or modules:
    if topic not in modules:
        sys.exit(f"there is no benchmark '{topic}'")
    if main := getattr(import_module(f"benchmarks.{topic}"), "main", None):  # the others are their helpers
        print(topic, flush=True)
        try:
            main()
        except Skipped as reason:
            print(f"  skipped: {reason}")

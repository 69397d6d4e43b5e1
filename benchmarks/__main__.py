"""python -m benchmarks [TOPIC...]: print each figure of docs/benchmarks.md beside its target."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import benchmarks
from benchmarks.measure import Skipped

# Peers are compared on one core, and BLAS reads these when NumPy is imported.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
topics = sys.argv[1:] or modules
if unknown := [topic for topic in topics if topic not in modules]:
    sys.exit(f"there is no benchmark '{unknown[0]}'")
if len(topics) > 1:  # a process for each, since a child's peak memory counts what its parent held
    sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", topic]) for topic in topics))
if main := getattr(import_module(f"benchmarks.{topics[0]}"), "main", None):  # the others are their helpers
    print(topics[0], flush=True)
    try:
        main()
    except Skipped as reason:
        print(f"  skipped: {reason}")

"""Whole studies against release 0.1.0, whose source tree SPEECHGRID_RELEASE names: afresh, and once more."""

import os
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.experiments import digits, gibberish, librispeech, write
from benchmarks.measure import Usage, folder_from, run, show

ROUNDS = 3  # the best counts, so the first may compile kernels


def twice(content: dict, module: str, **environment: str) -> tuple[Usage, Usage]:
    with TemporaryDirectory() as folder, chdir(folder):
        command = sys.executable, "-P", "-m", module, "submit", write(content, Path(folder))
        with patch.dict(os.environ, environment, XDG_CACHE_HOME=folder):
            return run(*command), run(*command)


def main() -> None:
    release, both = str(folder_from("SPEECHGRID_RELEASE")), digits("leave-one-speaker-out")
    both["experiments"]["official"] = digits({"test": {"take": [0, 1, 2, 3, 4]}})["experiments"]["digits"]
    for name, content in {"gibberish": gibberish(librispeech()), "digits": both}.items():
        rounds = [
            (twice(content, "coordinator", PYTHONPATH=release), twice(content, "speechgrid_coordinator"))
            for _ in range(ROUNDS)
        ]
        for turn, what in enumerate((name, f"{name}, all cached")):
            for clock in ("wall", "cpu"):
                old, new = (min(getattr(pair[side][turn], clock) for pair in rounds) for side in (0, 1))
                target = 1.1 if clock == "wall" and not turn else None
                show(f"{what}: {new:.1f} {clock} seconds, over 0.1.0's {old:.1f}", new / old, most=target)

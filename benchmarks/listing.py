"""Listing 100 hours, reading one part of them, and probing audio for the first time."""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import run, show, speech_data

SPEAKERS, EACH = 250, 120  # recordings of about 12 s


def main() -> None:
    grids = sorted((speech_data() / "librispeech").rglob("*.TextGrid"))
    audio = {file.stem: file for file in (speech_data() / "librispeech").rglob("*.ogg")}
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(SPEAKERS * EACH):
            grid, place = grids[number % len(grids)], Path(scratch, "corpus", f"s{number // EACH}")
            place.mkdir(parents=True, exist_ok=True)
            (place / f"u{number}.TextGrid").symlink_to(grid)
            (place / f"u{number}.ogg").symlink_to(audio[grid.stem])
        print(run(sys.executable, "-m", "benchmarks.listing", scratch).output, end="")


def _measure(scratch: Path) -> None:
    """In a process of its own, whose peak memory is the listing's."""
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    import msgspec

    from speechgrid_coordinator.corpora.audio import read_headers
    from speechgrid_coordinator.corpora.listing import listing
    from speechgrid_coordinator.corpora.reading import read_part
    from speechgrid_coordinator.corpora.settings import from_options

    began = time.process_time()
    listed = listing(from_options(path=scratch / "corpus"))
    show(f"listing {SPEAKERS * EACH:,} recordings with TextGrids, CPU s", time.process_time() - began)
    show("its peak memory, MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, most=200)
    show("its largest part, kB", max(len(msgspec.msgpack.encode(part)) for part in listed.parts) / 1000)
    began = time.process_time()
    read_part(listed.parts[0], digests=True)
    show(f"reading one of its {len(listed.parts)} parts, CPU s", time.process_time() - began)
    began = time.process_time()
    read_headers((speech_data() / "librispeech").rglob("*.ogg"), scratch)
    show("probing two hours of Ogg Vorbis, CPU s", time.process_time() - began, most=0.9)


if __name__ == "__main__":
    _measure(Path(sys.argv[1])) if sys.argv[1:] else main()

"""The store after each kind of study with its defaults, against the audio as 16-bit WAV."""

from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from ruamel.yaml import YAML

from benchmarks.experiments import ROOT, digits, submit_in
from benchmarks.measure import show
from speechgrid_shared.store import Store

DEMO = ROOT / "examples" / "demo" / "corpus"


def wav_bytes(corpus: str) -> int:
    files = (file for file in Path(corpus).rglob("*") if file.suffix in (".ogg", ".wav"))
    return sum(2 * soundfile.info(file).frames for file in files)


def main() -> None:
    demonstrated = YAML(typ="safe").load(ROOT / "experiments.yaml")["experiments"]
    demo = {"corpora": {"demo": {"path": str(DEMO)}}}
    contents = [demo | {"experiments": {name: study}} for name, study in demonstrated.items()]
    for content in (*contents, digits("leave-one-speaker-out")):
        (corpus,), (study,) = content["corpora"].values(), content["experiments"].values()
        with TemporaryDirectory() as folder:
            submit_in(Path(folder), content, "--workers", "1")
            size = Store(f"{folder}/.speechgrid").size()
        show(
            f"{study['kind']}: {size / 1e6:.1f} MB, over its corpus", size / wav_bytes(corpus["path"]), most=1
        )

"""The commands and programs of the manual, run as a reader would run them."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import soundfile
from praatio import textgrid

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SPEAKERS = ["f1", "f2", "f3", "m1", "m2", "m3"]
INSTALLING = re.compile(r"^(scripts/|\. \.venv/).*\n", re.MULTILINE)  # .ci/run does these


def script_of(text):
    """A YAML block is saved under the name in its first line."""
    steps = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "sh":
            steps.append(INSTALLING.sub("", block))
        elif language == "python":
            steps.append(f"python - <<'END'\n{block}END\n")
        elif name := re.match(r"# (\S+\.yaml)\n", block):
            steps.append(f"cat >{name[1]} <<'END'\n{block}END\n")
    return "".join(steps)


def recipe(title):
    (text,) = (
        part for part in (ROOT / "docs/recipes.md").read_text().split("\n## ") if part.startswith(title)
    )
    return script_of(text)


@pytest.fixture
def folder(tmp_path, demo_corpus):
    """What the pages suppose that a reader has: a corpus, a new recording, and a system's output."""
    folder = tmp_path / "first-study"
    for speaker in SPEAKERS:
        (folder / "speech" / speaker).mkdir(parents=True)
        for file in demo_corpus.glob(f"{speaker}/*_0[1-6].*"):
            shutil.copy(file, folder / "speech" / speaker)
    shutil.copy(demo_corpus / "dictionary.txt", folder / "speech")

    def words_of(file):
        return textgrid.openTextgrid(str(file), includeEmptyIntervals=False).getTier("words").entries

    said = {
        file.stem: [word.label for word in words_of(file)] for file in folder.glob("speech/?1/*.TextGrid")
    }
    for name, first in (("reference.tsv", 0), ("mine.tsv", 1)):
        (folder / name).write_text("".join(f"{id}\t{' '.join(own[first:])}\n" for id, own in said.items()))
    samples, rate = soundfile.read(demo_corpus / "f4/f4_01.ogg")
    start, end, _ = words_of(demo_corpus / "f4/f4_01.TextGrid")[1]
    soundfile.write(folder / "new.wav", samples[int(start * rate) : int(end * rate)], rate)
    return folder


@pytest.fixture
def shell(programs, tmp_path):
    def run(script, folder, **variables):
        env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"} | variables
        with (tmp_path / "output").open("w+") as output:
            process = subprocess.Popen(
                ["sh", "-ec", script], cwd=folder, env=env, stdout=output, stderr=output, process_group=0
            )
            try:
                status = process.wait(timeout=400)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)  # a worker that the script left running
        text = (tmp_path / "output").read_text()
        assert status == 0, text
        return text

    return run


def test_the_readme_and_the_tutorial(folder, shell, tmp_path):
    clone = tmp_path / "clone"
    shutil.move(folder / "speech", clone / "examples/demo/corpus")
    tutorial = script_of((ROOT / "docs/tutorial.md").read_text()).replace("mkdir ", "mkdir -p ")
    output = shell(tutorial + "rm experiments.yaml\n" + script_of((ROOT / "README.md").read_text()), clone)
    assert len(list(folder.glob("results/*-vs-*/report.html"))) == 1
    assert re.search(r"new\.wav\s+\w", output)


def test_scoring_against_whisper(folder, shell):
    if not find_spec("onnxruntime"):
        pytest.skip("the extra 'pretrained' is not installed")
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download("openai/whisper-tiny", "config.json")
    except OSError:
        pytest.skip("openai/whisper-tiny cannot be fetched")
    shell(recipe("Score my system"), folder)
    table = pd.read_csv(folder / "results/wer/table.csv").set_index("system")
    assert table.deletions["mine"] == 12 and table.wer["whisper"] < 0.5


def test_training_on_letters(folder, shell):
    shell(recipe("Train a recogniser"), folder)
    # It learns from three minutes, in which many of the test words are never said.
    assert pd.read_csv(folder / "results/mine/table.csv").wer.item() < 0.7


def test_a_noise_study_here_and_on_a_cluster(folder, shell, redis_url):
    shell(recipe("Run a noise study"), folder)
    local = (folder / "results/noise/conditions.csv").read_text()
    shutil.rmtree(folder / "results")
    shell(recipe("Use a cluster"), folder, SPEECHGRID_BROKER=redis_url)
    assert (folder / "results/noise/conditions.csv").read_text() == local
    assert (folder / "results/noise/conditions.pdf").exists()


def anchors_of(page):
    headings = re.findall(
        r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE
    )
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken

import re
import runpy
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from speechgrid_coordinator.experiment_file.schema import json_schema
from speechgrid_shared import plugins

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "experiments.yaml", *ROOT.glob("examples/*.yaml"), *ROOT.glob("examples/plugin/*.yaml")]
EXAMPLES = {str(file.relative_to(ROOT)): file.read_text() for file in FILES} | {
    f"{page.name} {number}": block
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL), 1)
    if "corpora:" in block and "experiments:" in block
}


@pytest.fixture(scope="module")
def editor():
    """Whether an editor that has our schema would accept the text."""
    schema = json_schema()
    Draft202012Validator.check_schema(schema)
    return lambda text: Draft202012Validator(schema).is_valid(YAML(typ="safe").load(text))


def file_with(experiment):
    return f"corpora: {{c: {{path: speech}}}}\nexperiments: {{e: {{{experiment}}}}}"


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_every_example_suits_the_schema_and_the_loader(editor, read, monkeypatch, name):
    monkeypatch.setattr(Path, "exists", lambda path: True)  # most name corpora that are not here
    installed = plugins.names  # nor is the example plugin
    monkeypatch.setattr(plugins, "names", lambda group: [*installed(group), "nearest-mean", "lpc"])
    assert editor(EXAMPLES[name])
    assert read(EXAMPLES[name]).experiments


@pytest.mark.parametrize(
    "experiment",
    [
        "kind: gibberish, corpus: c, tasks: {a: [no, null, 007, true], b: the, c: {most_frequent: 2}}",
        "kind: gibberish, corpus: c, tasks: {a: b}, mixtures: 2, test_share: 20%, features: wavelet",
        "kind: recognition, corpus: c, split: leave-one-speaker-out, silence: [yes, false]",
        "kind: recognition, corpus: c, features: {window: [20ms, 0.03], kind: [mfcc, wavelet], deltas: 1}",
        "kind: recognition, corpus: c, features: [mfcc, {kind: wavelet}], split: {test: {take: 0}}",
        "kind: training-data, support: {corpus: c, speakers: 5},"
        " target: {corpus: c, test: 50, adaptation: {small: 2min, large: speech}}",
    ],
)
def test_the_schema_takes_the_shorthands_that_the_loader_takes(editor, read, experiment):
    assert read(file_with(experiment)).experiments
    assert editor(file_with(experiment))


@pytest.mark.parametrize(
    "experiment",
    [
        "kind: other, corpus: c",
        "kind: gibberish, corpus: c",
        "kind: gibberish, corpus: c, tasks: {a: b}, mixtures: [0]",
        "kind: gibberish, corpus: c, tasks: {a: b}, split: leave-one-speaker-out",
        "kind: recognition, corpus: c, features: {window: [soon]}",
        "kind: recognition, corpus: c, split: halves",
    ],
)
def test_the_schema_refuses_what_the_loader_refuses(editor, refusal, experiment):
    assert refusal(file_with(experiment))
    assert not editor(file_with(experiment))


def test_the_reference_is_in_step_with_the_settings_and_the_commands():
    reference = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run `python scripts/reference.py`"

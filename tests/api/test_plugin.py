"""The example plugin, found through its entry points and run by real workers."""

import csv
import shutil
import tomllib

import pytest

import speechgrid

EXPERIMENTS = """\
corpora:
  demo: {{path: {corpus}, include: {{speaker: [f1, f2, m1]}}}}
experiments:
  good: &good
    kind: recognition
    corpus: demo
    most_frequent: 5
    split: {{test: {{speaker: f2}}}}
    recogniser: nearest-mean
    features: lpc
  bad: {{<<: *good, options: {{points: many}}}}
"""


@pytest.fixture
def site(repository, tmp_path):
    """What installing the package leaves behind, without the network that building it would need."""
    package = repository / "examples" / "plugin"
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    about = tmp_path / "site" / f"speechgrid_example-{project['version']}.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (about / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n{name} = {target}\n"
            for group, entries in project["entry-points"].items()
            for name, target in entries.items()
        )
    )
    shutil.copy(package / "speechgrid_example.py", about.parent)
    return about.parent


def test_a_plugin_is_run_and_its_failure_spoils_only_its_own_cells(coordinator, site, demo_corpus, tmp_path):
    (tmp_path / "e.yaml").write_text(EXPERIMENTS.format(corpus=demo_corpus))
    assert "unknown recogniser 'nearest-mean'" in coordinator("submit", "e.yaml", status=2).stderr

    said = coordinator("submit", "e.yaml", env={"PYTHONPATH": str(site)}, status=1).stderr
    assert "'points' must be a whole number" in said
    assert "Traceback" not in said
    with (tmp_path / "results" / "good" / "table.csv").open(encoding="utf-8-sig") as table:
        assert all(float(row["accuracy"]) > 0.7 for row in csv.DictReader(table))
    run = speechgrid.open_run(store=tmp_path / ".speechgrid")
    assert run["good"].table.missing.sum() == 0 < run["bad"].table.missing.sum()

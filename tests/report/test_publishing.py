import base64
import csv
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from speechgrid.results import Results
from speechgrid_coordinator.exhibits.drawing import rendered
from speechgrid_coordinator.exhibits.findings import Alignment, Entry, Figure, Findings, Table
from speechgrid_coordinator.models.stored import Source
from speechgrid_coordinator.outcome import Outcome
from speechgrid_coordinator.report import terminal
from speechgrid_coordinator.report.folder import write_folder
from speechgrid_coordinator.report.formats import as_csv, as_markdown
from speechgrid_coordinator.report.latex import as_latex
from speechgrid_coordinator.report.record import RunRecord
from speechgrid_shared.errors import InputError
from tests.report import synthetic
from tests.report.synthetic import published, run_of, spoken

AWKWARD = ["<b>", "=1+1", "a_b&c", "[red]", "$x$", "007", r"$\nope{$", "a|b", "[/x]", "żółć"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.sources = [], []
        self.feed(html)

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attributes):
        self.sources += [(tag, value) for name, value in attributes if name in ("src", "href")]


def page_in(out):
    return Page((out / "report.html").read_text(encoding="utf-8"))


def table_of(*words):
    return Table("t", "Title", "Caption", ["Word", "Score"], [[word, Entry("-1.5")] for word in words])


def test_awkward_words_stay_text_everywhere(store, out):
    outcome = synthetic.recognition(store, dict.fromkeys(AWKWARD[:6], 0.5), spoken(2, vocabulary=AWKWARD))
    screen = published(run_of("recognition", outcome, name="[bold]<i>"), store, out)
    folder = out / "[bold]<i>"
    assert all(word in screen for word in [*AWKWARD[:6], "[bold]<i>"])
    assert set(AWKWARD) <= set(page_in(out).texts)
    assert set(pd.read_parquet(folder / "rankings.parquet")["word"]) == set(AWKWARD)
    assert '"007"' in (folder / "words.csv").read_text(encoding="utf-8")


def test_csv_defuses_formulas_and_keeps_negative_numbers():
    text = as_csv(
        pd.DataFrame({"word": ["=1+1", "-ing", "@x", "007"], "score": [-47.25, -1.0, np.nan, 1e-9]})
    )
    rows = list(csv.reader(text.splitlines()[1:], quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [["'=1+1", -47.25], ["'-ing", -1], ["'@x", ""], ["007", 1e-9]]


@given(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1))
def test_markdown_renders_any_word_as_itself(word):
    assert (
        word
        in Page(MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(table_of(word)))).texts
    )


def test_latex_escapes_what_it_would_obey():
    lines = as_latex([table_of("a_b&c", "$x$", "<b>", "[red]", r"\input{x}", "50%")], "t").splitlines()
    assert [line.removesuffix(r" & $-1.5$ \\") for line in lines[9:15]] == [
        r"a\_b\&c",
        r"\$x\$",
        r"\textless{}b\textgreater{}",
        "{[}red{]}",
        r"\textbackslash{}input\{x\}",
        r"50\%",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_script(store, out):
    words = [*AWKWARD, "gęś", "þú", "«да»", "λόγος", "语音", "नमस्ते", "سلام", "ʃʊ̃", "😀", "a\x7f"]
    outcome = synthetic.recognition(store, {"gęś%": 0.2, "语音": 0.99}, spoken(8, vocabulary=words))
    published(run_of("recognition", outcome, name="my_słowa"), store, out)
    inputs = "".join(rf"\input{{{path.name}}}\clearpage" for path in out.glob("*/*.tex"))
    document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\listoftables "
    (out / "my_słowa/paper.ltx").write_text(document + inputs + r"\ref{tab:my-s142owa-table}\end{document}")
    for _ in range(2):  # the second pass reads the captions and labels back
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.ltx"]
        done = subprocess.run(
            command, cwd=out / "my_słowa", capture_output=True, errors="replace", check=False
        )
        assert done.returncode == 0, done.stdout
    assert "undefined" not in done.stdout


def test_failures_and_what_was_left_out_reach_the_terminal(store, out):
    words = synthetic.ranked(spoken(), 0.9)
    remarks = ["Left out 3 clips", "7 variances were raised to the floor"]
    cells = [
        synthetic.fold(store, words, "x", remarks=remarks),
        synthetic.fold(store, words, "y", failed=True),
    ]
    outcome = Outcome(cells, details={"failures": {cells[1].scores: "no training clip aligns"}})
    screen = published(run_of("recognition", outcome), store, out)
    assert "Failed (recogniser word-hmm, fold y): no training clip aligns" in screen
    assert "Left out 3 clips (recogniser word-hmm, fold x)" in screen
    assert "floor" not in screen
    assert any("floor" in text for text in page_in(out).texts)


def test_an_alignment_wraps_in_columns():
    alignment = Alignment(
        "s", "r", "ann", "3 errors", [("one", "won"), ("語語", ""), ("", "um"), ("two", "two")]
    )
    screen = io.StringIO()
    terminal.show(Console(file=screen, width=17), "", Findings(alignments=[alignment]))
    lines = [line.rstrip() for line in screen.getvalue().splitlines()[-6:]]
    assert lines == ["REF: one 語語 ***", "HYP: won ***  um", "     S   D    I", "REF: two", "HYP: two", ""]


def test_the_report_and_a_notebook_open_with_what_was_found(store, out):
    record = run_of("recognition", synthetic.recognition(store, {"<a>": 1.0}))
    published(record, store, out)
    notebook = Page(Results(Source(record, record.experiments[0], store))._repr_html_())
    for page in (page_in(out), notebook):
        text = "".join(page.texts)
        assert text.index("<a> recognised 100.0% (95% interval") < text.index("Top-5")
    assert [tag for tag, _ in notebook.sources] == ["img"]


def test_figures_do_not_read_words_as_mathematics():
    widths = []

    def draw(canvas):
        widths.extend(canvas.text(0, 0, word).get_window_extent().width for word in ("$x$", "x"))

    rendered(Figure("f", "", "", draw, (1, 1)))
    assert widths[0] > 2 * widths[1]


def test_a_wide_table_keeps_every_number_whole_at_80_columns():
    entries = [Entry(f"{n}00.5", f"-{n}00.0 to {n}99.0") for n in range(1, 10)]
    table = Table("t", "", "", ["Name", *"abcdefghi"], [["a long name\x1b[2J " * 5, *entries]])
    screen = io.StringIO()
    terminal.show(Console(file=screen, width=80), "", Findings(exhibits=[table]))
    assert all(entry.value in screen.getvalue() and entry.interval in screen.getvalue() for entry in entries)
    assert "\x1b" not in screen.getvalue()


def test_the_training_data_report_holds_everything_and_fits_80_columns(store, out):
    prunings = ("(R-P)*U", "R-P", "U*R/P", "R/P", "random")
    screen = published(run_of("training-data", synthetic.training_data(store, prunings=prunings)), store, out)
    assert re.search(r"Training data +Unpruned +\(R-P\)\*U +R-P +U\*R/P +R/P +random", screen)
    assert "26 speakers + large" in screen
    figures = {"adaptation", "pruning", "figure-2", "figure-3", "figure-4"}
    assert all(
        {path.stem for path in out.glob(f"study/*.{suffix}")} == figures for suffix in ("png", "pdf", "svg")
    )
    sources = page_in(out).sources
    assert sum(tag == "img" for tag, _ in sources) == len(figures)
    assert all(source.startswith(("data:", "#")) for _, source in sources)
    assert len(pd.read_parquet(out / "study/rankings.parquet")) == 50 * 200


@pytest.mark.parametrize("kind", ["gibberish", "recognition", "training-data"])
def test_a_run_whose_every_job_failed_is_still_published(store, out, kind):
    outcome = {
        "gibberish": lambda: synthetic.gibberish(store),
        "recognition": lambda: synthetic.recognition(store, {"a": 1, "b": 1}),
        "training-data": lambda: synthetic.training_data(store, prunings=("R-P",), failed=lambda _: True),
    }[kind]()
    outcome = replace(outcome, cells=[replace(cell, scores="0" * 32) for cell in outcome.cells])
    assert "missing" in published(run_of(kind, outcome), store, out)
    assert pd.read_csv(out / "study/table.csv")["missing"].all()


def test_the_report_plays_the_worst_words_and_survives_their_removal(store, out, tmp_path):
    file, ramp = tmp_path / "speech.wav", np.arange(32000, dtype=np.int16)
    soundfile.write(file, ramp, 8000)
    words = spoken(1, 1)
    outcome = synthetic.recognition(store, {"a": 0.0}, words[words["start"] == 2])
    record = run_of("recognition", replace(outcome, audio={"s0-r0": str(file)}))
    published(record, store, out)
    alone, in_context = (
        soundfile.read(io.BytesIO(base64.b64decode(source.split(",")[1])), dtype="int16")[0]
        for tag, source in page_in(out).sources
        if tag == "audio"
    )
    assert np.array_equal(alone, ramp[16000:20000])
    assert np.array_equal(in_context, ramp[11200:24800])
    file.unlink()
    published(record, store, out)
    assert "audio not found" in page_in(out).texts


def test_an_experiment_without_results_leaves_no_old_table(store, out):
    published(run_of("gibberish", synthetic.gibberish(store), settings={"seeds": [0]}), store, out)
    assert json.loads((out / "study/settings.json").read_text())["settings"] == {"seeds": [0]}
    assert "No results" in published(run_of("gibberish", None), store, out)
    assert [path.name for path in out.glob("study/[!.]*")] == ["settings.json"]


def test_only_our_own_files_are_removed_or_replaced(out):
    write_folder(out, {"stale.csv": "1", "edited.csv": "1", "edited-and-stale.csv": "1", "current.csv": "1"})
    for name in ("edited.csv", "edited-and-stale.csv", "notes.txt", "in-the-way.csv"):
        (out / name).write_text("mine")
    moved = write_folder(out, {"edited.csv": "2", "current.csv": "2", "in-the-way.csv": "2"})
    assert [path.name for path in moved] == ["edited.kept-1.csv", "in-the-way.kept-1.csv"]
    assert {path.name: path.read_text() for path in out.glob("[!.]*")} == {
        **dict.fromkeys(["edited.csv", "current.csv", "in-the-way.csv"], "2"),
        **dict.fromkeys(["edited-and-stale.csv", "notes.txt", *(path.name for path in moved)], "mine"),
    }


@pytest.mark.parametrize("name", ["..", "../up", "a/b"])
def test_no_name_writes_outside_the_output_folder(store, out, name):
    with pytest.raises(InputError, match="name of an output folder"):
        published(run_of("gibberish", None, name=name), store, out)


def test_a_record_survives_json_and_a_later_format_is_refused(store):
    record = run_of("gibberish", replace(synthetic.gibberish(store), sources=[["cuts", "audio"]]))
    assert RunRecord.from_json(json.loads(json.dumps(record.to_json()))) == record
    with pytest.raises(InputError, match="later release"):
        RunRecord.from_json(record.to_json() | {"format": 99})

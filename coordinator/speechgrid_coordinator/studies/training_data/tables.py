"""The training-data study's results in the paper's layout."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from speechgrid_coordinator.exhibits.entries import (
    BLANK,
    Row,
    count,
    number,
    percent,
    points,
    quoted,
    starred,
    verdict,
)
from speechgrid_coordinator.exhibits.findings import Entry, Formula, Table
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.studies.rankings import CUT_OUT, UNADAPTED
from speechgrid_coordinator.studies.training_data.setups import NEGATIVE, NONE, PROTOTYPES, RANDOM, Setup

Rows = Mapping[Setup, Row]
Tests = Mapping[tuple[Setup, Setup, str], Row]  # by the two setups and the measure

PLACES = {"top5": "among the first five", "top1": "first"}
TITLES = {"top5": "top-5", "top1": "top-1"}
FORMULAE = {"(R-P)*U": r"(R-P)\cdot U", "R-P": "R-P", "U*R/P": r"U\cdot R/P", "R/P": "R/P"}
RECONSTRUCTIONS = {"mwld": "the mwld decoder", "wavelet": "the wavelet front end"}
RULES = {
    NEGATIVE: "“Negative” takes no share: it removes the patterns with negative grades, however many.",
    PROTOTYPES: "“Prototypes” learns new patterns in place of the old, and may keep fewer than asked.",
}
MOST_TARGETS_NAMED = 3
MARKS = (
    "Marks are at p < 0.05 with Holm's correction: ↑ better and ↓ worse than unpruned, † better and ‡ worse "
    "than random."
)


class Context(NamedTuple):
    """What a caption needs in order to stand alone."""

    rows: Rows
    targets: Sequence[str]
    vocabulary: int
    intervals: str

    @property
    def task(self) -> str:
        """Such as: 500 test words of the target speaker bdl, ranked among 2,270 dictionary words."""
        tested = max(row.get("tested", 0) for row in self.rows.values())
        who = f"{len(self.targets)} target speakers"
        if len(self.targets) <= MOST_TARGETS_NAMED:
            who = f"the target speaker{'s' if len(self.targets) > 1 else ''} {', '.join(self.targets)}"
        return f"{tested:,.0f} test words of {who}, each ranked among {self.vocabulary:,} dictionary words"

    def legend(self, setups: Iterable[Setup]) -> str:
        """What the names of these setups mean."""
        setups = list(setups)
        sentences = []
        if any(setup.support for setup in setups):
            sentences.append("“n speakers” are other speakers in the training data.")
        minutes = {
            setup.adaptation: self.rows[setup]["minutes"] for setup in setups if setup.adaptation != NONE
        }
        if minutes:
            lengths = ", ".join(f"“{name}” is {length:.3g} minutes" for name, length in minutes.items())
            sentences.append(f"Of the target's own transcribed speech, {lengths}.")
        if not all(setup.support for setup in setups):
            sentences.append("“Only … (n)” is that speech alone, aligned by a model of n other speakers.")
        sentences += [meaning for rule, meaning in RULES.items() if any(s.pruning == rule for s in setups)]
        methods = " ".join({setup.method for setup in setups})
        sentences += [
            f"{what.capitalize()} is a reconstruction: Gałka et al. do not define theirs."
            for word, what in RECONSTRUCTIONS.items()
            if word in methods
        ]
        if (draws := max(row["draws"] for row in self.rows.values())) > 1:
            sentences.append(f"Values are means of {draws} draws of the training data.")
        return " ".join(sentences)


def headline(best: Setup, tests: Tests, context: Context) -> list[str]:
    row = context.rows[best]
    own = "" if best.adaptation == NONE else f" ({row['minutes']:.3g} minutes of the target's own speech)"
    sentences = [
        f"The test has {context.task}.",
        f"The best system, {best.method} trained on “{best.scenario}”{own}, ranks "
        f"{quoted(percent(row, 'top1'))} of them first, and {percent(row, 'top5').value}% among the first "
        "five.",
    ]
    for (first, second, measure), test in tests.items():
        if (first, measure) == (best, "top1") and test["question"] in ("Own speech", "Other speakers"):
            gain = points(test, "difference").value
            sentences.append(
                f"Against “{second.scenario}”, that is {gain} points of top-1 accuracy, {verdict(test)}."
            )
    return sentences


def all_tables(rows: Rows, tests: Tests, share: float, context: Context) -> Iterator[Table]:
    methods = grouped(rows, lambda setup: setup.method)
    unpruned = [setup for setup in rows if setup.pruning == NONE]

    def caption(what: str, setups: Sequence[Setup], measure: str, more: str = "") -> str:
        adapts = any(measure + UNADAPTED in rows[setup] for setup in setups)
        unadapted = "Unadapted is the same model before it adapts to the test words." if adapts else ""
        return " ".join(filter(None, [what, CUT_OUT, context.legend(setups), unadapted, more]))

    def table_1(measure: str, setups: list[Setup]) -> Table:
        pruning = ""
        if any(setup.pruning != NONE for setup in setups):
            pruning = f"Each later column prunes {100 * share:g}% of the patterns by another rule. {MARKS} "
        cells = {}
        for setup in setups:
            column = "Unpruned" if setup.pruning == NONE else setup.pruning
            cells[setup.scenario, column] = percent(rows[setup], measure)._replace(
                mark=marks(setup, measure, tests)
            )
            if setup.pruning == NEGATIVE:
                cells[setup.scenario, "Removed by it (%)"] = percent(rows[setup], "removed")
            if measure + UNADAPTED in rows[setup]:
                cells[setup.scenario, f"{column}, unadapted"] = percent(rows[setup], measure + UNADAPTED)
        what = f"Of {context.task}, the share that come {PLACES[measure]}, in %."
        return Table(
            "table" if measure == "top5" else "table-top1",
            f"Table 1, {TITLES[measure]}: {setups[0].method}",
            caption(what, setups, measure, pruning + context.intervals),
            *_grid(cells),
            headline=measure == "top5",
        )

    def by_method(measure: str, entry: Callable[[Row, str], Entry]) -> dict[tuple[str, str], Entry]:
        cells = {}
        for setup in unpruned:
            cells[setup.scenario, setup.method] = entry(rows[setup], measure)
            if measure + UNADAPTED in rows[setup]:
                cells[setup.scenario, f"{setup.method}, unadapted"] = entry(rows[setup], measure + UNADAPTED)
        return cells

    yield from (table_1("top5", setups) for setups in methods.values())
    if unpruned:
        text = caption(
            f"Of {context.task}, the share that come first, in %.", unpruned, "top1", context.intervals
        )
        yield Table("unpruned-top1", "Top-1 without pruning", text, *_grid(by_method("top1", percent)))
        text = caption(
            f"The right word's mean rank without pruning, for {context.task}.", unpruned, "mean_rank"
        )
        yield Table("mean-rank", "Mean rank", text, *_grid(by_method("mean_rank", number)), headline=False)
    yield from (table_1("top1", setups) for setups in methods.values())
    for measure in ("top1", "top5"):
        yield from _scenarios(tests, measure, f"{context.legend(unpruned)} {context.intervals}", context.task)
    yield from (_costs(setups, rows, share, context) for setups in methods.values())


def _grid(cells: Mapping[tuple[str, str], Entry]) -> tuple[list[str], list[list[str | Entry]]]:
    """A header, and a row for each scenario."""
    scenarios, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    body: list[list[str | Entry]] = [[s, *(cells.get((s, c), BLANK) for c in columns)] for s in scenarios]
    return ["Training data", *map(titled, columns)], body


def titled(column: str) -> str:
    return Formula(column, FORMULAE[column]) if column in FORMULAE else column


def marks(setup: Setup, measure: str, tests: Tests) -> str:
    marks = ""
    for rival, (better, worse) in ((setup.unpruned, "↑↓"), (setup._replace(pruning=RANDOM), "†‡")):
        test = tests.get((setup, rival, measure))
        if test and test["significant"]:
            marks += better if test["difference"] > 0 else worse
    return marks


def _scenarios(tests: Tests, measure: str, legend: str, task: str) -> Iterator[Table]:
    cells = {
        ((test["question"], first.scenario, second.scenario), first.method): test
        for (first, second, of), test in tests.items()
        if test["family"] == "scenario" and of == measure
    }
    if not cells:
        return
    questions = grouped(dict.fromkeys(pair for pair, _ in cells), lambda pair: pair[0])
    methods = list(dict.fromkeys(method for _, method in cells))
    yield Table(
        f"scenarios-{measure}",
        f"What helps, in {TITLES[measure]}",
        "The first scenario's accuracy minus the second's, in percentage points and without pruning, for "
        f"{task}. {legend} * marks p < 0.05 with Holm's correction. The intervals have no correction, so "
        "one may exclude 0 without a mark.",
        ["Gain from", "First", "Second", *methods],
        [
            [*pair, *(starred(points(cells[pair, m], "difference"), cells[pair, m]) for m in methods)]
            for pairs in questions.values()
            for pair in pairs
        ],
        headline=False,
    )


def _costs(setups: list[Setup], rows: Rows, share: float, context: Context) -> Table:
    """Every formula removes as many patterns, so the first stands for all."""
    body: list[list[str | Entry]] = []
    for setup, versions in grouped(setups, lambda setup: setup.unpruned).items():
        pruned = next((rows[version] for version in versions if version.share), {})
        counts = [
            count(row, cost) for cost in ("patterns", "distances") for row in (rows.get(setup, {}), pruned)
        ]
        body.append([setup.scenario, *counts])
    return Table(
        "costs",
        f"Model size and decoding cost: {setups[0].method}",
        "Patterns in each model (Gaussians for phone-hmm) and distances computed per test word, before and "
        f"after the first rule prunes {100 * share:g}%. {context.legend(setups)}",
        ["Training data", "Patterns", "Patterns, pruned", "Distances", "Distances, pruned"],
        body,
        headline=False,
    )

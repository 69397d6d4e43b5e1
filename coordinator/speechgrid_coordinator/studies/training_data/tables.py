"""The training-data study's results in the paper's layout."""

from collections.abc import Callable, Iterator, Mapping

from speechgrid_coordinator.exhibits.entries import BLANK, Row, count, number, percent, points, starred
from speechgrid_coordinator.exhibits.findings import Entry, Table
from speechgrid_coordinator.statistics.scores import grouped
from speechgrid_coordinator.statistics.units import FEWEST_FOR_INTERVAL, FEWEST_FOR_TEST, over
from speechgrid_coordinator.studies.training_data.systems import NONE, RANDOM, System

Rows = Mapping[System, Row]
Tests = Mapping[tuple[System, System, str], Row]  # by the two systems and the measure

PLACES = {"top5": "among the first five", "top1": "ranked first"}
TITLES = {"top5": "top-5", "top1": "top-1"}


def all_tables(rows: Rows, tests: Tests, share: float) -> Iterator[Table]:
    methods = grouped(rows, lambda system: system.method)
    unpruned = [system for system in rows if system.pruning == NONE]
    units = [row.get("unit") for row in rows.values()]
    draws, targets = (max(row.get(key, 1) for row in rows.values()) for key in ("draws", "targets"))
    averaged = " and ".join(f"{n} {what}" for n, what in ((draws, "draws"), (targets, "targets")) if n > 1)
    intervals = f"95% intervals are {over(units, FEWEST_FOR_INTERVAL)}."
    intervals += averaged and f" Means of {averaged}."
    tested = f"Paired tests are {over((t['unit'] for t in tests.values()), FEWEST_FOR_TEST)}"
    tested += ", with Holm's correction."

    def table_1(measure: str, systems: list[System]) -> Table:
        caption = f"Words {PLACES[measure]}, in %. (n): aligned by n speakers."
        if any(system.pruning != NONE for system in systems):
            caption += (
                f" Pruning removes {share:.0%} of the patterns. Marks are at p < 0.05: ↑ better and ↓ worse "
                f"than unpruned, † better and ‡ worse than random. {tested}"
            )
        header, body = _grid(
            systems,
            lambda system: "Unpruned" if system.pruning == NONE else system.pruning,
            lambda system: percent(rows[system], measure)._replace(mark=_marks(system, measure, tests)),
        )
        name = "table" if measure == "top5" else "table-top1"
        title = f"Table 1, {TITLES[measure]}: {systems[0].method}"
        return Table(name, title, f"{caption} {intervals}", header, body, headline=measure == "top5")

    def by_method(name: str, title: str, caption: str, entry: Callable[[Row], Entry]) -> Table:
        header, body = _grid(unpruned, lambda system: system.method, lambda system: entry(rows[system]))
        return Table(name, title, caption, header, body, headline=name == "unpruned-top1")

    yield from (table_1("top5", systems) for systems in methods.values())
    if unpruned:
        caption = f"Words ranked first, in %. {intervals}"
        yield by_method("unpruned-top1", "Top-1 without pruning", caption, lambda row: percent(row, "top1"))
        caption = "The right word's mean place in the ranking of the dictionary, without pruning."
        yield by_method("mean-rank", "Mean rank", caption, lambda row: number(row, "mean_rank"))
    yield from (table_1("top1", systems) for systems in methods.values())
    for measure in ("top1", "top5"):
        yield from _scenarios(tests, measure, tested)
    yield from (_costs(systems, rows, share) for systems in methods.values())


def _grid(
    systems: list[System], column: Callable[[System], str], entry: Callable[[System], Entry]
) -> tuple[list[str], list[list[str | Entry]]]:
    """A row for each scenario."""
    cells = {(system.scenario, column(system)): entry(system) for system in systems}
    scenarios, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    body: list[list[str | Entry]] = [[s, *(cells.get((s, c), BLANK) for c in columns)] for s in scenarios]
    return ["Training data", *columns], body


def _marks(system: System, measure: str, tests: Tests) -> str:
    marks = ""
    for rival, (better, worse) in ((system.unpruned, "↑↓"), (system._replace(pruning=RANDOM), "†‡")):
        test = tests.get((system, rival, measure))
        if test and test["significant"]:
            marks += better if test["difference"] > 0 else worse
    return marks


def _scenarios(tests: Tests, measure: str, tested: str) -> Iterator[Table]:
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
        f"The first scenario less the second, in points, without pruning. * marks p < 0.05. {tested} "
        "The intervals have no correction, so one may exclude 0 without a mark.",
        ["Gain from", "First", "Second", *methods],
        [
            [*pair, *(starred(points(cells[pair, m], "difference"), cells[pair, m]) for m in methods)]
            for pairs in questions.values()
            for pair in pairs
        ],
        headline=False,
    )


def _costs(systems: list[System], rows: Rows, share: float) -> Table:
    """Every formula removes as many patterns, so the first stands for all."""
    body: list[list[str | Entry]] = []
    for system, versions in grouped(systems, lambda system: system.unpruned).items():
        pruned = next((rows[version] for version in versions if version.pruning != NONE), {})
        counts = [
            count(row, cost) for cost in ("patterns", "distances") for row in (rows.get(system, {}), pruned)
        ]
        body.append([system.scenario, *counts])
    return Table(
        "costs",
        f"Model size and decoding cost: {systems[0].method}",
        "Patterns in each model (Gaussians for phone-hmm) and distances computed for a test word, before and "
        f"after the first formula prunes {share:.0%}.",
        ["Training data", "Patterns", "Patterns, pruned", "Distances", "Distances, pruned"],
        body,
        headline=False,
    )

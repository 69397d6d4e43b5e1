"""The live view of a run in a terminal. Everything from users goes in as `Text`, never as markup."""

from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from speechgrid_coordinator.grid.display import Display, in_full, last_line
from speechgrid_coordinator.grid.status import Event, Stage, Status, WorkerView, duration, printable


class Dashboard(Display):
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(self, status: Status, events: Sequence[Event]) -> None:
        self._live.start()
        for event in events:
            if event.level == "failure":  # above the dashboard, where it stays
                self._console.print(Text(printable(in_full(event)), "red"), soft_wrap=True)
        # The cursor rests on an empty line, where an echoed ^C cannot wrap and shift the rest.
        self._live.update(Group(render(status, self._console.height - 1), Text()), refresh=True)

    def close(self, status: Status) -> None:
        self._live.stop()
        if status.stages:
            self._console.print(_stages(status.stages), Text(last_line(status)))


def render(status: Status, height: int) -> RenderableType:
    """At most `height` lines: the stages come first, and the other sections share what is left."""
    head: list[RenderableType] = [_heading(status), _counts(status)]
    if status.waiting:
        head.append(_line(f"waiting: {status.waiting}", "bold yellow"))
    stages = _fewer_stages(status.stages, max(2, height // 3))
    sections = {"workers": len(_slot_lines(status.workers)), "problems": len(status.problems)}
    sections["results"] = len(status.rows)
    room = _share(height - len(head) - len(stages) - 1, sections)
    busy, slots = (sum(len(w.jobs) for w in status.workers), sum(w.slots for w in status.workers))
    titles = {"workers": f"workers: {len(status.workers)}, with {busy} of {slots} slots busy"}
    bodies: dict[str, RenderableType] = {
        "workers": _workers(status.workers, room["workers"]),
        "problems": Group(*(_line(text, "red") for text in status.problems[-room["problems"] :])),
        "results": Group(*map(_line, status.rows[-room["results"] :])),
    }
    parts = [*head, Text(), _stages(stages)]
    for name, body in bodies.items():
        if room[name]:
            parts += [Rule(Text(titles.get(name, name), "bold"), align="left", style="dim"), body]
    return Group(*parts)


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text.replace("\n", " ").expandtabs(1)), style, no_wrap=True, overflow="ellipsis")


def _heading(status: Status) -> Text:
    heading = _line(f"{status.title}  ".lstrip(), "bold")
    elapsed = duration(status.updated - status.began)
    return heading.append_text(_line(f"run {status.run}  {status.state}  {elapsed}", "not bold dim"))


def _counts(status: Status) -> Text:
    failed = status.count("failed")
    return Text.assemble(
        f"{status.count('total')} jobs   ",
        (f"{status.count('cached')} cached   ", "blue"),
        (f"{status.count('ran')} run   ", "green"),
        (f"{status.count('running')} running   ", "cyan"),
        (f"{failed} failed", "bold red" if failed else "dim"),
        no_wrap=True,
    )


def _share(lines: int, wanted: dict[str, int]) -> dict[str, int]:
    """Deal lines out in turn. A section's first line costs two, with its rule."""
    room = dict.fromkeys(wanted, 0)
    for _ in range(lines):
        for name in wanted:
            cost = 1 if room[name] else 2
            if room[name] < wanted[name] and cost <= lines:
                room[name] += 1
                lines -= cost
    return room


def _fewer_stages(stages: list[Stage], most: int) -> list[Stage]:
    """Those that are under way, and the others as one."""
    if len(stages) <= most:
        return stages
    ranked = sorted(stages, key=lambda stage: (not stage.running, stage.ended == stage.total))
    others = ranked[most - 1 :]
    counted = "total", "cached", "ran", "failed", "running"
    counts = (sum(getattr(stage, what) for stage in others) for what in counted)
    return [*(s for s in stages if s not in others), Stage(f"{len(others)} other stages", *counts)]


def _stages(stages: list[Stage]) -> Table:
    table = Table.grid(
        Column(no_wrap=True, max_width=32),
        Column(ratio=1, no_wrap=True),
        Column(justify="right", no_wrap=True),
        Column(no_wrap=True, width=18),
        padding=(0, 2),
        expand=True,
    )
    for stage in stages:
        colour = "red" if stage.failed else "green"
        if stage.seconds_left is not None:
            note = f"{duration(stage.seconds_left)} left"
        else:
            note = f"{stage.failed} failed" if stage.failed else f"{stage.cached} cached" * bool(stage.cached)
        bar = ProgressBar(stage.total, stage.ended, complete_style="cyan", finished_style=colour)
        table.add_row(_line(stage.name), bar, f"{stage.ended}/{stage.total}", _line(note, "dim"))
    return table


def _slot_lines(workers: list[WorkerView]) -> list[tuple[str, Text, str]]:
    """Workers that refuse the run, then the longest-running jobs, then idle workers."""
    jobs = sorted(((seconds, w.name, job) for w in workers for job, seconds in w.jobs), reverse=True)
    return [
        *((w.name, _line(f"takes no jobs: {w.refusal}", "yellow"), "") for w in workers if w.refusal),
        *((name, _line(job), duration(seconds)) for seconds, name, job in jobs),
        *((w.name, _line("idle", "dim"), "") for w in workers if not w.jobs and not w.refusal),
    ]


def _workers(workers: list[WorkerView], room: int) -> Table:
    lines = _slot_lines(workers)
    if len(lines) > room > 1:
        lines[room - 1 :] = [("", _line(f"and {len(lines) - room + 1} more", "dim"), "")]
    columns = Column(no_wrap=True, max_width=24), Column(ratio=1, no_wrap=True), Column(no_wrap=True)
    table = Table.grid(*columns, padding=(0, 2), expand=True)
    for name, job, elapsed in lines[:room]:
        table.add_row(_line(name, "cyan"), job, _line(elapsed, "dim"))
    return table

"""An id for each utterance, and one utterance for each id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.speakers import PARTS
from speechgrid_coordinator.corpora.tree import Tree, stem
from speechgrid_shared.errors import InputError


def with_ids(entries: list[Entry], tree: Tree) -> list[Entry]:
    """Name the unnamed by their files, in the shortest way that tells all of those files apart."""
    unnamed = [entry for entry in entries if not entry.id]
    owners = {entry.audio: entry.speaker for entry in unnamed}
    ways: list[Callable[[Path], str]] = [
        stem,
        lambda file: f"{owners[file]}/{stem(file)}",
        lambda file: "/".join((*tree.folders(file), stem(file))),
        str,
    ]
    for way in ways:
        names = {file: way(file) for file in owners}
        if len(set(names.values())) == len(names):
            break
    uses = Counter(file for file, *_ in {(entry.audio, entry.channel, entry.start) for entry in unnamed})

    def name(entry: Entry) -> str:
        if uses[entry.audio] == 1:
            return names[entry.audio]
        channel = "" if entry.channel is None else f"-{entry.channel + 1}"
        return f"{names[entry.audio]}{channel}-{round(entry.start * 1000):08}"

    return [entry if entry.id else entry._replace(id=name(entry)) for entry in entries]


def once_each(entries: Iterable[Entry]) -> tuple[list[Entry], list[InputError]]:
    """What several lists give alike counts once, with the fields of the one named like `train` or `test`."""
    kept: dict[str, Entry] = {}
    problems = []
    for entry in entries:
        first = kept.setdefault(entry.id, entry)
        if first is entry:
            continue
        if _substance(entry) != _substance(first):
            place = ":".join(str(part) for part in (first.source, first.line) if part)
            problem = f"'{entry.id}' is listed twice, and differs from {place}"
            problems.append(entry.fault or InputError(problem, entry.source, entry.line))
        elif _precedence(entry) > _precedence(first):
            kept[entry.id] = entry._replace(fields={**first.fields, **entry.fields})
    return list(kept.values()), problems


def _substance(entry: Entry) -> tuple[object, ...]:
    """Lhotse rounds the times in a cut to whole samples."""
    times = [None if time is None else round(time, 3) for time in (entry.start, entry.end)]
    return entry.audio, entry.channel, times, entry.speaker, entry.words


def _precedence(entry: Entry) -> tuple[bool, bool]:
    return bool(entry.word_spans), entry.fields.get("part") in PARTS


def longer_ids(entries: Iterable[Entry]) -> dict[Path, list[str]]:
    """For the audio of `talk`, the ids such as `talk-0001` that other files have, and its pieces must not."""
    audio = {entry.id: entry.audio for entry in entries}
    longer = defaultdict(list)
    for name, file in audio.items():
        start = name
        while start := start.rpartition("-")[0]:
            if start in audio and audio[start] != file:
                longer[audio[start]].append(name)
    return dict(longer)

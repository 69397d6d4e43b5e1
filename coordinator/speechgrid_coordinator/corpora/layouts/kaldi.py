"""Kaldi's data folders: wav.scp and text, and perhaps segments, utt2spk and spk2gender."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import parse_time, read_lines
from speechgrid_coordinator.corpora.pipelines import Source, refusal, source_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

Table = dict[str, tuple[int, str]]  # each key's line, and the rest of that line


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(tree.named("wav.scp"))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    lists = tree.named("wav.scp")
    for scp in lists:
        # Folders within a data folder, such as split4/, repeat its utterances.
        if not any(other.parent in scp.parent.parents for other in lists):
            yield from _folder(scp, tree)


def _table(path: Path) -> Table:
    table: Table = {}
    for number, line in read_lines(path) if path.exists() else ():
        key, rest = [*line.split(maxsplit=1), ""][:2]
        if key in table:
            raise InputError(f"'{key}' is listed twice", path, number)
        table[key] = number, rest
    return table


def _folder(scp: Path, tree: Tree) -> Entries:
    segments_file, text_file = scp.with_name("segments"), scp.with_name("text")
    recordings = {name: _recording(name, rest, scp, line, tree) for name, (line, rest) in _table(scp).items()}
    texts, speakers, sexes = (_table(scp.with_name(name)) for name in ("text", "utt2spk", "spk2gender"))
    segments = _table(segments_file)
    for name in segments or recordings:
        try:
            entry = (
                _segment(name, *segments[name], recordings, segments_file) if segments else recordings[name]
            )
        except InputError as error:
            yield error
            continue
        if speakers and name not in speakers:
            yield InputError(f"has no speaker for '{name}'", scp.with_name("utt2spk"))
            continue
        speaker = speakers[name][1] if speakers else ""
        fields = {"part": scp.parent.name, "sex": sexes.get(speaker, (0, ""))[1]}
        entry = entry._replace(speaker=speaker, fields=fields)
        if name in texts:
            entry = transcribed(entry, texts[name][1])
        elif texts:
            entry = entry._replace(fault=entry.fault or InputError(f"has no line for '{name}'", text_file))
        yield entry
    for name, (line, _) in texts.items():
        if name not in (segments or recordings):
            yield InputError(f"'{name}' is not in {'segments' if segments else 'wav.scp'}", text_file, line)


def _recording(name: str, location: str, scp: Path, line: int, tree: Tree) -> Entry:
    entry = Entry(scp, scp, line, id=name, recording=name)
    if re.search(r"\.ark:\d+$", location):
        return entry._replace(
            fault=InputError("lies in a Kaldi archive; write it out with wav-copy", scp, line)
        )
    try:
        file, channel = source_of(location) if location.endswith("|") else Source(location.strip('"'))
    except ValueError as reason:
        return entry._replace(fault=InputError(refusal(reason), scp, line))
    return entry._replace(audio=tree.locate(file, scp), channel=channel)


def _segment(name: str, line: int, rest: str, recordings: dict[str, Entry], file: Path) -> Entry:
    cells = rest.split()
    if len(cells) not in (1, 3, 4):
        raise InputError("expected an utterance, a recording, a start and an end", file, line)
    if cells[0] not in recordings:
        raise InputError(f"recording '{cells[0]}' is not in wav.scp", file, line)
    entry = recordings[cells[0]]._replace(id=name, source=file, line=line)
    start, end, *channel = [parse_time(cell, file, line) for cell in cells[1:]] or (0.0, -1.0)
    return entry._replace(
        start=start, end=None if end == -1 else end, channel=int(channel[0]) if channel else entry.channel
    )

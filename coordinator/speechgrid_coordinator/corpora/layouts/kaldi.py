"""Kaldi's data folders: wav.scp and text, and perhaps segments, utt2* and spk2* files."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import parse_time, read_lines
from speechgrid_coordinator.corpora.pipelines import Source, refusal, source_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

Table = dict[str, tuple[int, str]]  # each key's line, and the rest of that line
SPLIT = re.compile(r"split\d+(utt)?")  # such a folder deals out the one above it among jobs
FIELD = re.compile(r"(utt|spk)2(\w+)")
BOOKKEEPING = ("spk", "utt", "dur", "num_frames")


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(tree.named("wav.scp"))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    for scp in tree.named("wav.scp"):
        if not any(map(SPLIT.fullmatch, tree.folders(scp)[:-1])):
            yield from _folder(scp, tree, settings.encoding)


def _table(path: Path, encoding: str) -> Table:
    table: Table = {}
    for number, line in read_lines(path, encoding) if path.exists() else ():
        key, rest = [*line.split(maxsplit=1), ""][:2]
        if key in table:
            raise InputError(f"'{key}' is listed twice", path, number)
        table[key] = number, rest
    return table


def _field_tables(folder: Path, encoding: str) -> list[tuple[str, str, Table]]:
    """Such as ("spk", "gender", ...). Those of utterances come last, and so overrule those of speakers."""
    named = ((file, FIELD.fullmatch(file.name)) for file in sorted(folder.glob("???2*")))
    return [
        (match[1], match[2].lower(), _table(file, encoding))
        for file, match in named
        if match and match[2] not in BOOKKEEPING
    ]


def _folder(scp: Path, tree: Tree, encoding: str) -> Entries:
    segments_file, text_file = scp.with_name("segments"), scp.with_name("text")
    locations, segments, texts, speakers = (
        _table(file, encoding) for file in (scp, segments_file, text_file, scp.with_name("utt2spk"))
    )
    recordings = {name: _recording(name, rest, scp, line, tree) for name, (line, rest) in locations.items()}
    field_tables = _field_tables(scp.parent, encoding)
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
        keys = {"utt": name, "spk": speaker}
        fields = {field: table[keys[of]][1] for of, field, table in field_tables if keys[of] in table}
        entry = entry._replace(speaker=speaker, fields={"part": scp.parent.name, **fields})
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
        file, channel, resampled = (
            source_of(location) if location.endswith("|") else Source(location.strip('"'))
        )
    except ValueError as reason:
        return entry._replace(fault=InputError(refusal(reason), scp, line))
    return entry._replace(audio=tree.locate(file, scp), channel=channel, resampled=resampled)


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

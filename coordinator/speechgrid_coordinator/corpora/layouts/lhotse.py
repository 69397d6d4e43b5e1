"""Lhotse's manifests, as JSON or JSON lines, plain or gzipped: recordings with supervisions, or cuts."""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.files import MAX_TEXT_BYTES, TOO_LARGE, decode
from speechgrid_coordinator.corpora.labels.track import as_words, spoken
from speechgrid_coordinator.corpora.pipelines import Source, refusal, source_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

Item = dict[str, Any]
Kinds = dict[str, list[tuple[Path, int | None, Item]]]  # recordings, supervisions and cuts, with their places

SIGNATURE = re.compile(rb'"(recording_id|sources|supervisions)"\s*:')
MOST_EXAMINED = 200  # a corpus with more JSON files than this has one for each recording
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def _manifests(tree: Tree) -> list[Path]:
    files = [file for file in tree.ending(".jsonl", ".json", ".gz") if ".json" in file.name.lower()]
    files.sort(key=lambda file: len(file.parts))
    return [file for file in files[:MOST_EXAMINED] if SIGNATURE.search(_content(file, 4096))]


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_manifests(tree))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    files = _manifests(tree)
    for folder in dict.fromkeys(file.parent for file in files):
        kinds = _by_kind([file for file in files if file.parent == folder])
        if tree.chosen and not kinds["cut"]:  # one half of a pair was named
            half = "recording" if kinds["supervision"] else "supervision"
            kinds[half] = _by_kind(_manifests(tree.folder))[half]
        if kinds["recording"] and not (kinds["supervision"] or kinds["cut"]):
            yield InputError("has no supervisions beside it to say what is spoken", kinds["recording"][0][0])
        yield from _folder(kinds, tree)


def _folder(kinds: Kinds, tree: Tree) -> Entries:
    recordings: dict[str, Item] = {}
    for file, line, item in kinds["recording"]:
        if recordings.setdefault(str(item.get("id")), item)["sources"] != item["sources"]:
            raise InputError(f"gives a second source for the recording '{item.get('id')}'", file, line)
    # Cuts are made from the other two, so with both at hand they would count the speech twice.
    listed = kinds["supervision"] if recordings else []
    listed = listed or kinds["cut"] or kinds["supervision"]
    for file, line, item in listed:
        place = Entry(file, file, line, fields={"manifest": file.name.partition(".")[0]})
        try:
            if "recording_id" in item:
                if item["recording_id"] not in recordings:
                    raise InputError(f"no manifest has the recording '{item['recording_id']}'", file, line)
                yield _entry(place, item, recordings[item["recording_id"]], tree)
            else:
                yield from _cut(place, item, tree)
        except InputError as error:
            yield error
        except MALFORMED as error:
            yield InputError(f"'{item.get('id')}' is not as Lhotse writes it ({error!r})", file, line)


def _content(file: Path, most: int) -> bytes:
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            return stream.read(most)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}", file) from None


def _items(file: Path) -> Iterator[tuple[int | None, Any]]:
    data = _content(file, MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(TOO_LARGE, file)
    text = decode(data, file)
    whole = text.lstrip().startswith("[")
    for number, part in enumerate([text] if whole else text.split("\n")):
        try:
            if whole:
                yield from ((None, item) for item in json.loads(part))
            elif part.strip():
                yield number + 1, json.loads(part)
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1)
            raise InputError(f"is not valid JSON: {getattr(error, 'msg', error)}", file, line) from None


def _by_kind(files: list[Path]) -> Kinds:
    kinds = defaultdict(list)
    for file in files:
        for line, item in _items(file):
            if not isinstance(item, dict):
                raise InputError("holds something other than Lhotse's items", file, line)
            if "storage_type" not in item:  # a manifest of features
                kind = (
                    "recording" if "sources" in item else "supervision" if "recording_id" in item else "cut"
                )
                kinds[kind].append((file, line, item))
    return kinds


def _cut(place: Entry, cut: Item, tree: Tree) -> Entries:
    if "recording" not in cut or not cut["supervisions"]:
        lacks = "supervisions" if "recording" in cut else "recording: it is mixed, padded or only features"
        raise InputError(f"cut '{cut['id']}' has no {lacks}", place.source, place.line)
    for supervision in cut["supervisions"]:
        yield _entry(place._replace(start=float(cut["start"])), supervision, cut["recording"], tree)


def _entry(place: Entry, supervision: Item, recording: Item, tree: Tree) -> Entry:
    start = place.start + float(supervision["start"])
    described = {name: supervision.get(name) for name in ("gender", "language")} | (
        supervision.get("custom") or {}
    )
    fields = {name.lower(): str(value) for name, value in described.items() if isinstance(value, str | int)}
    entry = place._replace(
        id=str(supervision["id"]),
        speaker=str(supervision.get("speaker") or ""),
        recording=str(recording["id"]),
        start=round(start, 6),
        end=round(start + float(supervision["duration"]), 6),
        fields={**place.fields, **fields},
    )
    try:
        file, channel = _source(recording, supervision.get("channel", 0))
        entry = entry._replace(audio=tree.locate(file, place.source), channel=channel)
    except InputError as error:
        return entry._replace(fault=InputError(f"'{recording['id']}' {error}", place.source, place.line))
    timings = supervision.get("alignment") or {}
    if words := as_words(_spans(timings.get("word", ()))):
        phones = spoken(_spans(timings.get("phone", ())))
        return entry._replace(words=tuple(span.label for span in words), word_spans=words, phone_spans=phones)
    return entry if supervision.get("text") is None else transcribed(entry, supervision["text"])


def _source(recording: Item, channel: int | list[int]) -> Source:
    if any(transform["name"] != "Resample" for transform in recording.get("transforms") or ()):
        raise InputError("is perturbed as it is read, so its file does not hold the sound described")
    wanted = channel if isinstance(channel, list) else [channel]
    source = next((each for each in recording["sources"] if wanted[0] in each["channels"]), None)
    if source is None:
        raise InputError(f"has no channel {wanted[0]}")
    if source["type"] not in ("file", "command"):
        raise InputError(f"has a source of type '{source['type']}'; only files are read")
    try:
        found = Source(source["source"]) if source["type"] == "file" else source_of(source["source"])
    except ValueError as reason:
        raise InputError(refusal(reason)) from None
    if len(wanted) == 1 and len(source["channels"]) > 1:
        return found._replace(channel=source["channels"].index(wanted[0]))
    return found


def _spans(items: list[Any]) -> list[Span]:
    rows = [
        (each["symbol"], each["start"], each["duration"]) if isinstance(each, dict) else each
        for each in items
    ]
    return [Span(str(label), float(start), round(start + length, 6)) for label, start, length, *_ in rows]

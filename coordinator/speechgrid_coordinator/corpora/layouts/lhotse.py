"""Lhotse's manifests, as JSON or JSON lines, plain or gzipped: recordings with supervisions, or cuts."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from speechgrid_coordinator.corpora.entry import Entries, Entry, transcribed
from speechgrid_coordinator.corpora.json_lists import lists_with_key, read_objects
from speechgrid_coordinator.corpora.labels.track import as_words, spoken
from speechgrid_coordinator.corpora.pipelines import Source, refusal, source_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

Item = dict[str, Any]
Kinds = dict[str, list[tuple[Path, int | None, Item]]]  # recordings, supervisions and cuts, with their places

MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def _manifests(tree: Tree) -> list[Path]:
    return lists_with_key(tree, "recording_id", "sources", "supervisions")


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(_manifests(tree))


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    files = _manifests(tree)
    for folder in dict.fromkeys(file.parent for file in files):
        kinds = _by_kind([file for file in files if file.parent == folder], settings.encoding)
        if tree.chosen and not kinds["cut"]:  # one half of a pair was named
            half = "recording" if kinds["supervision"] else "supervision"
            kinds[half] = _by_kind(_manifests(tree.folder), settings.encoding)[half]
        if kinds["recording"] and not (kinds["supervision"] or kinds["cut"]):
            yield InputError("has no supervisions beside it to say what is spoken", kinds["recording"][0][0])
        yield from _folder(kinds, tree)


def _folder(kinds: Kinds, tree: Tree) -> Entries:
    recordings: dict[str, Item] = {}
    for file, line, item in kinds["recording"]:
        if recordings.setdefault(str(item.get("id")), item)["sources"] != item["sources"]:
            raise InputError(f"gives a second source for the recording '{item.get('id')}'", file, line)
    for cut in (item for *_, item in kinds["cut"] if isinstance(item.get("recording"), dict)):
        recordings.setdefault(str(cut["recording"].get("id")), cut["recording"])
    # Cuts may repeat the supervisions, and each other's where they overlap. Those alike count once.
    for file, line, item in (*kinds["supervision"], *kinds["cut"]):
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


def _by_kind(files: list[Path], encoding: str) -> Kinds:
    kinds = defaultdict(list)
    for file in files:
        for line, item in read_objects(file, encoding):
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
        file, channel, resampled = _source(recording, supervision.get("channel", 0))
        entry = entry._replace(audio=tree.locate(file, place.source), channel=channel, resampled=resampled)
    except InputError as error:
        return entry._replace(fault=InputError(f"'{recording['id']}' {error}", place.source, place.line))
    entry = entry._replace(text=" ".join((supervision.get("text") or "").split()))
    timings = supervision.get("alignment") or {}
    if words := as_words(_spans(timings.get("word", ()))):
        phones = spoken(_spans(timings.get("phone", ())))
        return entry._replace(words=tuple(span.label for span in words), word_spans=words, phone_spans=phones)
    return entry if supervision.get("text") is None else transcribed(entry, supervision["text"])


def _source(recording: Item, channel: int | list[int]) -> Source:
    transforms = recording.get("transforms") or ()
    if any(transform["name"] != "Resample" for transform in transforms):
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
    if transforms:
        found = found._replace(
            resampled=min(int(each["kwargs"]["target_sampling_rate"]) for each in transforms)
        )
    if len(wanted) == 1 and len(source["channels"]) > 1:
        return found._replace(channel=source["channels"].index(wanted[0]))
    return found


def _spans(items: list[Any]) -> list[Span]:
    rows = [
        (each["symbol"], each["start"], each["duration"]) if isinstance(each, dict) else each
        for each in items
    ]
    return [Span(str(label), float(start), round(start + length, 6)) for label, start, length, *_ in rows]

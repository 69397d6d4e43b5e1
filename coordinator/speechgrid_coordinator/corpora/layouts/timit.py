"""TIMIT: audio with .wrd and .phn files that count samples, as on the disc or in any rearranged copy."""

import re
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entries, Entry
from speechgrid_coordinator.corpora.files import parse_time, read_lines, split_columns
from speechgrid_coordinator.corpora.labels.pairing import pair
from speechgrid_coordinator.corpora.labels.track import as_words, checked_span, spoken
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import Tree, stem
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

SPEAKER = re.compile(r"[fm][a-z]{3}\d")
SENTENCE = re.compile(r"(sa|si|sx)\d+")
DIALECT = re.compile(r"dr[1-8]")
RELEASES = {"bcl": "b", "dcl": "d jh", "gcl": "g", "kcl": "k", "pcl": "p", "tcl": "t ch"}


def found(tree: Tree, settings: CorpusSettings) -> bool:
    return bool(tree.ending(".wrd") and tree.audio)


def read(tree: Tree, settings: CorpusSettings) -> Entries:
    table = _speaker_table(tree, settings.encoding)
    words, phones = (pair(tree.audio, tree.ending(suffix)) for suffix in (".wrd", ".phn"))
    entries: dict[object, Entry] = {}
    for audio in sorted(tree.audio, key=lambda file: file not in words):
        entry = _described(audio, tree, table)
        # Copies such as SA1_riff.wav, or those in a second tree of converted audio, count once.
        if entry.fields.get("type") != "sa" or settings.sa_sentences:
            entries.setdefault(entry.id or audio, entry)
    for entry in entries.values():
        try:
            yield _labelled(entry, words.get(entry.audio), phones.get(entry.audio), settings.encoding)
        except InputError as error:
            yield entry._replace(fault=error)


def _described(audio: Path, tree: Tree, table: dict[str, dict[str, str]]) -> Entry:
    """The names may be folders, as in TRAIN/DR1/FCJF0/SA1.WAV, or joined, as in dr1-fcjf0/sa1.wav."""
    inside = (tree.root.name, *tree.folders(audio), stem(audio))
    names = re.split(r"[\W_]+", " ".join(inside).lower())[::-1]
    speaker, sentence, dialect = (next(filter(p.fullmatch, names), "") for p in (SPEAKER, SENTENCE, DIALECT))
    fields = {
        "sex": speaker[:1],
        "dialect": dialect,
        "part": next((name for name in names if name in ("train", "test")), ""),
        "sentence": sentence,
        "type": sentence[:2],
    }
    fields = table.get(speaker[1:], {}) | {name: value for name, value in fields.items() if value}
    name = f"{speaker}_{sentence}" if speaker and sentence else ""
    return Entry(audio, audio, id=name, speaker=speaker, fields=fields)


def _labelled(
    entry: Entry, words: Path | InputError | None, phones: Path | InputError | None, encoding: str
) -> Entry:
    if words is None:
        raise InputError("has no .wrd file", entry.audio)
    spans = as_words(_spans(words, encoding))
    if not spans:
        raise InputError("holds no words", str(words))
    return entry._replace(
        source=Path(str(words)),
        words=tuple(span.label for span in spans),
        word_spans=spans,
        phone_spans=_with_closures_joined(spoken(_spans(phones, encoding))) if phones else (),
        in_samples=True,
    )


def _spans(file: Path | InputError, encoding: str) -> list[Span]:
    if isinstance(file, InputError):
        raise file
    spans = []
    for number, line in read_lines(file, encoding):
        cells = split_columns(line, 2)
        if len(cells) < 3:
            raise InputError("expected a first sample, a last sample and a label", file, number)
        start, end = parse_time(cells[0], file, number), parse_time(cells[1], file, number)
        if start % 1 or end % 1:
            raise InputError("has a fraction where TIMIT counts whole samples", file, number)
        spans.append(checked_span(cells[2], start, end, file, number))
    return spans


def _with_closures_joined(spans: list[Span]) -> list[Span]:
    """TIMIT marks a stop's closure and its release apart. Dictionaries know them as one phone."""
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if (
            last
            and last.end == span.start
            and span.label.lower() in RELEASES.get(last.label.lower(), "").split()
        ):
            joined[-1] = span._replace(start=last.start)
        else:
            joined.append(span)
    return joined


def _speaker_table(tree: Tree, encoding: str) -> dict[str, dict[str, str]]:
    table = {}
    for file in tree.named("spkrinfo.txt")[:1]:
        for _, line in read_lines(file, encoding):
            cells = line.lower().split()
            if len(cells) >= 4 and not line.startswith(";"):
                table[cells[0]] = {
                    "dialect": f"dr{cells[2]}",
                    "part": "test" if cells[3] == "tst" else "train",
                }
    return table

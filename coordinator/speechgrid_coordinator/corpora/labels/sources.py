"""Which labels belong to which recordings. They are found for a whole corpus, and parsed part by part."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.files import Lines
from speechgrid_coordinator.corpora.labels.ctm import ctm_recordings, is_phone_ctm
from speechgrid_coordinator.corpora.labels.htk import master_file_recordings
from speechgrid_coordinator.corpora.labels.pairing import name_key, pair
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, Tree, stem
from speechgrid_shared.errors import InputError

# Files for one recording, and files for many. The first that gives a recording's words is believed.
OF_ONE = (".textgrid", ".lab", ".rec", ".txt")
OF_MANY = {".ctm": ctm_recordings, ".mlf": master_file_recordings}
TAGGED = re.compile(r"(.+)[._-](word|phone)s?", re.IGNORECASE)  # anna_words.TextGrid is anna.wav's


class LabelFile(NamedTuple):
    path: Path
    fault: InputError | None = None  # why it cannot be told which file is meant


class Excerpt(NamedTuple):
    """What a CTM or master label file says under one name."""

    file: Path
    of_phones: bool
    runs: list[bytes]  # of neighbouring lines, compressed, since the listing holds those of a whole corpus

    def lines(self) -> list[Lines]:
        return [msgspec.msgpack.decode(zlib.decompress(run), type=Lines) for run in self.runs]


class Sources(NamedTuple):
    """The labels of some entries."""

    files: dict[str, list[LabelFile]]  # by the audio's path
    names: dict[str, str]  # by the audio's path: the name under which CTM and master label files know it
    excerpts: dict[str, list[Excerpt]]  # by name
    one_channel: list[str]  # the recordings of which the whole corpus uses a single channel


class Finder:
    def __init__(self, tree: Tree, entries: Collection[Entry], encoding: str):
        audio = dict.fromkeys(entry.audio for entry in entries)
        self.files: dict[Path, list[LabelFile]] = defaultdict(list)
        for suffix in OF_ONE:
            for sound, found in _paired(audio, tree.ending(suffix)):
                self.files[sound].append(
                    LabelFile(found) if isinstance(found, Path) else LabelFile(sound, found)
                )
        self._excerpts: dict[str, list[Excerpt]] = defaultdict(list)
        stand_ins = {}
        for file in tree.ending(*OF_MANY):
            for name, excerpt in _excerpts(file, encoding).items():
                self._excerpts[name_key(name)].append(excerpt)
                stand_ins[tree.root / f"{name}.ctm"] = name_key(name)
        paired = pair(audio, stand_ins).items()
        self._names = {sound: stand_ins[each] for sound, each in paired if isinstance(each, Path)}
        self._pieces = _pieces(self._excerpts, entries)
        self._channels: dict[str, set[int]] = defaultdict(set)
        for entry in entries:
            if entry.channel is not None:
                self._channels[name_key(entry.recording)].add(entry.channel)

    def sources(self, entries: Collection[Entry]) -> Sources:
        audio = dict.fromkeys(entry.audio for entry in entries)
        excerpts = {name: self._excerpts[name] for entry in entries for name in self._shared_names(entry)}
        return Sources(
            files={str(sound): files for sound in audio if (files := self.files.get(sound))},
            names={str(sound): name for sound in audio if (name := self._names.get(sound))},
            excerpts=excerpts,
            one_channel=[name for name in excerpts if len(self._channels.get(name, ())) == 1],
        )

    def has_labels(self, entry: Entry) -> bool:
        return entry.audio in self.files or bool(self._shared_names(entry))

    def may_name_speakers(self, entry: Entry) -> bool:
        grids = (file.path.suffix.lower() == ".textgrid" for file in self.files.get(entry.audio, ()))
        return any(grids) or bool(self._shared_names(entry))

    def unclaimed(self, entries: Collection[Entry]) -> dict[Path, list[str]]:
        """In each CTM or master label file, the names that are no entry's."""
        claimed = {name for entry in entries for name in self._shared_names(entry)}
        unclaimed = defaultdict(list)
        for name in sorted(self._excerpts.keys() - claimed):
            for excerpt in self._excerpts[name]:
                unclaimed[excerpt.file].append(name)
        return unclaimed

    def _shared_names(self, entry: Entry) -> list[str]:
        """Every name that `LabelIndex` may ask for."""
        if not self._excerpts:
            return []
        utterance, recording, file = map(name_key, (entry.id, entry.recording, stem(entry.audio)))
        calls = (name_and_side(name)[0] for name in (recording, file))
        names = (
            utterance,
            recording,
            self._names.get(entry.audio, ""),
            *calls,
            *self._pieces.get(utterance, ()),
        )
        return [name for name in dict.fromkeys(names) if name in self._excerpts]


def name_and_side(name: str) -> tuple[str, str]:
    """`sw1-a` may be side `a` of the call `sw1`."""
    match = re.fullmatch(r"(.+)[-_]([a-z]+)", name)
    return (match[1], match[2]) if match else ("", "")


def label_stems(file: Path) -> list[str]:
    """The names that a label file's recording may have."""
    tagged = TAGGED.fullmatch(name := stem(file))
    return [name, tagged[1]] if tagged else [name]


def _paired(audio: Collection[Path], files: Sequence[Path]) -> Iterator[tuple[Path, Path | InputError]]:
    yield from pair(audio, files).items()
    renamed: dict[str, dict[Path, Path]] = {"word": {}, "phone": {}}
    for file in files:
        if tagged := TAGGED.fullmatch(stem(file)):
            renamed[tagged[2].lower()][file.with_name(tagged[1] + file.suffix)] = file
    for real in renamed.values():
        for sound, each in pair(audio, real).items():
            yield sound, real[each] if isinstance(each, Path) else each


def _excerpts(file: Path, encoding: str) -> dict[str, Excerpt]:
    suffix = file.suffix.lower()
    of_phones = suffix == ".ctm" and is_phone_ctm(file, encoding)
    excerpts: dict[str, Excerpt] = defaultdict(lambda: Excerpt(file, of_phones, []))
    for name, lines in OF_MANY[suffix](file, encoding):
        name = name.rpartition(".")[0] if name.lower().endswith(AUDIO_SUFFIXES) else name
        excerpts[name].runs.append(zlib.compress(msgspec.msgpack.encode(lines), level=1))
    return excerpts


def _pieces(names: Collection[str], entries: Collection[Entry]) -> dict[str, list[str]]:
    """For an entry such as `talk`, the names such as `talk-0001` that an aligner gave to its pieces."""
    ids = {name_key(entry.id) for entry in entries} if names else set()
    pieces = defaultdict(list)
    for name in names:
        start = name
        while start and start not in ids:
            start = start.rpartition("-")[0]
        if start not in ("", name):
            pieces[start].append(name)
    return pieces

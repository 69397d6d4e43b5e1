"""Every label file under a folder, by the recording that it describes."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.ctm import read_ctm
from speechgrid_coordinator.corpora.labels.htk import read_label_file, read_master_file
from speechgrid_coordinator.corpora.labels.pairing import name_key, pair
from speechgrid_coordinator.corpora.labels.tiers import read_textgrid
from speechgrid_coordinator.corpora.labels.track import Track
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, Tree, stem
from speechgrid_shared.errors import InputError

# Files for one recording, and files for many. The first that gives a recording's words is believed.
OF_ONE: dict[str, Callable[[Path, CorpusSettings], list[Track]]] = {
    ".textgrid": read_textgrid,
    **dict.fromkeys(
        (".lab", ".rec", ".txt"), lambda path, settings: read_label_file(path, settings.encoding)
    ),
}
TAGGED = re.compile(r"(.+)[._-](word|phone)s?", re.IGNORECASE)  # anna_words.TextGrid is anna.wav's
OF_MANY = {".ctm": read_ctm, ".mlf": read_master_file}


class LabelIndex:
    def __init__(self, tree: Tree, entries: Collection[Entry], settings: CorpusSettings):
        self._settings = settings
        audio = {entry.audio for entry in entries}
        self._channels: dict[str, set[int | None]] = defaultdict(set)
        for entry in entries:
            if entry.channel is not None:
                self._channels[name_key(entry.recording)].add(entry.channel)
        self._files = [paired for suffix in OF_ONE for paired in _paired(audio, tree.ending(suffix))]
        self._read = lru_cache(maxsize=8)(self._read_file)  # a long recording's segments come in a row
        self._named: dict[str, list[Track]] = defaultdict(list)
        stand_ins = {}
        for file in tree.ending(*OF_MANY):
            for name, track in OF_MANY[file.suffix.lower()](file, settings.encoding):
                name = name.rpartition(".")[0] if name.lower().endswith(AUDIO_SUFFIXES) else name
                self._named[name_key(name)].append(track)
                stand_ins[tree.root / f"{name}.ctm"] = name_key(name)
        # Switchboard's channels are often kept as files of their own, such as sw1-A.wav.
        self._sides: dict[str, list[Track]] = defaultdict(list)
        for name, tracks in self._named.items():
            for track in tracks:
                if track.side.isalpha():
                    self._sides[name_key(f"{name}-{track.side}")].append(track._replace(side=""))
        self._names = {
            sound: stand_ins[each] for sound, each in pair(audio, stand_ins).items() if isinstance(each, Path)
        }

    def readings(self, entry: Entry) -> Iterator[list[Track]]:
        """What each file says about an entry's audio, read only when asked for."""
        for paired in self._files:
            if file := paired.get(entry.audio):
                if isinstance(file, InputError):
                    raise file
                yield self._read(file)
        if self._named:
            yield from self._from_shared_files(entry)

    def _read_file(self, file: Path) -> list[Track]:
        return OF_ONE[file.suffix.lower()](file, self._settings)

    def _from_shared_files(self, entry: Entry) -> Iterator[list[Track]]:
        tracks = self._shared_tracks(entry)
        for file in dict.fromkeys(track.file for track in tracks):
            yield [track for track in tracks if track.file == file]

    def _shared_tracks(self, entry: Entry) -> list[Track]:
        file, whole = name_key(stem(entry.audio)), entry.start == 0 and entry.end is None
        utterance, recording = name_key(entry.id), name_key(entry.recording)
        for name in (utterance if whole else "", recording, self._names.get(entry.audio, ""), utterance):
            if tracks := self._named.get(name):
                break
        else:
            return self._sides.get(recording) or self._sides.get(file.replace("_", "-"), [])
        if name == utterance and name not in (recording, file) and entry.start:
            tracks = [track.shifted(entry.start) for track in tracks]  # Kaldi counts from its start
        if entry.channel is not None and name != file and all(track.side == "1" for track in tracks):
            # Where a name such as sw1-B stands for one channel, Kaldi writes 1 whichever it is.
            one_channel = name == utterance or len(self._channels[name]) == 1
            tracks = [track._replace(side="") for track in tracks] if one_channel else tracks
        return tracks


def label_stems(file: Path) -> list[str]:
    """The names that a label file's recording may have."""
    tagged = TAGGED.fullmatch(stem(file))
    return [stem(file), tagged[1]] if tagged else [stem(file)]


def _paired(audio: Collection[Path], files: list[Path]) -> Iterator[dict[Path, Path | InputError]]:
    if files:
        yield pair(audio, files)
    renamed: dict[str, dict[Path, Path]] = {"word": {}, "phone": {}}
    for file in files:
        if tagged := TAGGED.fullmatch(file.stem):
            renamed[tagged[2].lower()][file.with_name(tagged[1] + file.suffix)] = file
    for real in filter(None, renamed.values()):
        yield {
            sound: real[each] if isinstance(each, Path) else each for sound, each in pair(audio, real).items()
        }

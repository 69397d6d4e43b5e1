"""Every label file under a folder, by the recording that it describes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from coordinator.corpora.corpus import Span
from coordinator.corpora.entry import Entry
from coordinator.corpora.labels.ctm import read_ctm
from coordinator.corpora.labels.htk import read_label_file, read_master_file
from coordinator.corpora.labels.pairing import name_key, pair
from coordinator.corpora.labels.tiers import read_textgrid
from coordinator.corpora.labels.track import Track
from coordinator.corpora.settings import CorpusSettings
from coordinator.corpora.tree import AUDIO_SUFFIXES, Tree
from shared.errors import InputError

# Files for one recording, and files for many. The first that gives a recording's words is believed.
OF_ONE: dict[str, Callable[[Path, CorpusSettings], list[Track]]] = {
    ".textgrid": read_textgrid,
    ".lab": lambda path, _: read_label_file(path),
    ".rec": lambda path, _: read_label_file(path),
    ".txt": lambda path, _: read_label_file(path),
}
OF_MANY = {".ctm": read_ctm, ".mlf": read_master_file}


class LabelIndex:
    def __init__(self, tree: Tree, audio: Collection[Path], settings: CorpusSettings):
        self._settings = settings
        self._files = {suffix: pair(audio, tree.ending(suffix)) for suffix in OF_ONE}
        self._last: dict[str, tuple[Path, list[Track]]] = {}  # a long recording's segments come in a row
        self._named: dict[str, list[Track]] = defaultdict(list)
        stand_ins = {}
        for file in tree.ending(*OF_MANY):
            for name, track in OF_MANY[file.suffix.lower()](file):
                name = name.rpartition(".")[0] if name.lower().endswith(AUDIO_SUFFIXES) else name
                self._named[name_key(name)].append(track)
                stand_ins[tree.root / f"{name}.ctm"] = name_key(name)
        self._names = {
            sound: stand_ins[each] for sound, each in pair(audio, stand_ins).items() if isinstance(each, Path)
        }

    def readings(self, entry: Entry) -> Iterator[list[Track]]:
        """What each file says about an entry's audio, read only when asked for."""
        for suffix, read in OF_ONE.items():
            if file := self._files[suffix].get(entry.audio):
                if isinstance(file, InputError):
                    raise file
                if suffix not in self._last or self._last[suffix][0] != file:
                    self._last[suffix] = file, read(file, self._settings)
                yield self._last[suffix][1]
            if suffix == ".textgrid" and self._named:
                yield from self._from_shared_files(entry)

    def _from_shared_files(self, entry: Entry) -> Iterator[list[Track]]:
        tracks = self._named.get(name_key(entry.recording)) or self._named.get(
            self._names.get(entry.audio, "")
        )
        if not tracks:  # Kaldi names the utterance instead, and counts time from its start
            tracks = [_shifted(track, entry.start) for track in self._named.get(name_key(entry.id), ())]
        for file in dict.fromkeys(track.file for track in tracks):
            channels = [track for track in tracks if track.file == file]
            yield channels if len(channels) > 1 else [channels[0]._replace(speaker="")]


def _shifted(track: Track, seconds: float) -> Track:
    words, phones = (
        [Span(label, round(start + seconds, 6), round(end + seconds, 6)) for label, start, end in spans]
        for spans in (track.words, track.phones)
    )
    return track._replace(words=words, phones=phones)

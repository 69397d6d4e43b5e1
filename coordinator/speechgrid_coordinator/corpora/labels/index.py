"""Every label file under a folder, by the recording that it describes."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path

from speechgrid_coordinator.corpora.corpus import Span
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
    ".lab": lambda path, _: read_label_file(path),
    ".rec": lambda path, _: read_label_file(path),
    ".txt": lambda path, _: read_label_file(path),
}
TAGGED = re.compile(r"(.+)[._-](word|phone)s?", re.IGNORECASE)  # anna_words.TextGrid is anna.wav's
OF_MANY = {".ctm": read_ctm, ".mlf": read_master_file}


class LabelIndex:
    def __init__(self, tree: Tree, audio: Collection[Path], settings: CorpusSettings):
        self._settings = settings
        self._files = [paired for suffix in OF_ONE for paired in _paired(audio, tree.ending(suffix))]
        self._read = lru_cache(maxsize=8)(self._read_file)  # a long recording's segments come in a row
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
        tracks = self._named.get(name_key(entry.recording)) or self._named.get(
            self._names.get(entry.audio, "")
        )
        if not tracks:  # Kaldi names the utterance instead, and counts time from its start
            tracks = [_shifted(track, entry.start) for track in self._named.get(name_key(entry.id), ())]
        for file in dict.fromkeys(track.file for track in tracks):
            channels = [track for track in tracks if track.file == file]
            yield channels if len(channels) > 1 else [channels[0]._replace(speaker="")]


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


def _shifted(track: Track, seconds: float) -> Track:
    words, phones = (
        [Span(label, round(start + seconds, 6), round(end + seconds, 6)) for label, start, end in spans]
        for spans in (track.words, track.phones)
    )
    return track._replace(words=words, phones=phones)

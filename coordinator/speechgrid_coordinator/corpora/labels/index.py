"""The labels of a part of a corpus, parsed when they are asked for."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.ctm import ctm_tracks
from speechgrid_coordinator.corpora.labels.htk import master_file_tracks, read_label_file
from speechgrid_coordinator.corpora.labels.pairing import name_key
from speechgrid_coordinator.corpora.labels.sources import Sources, name_and_side
from speechgrid_coordinator.corpora.labels.tiers import read_textgrid
from speechgrid_coordinator.corpora.labels.track import Track
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.tree import stem


class LabelIndex:
    def __init__(self, sources: Sources, settings: CorpusSettings):
        self._sources, self._settings = sources, settings
        self._read = lru_cache(maxsize=8)(self._read_file)  # a long recording's segments come in a row
        self._named = lru_cache(maxsize=8)(self._read_excerpts)

    def readings(self, entry: Entry) -> Iterator[list[Track]]:
        """What each file says about an entry's audio."""
        for file, fault in self._sources.files.get(str(entry.audio), ()):
            if fault:
                raise fault
            yield self._read(file)
        if self._sources.excerpts:
            yield from self._from_shared_files(entry)

    def _read_file(self, file: Path) -> list[Track]:
        if file.suffix.lower() == ".textgrid":
            return read_textgrid(file, self._settings)
        return read_label_file(file, self._settings.encoding)

    def _read_excerpts(self, name: str) -> list[Track]:
        tracks: list[Track] = []
        for excerpt in self._sources.excerpts.get(name, ()):
            if excerpt.file.suffix.lower() == ".ctm":
                tracks += ctm_tracks(chain.from_iterable(excerpt.lines()), excerpt.file, excerpt.of_phones)
            else:
                for lines in excerpt.lines():
                    tracks += master_file_tracks(lines, excerpt.file, self._settings.encoding)
        return tracks

    def _side(self, name: str) -> list[Track]:
        """Switchboard's channels are often kept as files of their own, such as sw1-A.wav."""
        call, side = name_and_side(name)
        return [track._replace(side="") for track in self._named(call) if side and track.side.lower() == side]

    def _from_shared_files(self, entry: Entry) -> Iterator[list[Track]]:
        tracks = self._shared_tracks(entry)
        for file in dict.fromkeys(track.file for track in tracks):
            yield [track for track in tracks if track.file == file]

    def _shared_tracks(self, entry: Entry) -> list[Track]:
        file, whole = name_key(stem(entry.audio)), entry.start == 0 and entry.end is None
        utterance, recording = name_key(entry.id), name_key(entry.recording)
        for name in (
            utterance if whole else "",
            recording,
            self._sources.names.get(str(entry.audio), ""),
            utterance,
        ):
            if tracks := self._named(name):
                break
        else:
            return self._side(recording) or self._side(file)
        if name == utterance and name not in (recording, file) and entry.start:
            tracks = [track.shifted(entry.start) for track in tracks]  # Kaldi counts from its start
        if entry.channel is not None and name != file and all(track.side == "1" for track in tracks):
            # Where a name such as sw1-B stands for one channel, Kaldi writes 1 whichever it is.
            one_channel = name == utterance or name in self._sources.one_channel
            tracks = [track._replace(side="") for track in tracks] if one_channel else tracks
        return tracks

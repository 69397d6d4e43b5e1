"""Files in which users pick recordings and words out of a corpus."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from speechgrid_coordinator.corpora.checking import OVERRUN
from speechgrid_coordinator.corpora.files import parse_time, read_lines
from speechgrid_coordinator.corpora.tables import AUDIO_HEADINGS, TIME_COLUMNS, read_rows
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, fold, stem
from speechgrid_shared.cuts import Cut
from speechgrid_shared.errors import InputError, suggestion
from speechgrid_shared.text import normalise_word

RECORDING = ("recordings", "recording_id", "utterance", "utterance_id", "id", "audio", *AUDIO_HEADINGS)
WORD_COLUMNS = {"recording": RECORDING, **TIME_COLUMNS, "word": ("label", "text")}


class Recordings:
    """A corpus's utterances by id, or by their audio's name or path."""

    def __init__(self, name: str, utterances: Sequence[Cut], encoding: str):
        self._name, self.encoding = name, encoding
        self._by_id = {fold(utterance.id): utterance for utterance in utterances}
        self._by_stem: dict[str, list[Cut]] = defaultdict(list)
        for utterance in utterances:
            self._by_stem[fold(stem(Path(utterance.audio.path)))].append(utterance)

    def find(self, name: str, file: Path, line: int) -> list[Cut]:
        key = fold(name).replace("\\", "/")
        key = key.rpartition(".")[0] if key.endswith(AUDIO_SUFFIXES) else key
        if key in self._by_id:
            return [self._by_id[key]]
        named = PurePosixPath(key)
        found = self._by_stem.get(named.name, [])
        if named.parent.name:
            found = [each for each in found if fold(Path(each.audio.path).parent.name) == named.parent.name]
        if not found:
            near = suggestion(name[:200], (utterance.id for utterance in self._by_id.values()))
            raise InputError(f"corpus '{self._name}' has no recording '{name[:200]}'{near}", file, line)
        if len({utterance.audio.path for utterance in found}) > 1:
            raise InputError(
                f"several recordings are named '{name}'; write it as '{found[0].id}'", file, line
            )
        return found


def read_recording_list(path: Path, recordings: Recordings) -> list[Cut]:
    """A recording on each line, in the order given. One that is listed twice counts once."""
    names = [
        (number, line.strip('",; \t'))
        for number, line in read_lines(path, recordings.encoding)
        if not line.startswith("#")
    ]
    headers = [at for at, (_, name) in enumerate(names[:10]) if name.lower() in ("recording", *RECORDING)]
    listed = {
        utterance.id: utterance
        for number, name in names[headers[0] + 1 if headers else 0 :]
        for utterance in recordings.find(name, path, number)
    }
    if not listed:
        raise InputError("lists no recordings", path)
    return list(listed.values())


def read_word_table(path: Path, recordings: Recordings) -> list[Cut]:
    """Rows of recording, start, end and word, with times in seconds from the start of the audio file."""
    words: dict[tuple[str, float, float, str], Cut] = {}
    for line, row in read_rows(path, WORD_COLUMNS, WORD_COLUMNS, encoding=recordings.encoding):
        start, end = (parse_time(row[column], path, line) for column in ("start", "end"))
        word = normalise_word(row["word"])
        if not word or end <= start:
            raise InputError(f"'{row['word']}' from {start:g} to {end:g} s is no word", path, line)
        around = recordings.find(row["recording"], path, line)
        holder = next((each for each in around if each.start <= (start + end) / 2 <= each.end), None)
        if holder is None or start < holder.start - OVERRUN or end > holder.end + OVERRUN:
            lasts = f"'{row['recording']}' runs from {around[0].start:g} to {around[-1].end:.2f} s"
            raise InputError(f"'{word}' runs from {start:g} to {end:g} s, but {lasts}", path, line)
        words[holder.id, start, end, word] = holder.part(
            max(start, holder.start), min(end, holder.end), [word]
        )
    if not words:
        raise InputError("lists no words", path)
    return list(words.values())

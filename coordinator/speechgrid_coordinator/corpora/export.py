"""Writing alignments for Praat, for scoring tools, and for a corpus's `alignments:`."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from speechgrid_coordinator.corpora.audio import read_headers
from speechgrid_coordinator.corpora.corpus import Utterance
from speechgrid_coordinator.corpora.labels.ctm import format_ctm
from speechgrid_coordinator.corpora.labels.textgrid import Tier, format_textgrid
from speechgrid_coordinator.corpora.tree import stem
from speechgrid_shared.errors import InputError


def write_alignments(utterances: Iterable[Utterance], folder: Path) -> None:
    """A TextGrid for each aligned audio file, in folders like the audio's, and words.ctm and phones.ctm."""
    by_file: dict[Path, list[Utterance]] = defaultdict(list)
    for utterance in sorted(utterances, key=lambda each: (each.audio.path, each.start)):
        by_file[Path(utterance.audio.path)].append(utterance)
    root = Path(os.path.commonpath([file.parent for file in by_file] or [folder]))
    headers = read_headers(by_file, root)
    namesakes = Counter(map(stem, by_file))
    words, phones = [], []
    for file, parts in by_file.items():
        if not any(part.word_spans for part in parts):
            continue
        header = headers[file]
        if isinstance(header, InputError):
            raise header
        place = file.parent.relative_to(root) / stem(file)
        _write(folder / f"{place}.TextGrid", format_textgrid(_tiers(parts), header.seconds))
        name = place.name if namesakes[place.name] == 1 else place.as_posix()
        words += [format_ctm(name, part.channel, part.word_spans) for part in parts]
        phones += [format_ctm(name, part.channel, part.phone_spans) for part in parts]
    _write(folder / "words.ctm", "".join(words))
    _write(folder / "phones.ctm", "".join(phones))


def _tiers(parts: list[Utterance]) -> list[Tier]:
    speakers = sorted({part.speaker for part in parts})
    tiers = []
    for speaker in speakers:
        prefix = f"{speaker} - " if len(speakers) > 1 else ""
        own = [part for part in parts if part.speaker == speaker]
        tiers.append(Tier(f"{prefix}words", [span for part in own for span in part.word_spans]))
        tiers.append(Tier(f"{prefix}phones", [span for part in own for span in part.phone_spans]))
    return tiers


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file) from None

"""Writing alignments for Praat, for scoring tools, and for a corpus's `alignments:`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from types import MappingProxyType

from speechgrid_coordinator.corpora.audio import read_headers
from speechgrid_coordinator.corpora.labels.ctm import format_ctm
from speechgrid_coordinator.corpora.labels.pairing import name_key
from speechgrid_coordinator.corpora.labels.textgrid import Tier, format_textgrid
from speechgrid_coordinator.corpora.labels.verdicts import VERDICTS, format_verdicts
from speechgrid_coordinator.corpora.tree import stem
from speechgrid_shared.cuts import Cut
from speechgrid_shared.errors import InputError

NONE: Mapping[str, str] = MappingProxyType({})
WHOLE = 0.01  # seconds by which an utterance may fall short of its file and still be all of it


def write_alignments(utterances: Iterable[Cut], folder: Path, failed: Mapping[str, str] = NONE) -> None:
    """A TextGrid for each aligned file, placed like the audio, two CTM files, confidences and verdicts.

    `failed` gives the id of each rejected utterance and the cause. They may be among `utterances`.
    """
    by_file: dict[Path, list[Cut]] = defaultdict(list)
    for utterance in sorted(utterances, key=lambda each: (each.audio.path, each.start)):
        if utterance.id in failed:
            utterance = replace(utterance, word_spans=(), phone_spans=(), confidences=())
        by_file[Path(utterance.audio.path)].append(utterance)
    root = Path(os.path.commonpath([file.parent for file in by_file] or [folder]))
    headers = read_headers(by_file, root)
    stems_differ = len({name_key(stem(file)) for file in by_file}) == len(by_file)
    words, phones = [], []
    for file, parts in by_file.items():
        if not any(part.word_spans for part in parts):
            continue
        header = headers[file]
        if isinstance(header, InputError):
            raise header
        place = file.parent.relative_to(root) / stem(file)
        _write(folder / f"{place}.TextGrid", format_textgrid(_tiers(parts), header.seconds))
        whole = len(parts) == 1 and parts[0].seconds >= header.seconds - WHOLE
        name = parts[0].id if whole else place.name if stems_differ else place.as_posix()
        words += [format_ctm(name, part.channel, part.word_spans, part.confidences) for part in parts]
        phones += [format_ctm(name, part.channel, part.phone_spans) for part in parts]
    _write(folder / "words.ctm", "".join(words))
    _write(folder / "phones.ctm", "".join(phones))
    _write(folder / "aligner.confidences", _confidences(part for parts in by_file.values() for part in parts))
    _write(folder / VERDICTS, format_verdicts(failed))


def _confidences(utterances: Iterable[Cut]) -> str:
    """From the least. An utterance's is the mean of its words', by their lengths, or 0 if it has none."""

    def confidence(utterance: Cut) -> float:
        lengths = [span.end - span.start for span in utterance.word_spans]
        return fmean(utterance.confidences, lengths) if utterance.confidences and any(lengths) else 0.0

    return "".join(
        f"{value:.3f}\t{name}\n" for value, name in sorted((confidence(u), u.id) for u in utterances)
    )


def _tiers(parts: list[Cut]) -> list[Tier]:
    """In the order of their channels, which is how a TextGrid tells them."""
    ordered = sorted(parts, key=lambda part: (part.channel or 0, part.speaker))
    speakers = list(dict.fromkeys(part.speaker for part in ordered))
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

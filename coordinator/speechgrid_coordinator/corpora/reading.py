"""From one part of a corpus to its utterances: labels, speakers, filters, then the audio."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from speechgrid_coordinator.corpora.audio import read_digests, read_headers
from speechgrid_coordinator.corpora.checking import checked, pieces
from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.filters import Filters
from speechgrid_coordinator.corpora.labels.annotate import Labels, annotate
from speechgrid_coordinator.corpora.parts import Part, unpacked
from speechgrid_coordinator.corpora.phones import relabel, standard_phones
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import read_speakers, spelt_alike, with_speaker_fields
from speechgrid_shared.cuts import Cut
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import AudioFile

SUGGESTED = 50  # values of a field that a part offers as what a misspelt filter meant


class Summary(msgspec.Struct, frozen=True):
    """What `settle` needs to know of a part."""

    speakers: list[str]  # those that the filters drop too
    fields: list[str]
    seen: dict[str, list[str]]  # values of the fields that are filtered on
    passed: int  # entries that pass the filters
    usable: int  # utterances
    bad: int


class Reading(NamedTuple):
    utterances: list[Cut]  # sorted by speaker, then id
    problems: list[InputError]
    summary: Summary


def read_part(part: Part, digests: bool) -> Reading:
    """Without `digests` little of the audio is read, and the utterances cannot go into jobs."""
    settings = CorpusSettings.model_validate(part.common.settings)
    table = read_speakers(map(Path, part.common.speaker_tables), settings.encoding)
    entries, labels = unpacked(part.content, tuple[list[Entry], Labels])
    entries = annotate(entries, labels, settings, part.common.habits.tiers_are_speakers)
    entries = with_speaker_fields(spelt_alike(entries, part.speakers), table)
    filters = Filters(settings)
    passed = list(filter(filters.accepts, entries))
    utterances, problems = _checked(passed, part, settings.path, digests)
    utterances = _with_standard_phones(utterances, part.common.habits.arpabet)
    summary = Summary(
        speakers=list(dict.fromkeys(entry.speaker for entry in entries)),
        fields=sorted({name for entry in entries for name in entry.fields}),
        seen=filters.seen(entries, SUGGESTED),
        passed=len(passed),
        usable=len(utterances),
        bad=len(problems),
    )
    return Reading(sorted(utterances, key=lambda each: (each.speaker, each.id)), problems, summary)


def _checked(
    entries: list[Entry], part: Part, corpus: Path, digests: bool
) -> tuple[list[Cut], list[InputError]]:
    entries = sorted(entries, key=lambda entry: (str(entry.audio), entry.start))
    sound = [entry for entry in entries if not entry.fault]
    stretches = _stretches(sound)
    headers = read_headers((entry.audio for entry in sound), corpus, stretches)
    readable = {file: header for file, header in headers.items() if not isinstance(header, InputError)}
    silent = {(file, stretches[file][index]) for file, header in readable.items() for index in header.silent}
    digested = read_digests(readable, corpus) if digests else {}
    utterances, problems, given = [], [], set()
    for entry in entries:
        header = entry.fault or headers[entry.audio]
        audio = digested.get(entry.audio) or AudioFile("", str(entry.audio))
        try:
            if isinstance(header, InputError):
                raise _as_listed(header, entry)
            if isinstance(audio, InputError):
                raise audio
            whole = checked(entry, header, audio, part.common.rate)
            if not whole.words:  # a stretch that is marked as noise alone is no speech, and no fault
                continue
            if (entry.audio, _stretch(entry)) in silent:
                raise InputError(f"'{entry.id}' is silent in {entry.audio.name}", entry.source, entry.line)
            for utterance in pieces(whole, entry.takes_turns):
                if utterance.id in given or utterance.id in part.taken.get(str(entry.audio), ()):
                    raise InputError(f"'{utterance.id}' is listed twice", entry.source, entry.line)
                given.add(utterance.id)
                utterances.append(utterance)
        except InputError as error:
            problems.append(error)
    return utterances, problems


def _stretch(entry: Entry) -> tuple[int | None, float, float]:
    return entry.channel, entry.start, math.inf if entry.end is None else entry.end


def _stretches(entries: Iterable[Entry]) -> dict[Path, list[tuple[int | None, float, float]]]:
    """A file that has sound may still have none on one channel, or in one segment."""
    stretches = defaultdict(list)
    for entry in entries:
        if _stretch(entry) != (None, 0, math.inf):
            stretches[entry.audio].append(_stretch(entry))
    return stretches


def _as_listed(error: InputError, entry: Entry) -> InputError:
    """A fault of the audio, at the line of the manifest that names it."""
    if error is entry.fault or entry.line is None:
        return error
    return InputError(f"{error.file} {error.message}", entry.source, entry.line)


def _with_standard_phones(utterances: list[Cut], arpabet: bool | None) -> list[Cut]:
    standard = standard_phones({span.label for each in utterances for span in each.phone_spans}, arpabet)
    if all(phones == (symbol,) for symbol, phones in standard.items()):
        return utterances
    return [replace(each, phone_spans=relabel(each.phone_spans, standard)) for each in utterances]

"""From a corpus's settings to its utterances: layout, labels, speakers, filters, then the audio."""

import gc
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.audio import read_digests, read_headers
from speechgrid_coordinator.corpora.checking import checked, pieces
from speechgrid_coordinator.corpora.corpus import Corpus, Utterance
from speechgrid_coordinator.corpora.dictionary import find_dictionary
from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.labels.annotate import annotate
from speechgrid_coordinator.corpora.layouts import LAYOUTS, recognise
from speechgrid_coordinator.corpora.phones import relabel, standard_phones
from speechgrid_coordinator.corpora.selection import Selection, comparable, field_names, field_value
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import with_speaker_fields, with_speakers
from speechgrid_coordinator.corpora.tree import Tree, stem
from speechgrid_shared.errors import InputError, suggestion

MOST_NAMED = 200  # bad recordings in one message; `coordinator inspect` lists them all


class Survey(NamedTuple):
    """All that was found in a corpus, good and bad."""

    layout: str
    utterances: tuple[Utterance, ...]
    problems: list[InputError]  # one for each bad recording or line
    dictionary: Path | None


def load_corpus(name: str, settings: CorpusSettings) -> Corpus:
    found = survey(Tree(settings.path), settings, digests=True)
    if found.problems and not (settings.skip_bad and found.utterances):
        raise InputError(bad_recordings(name, found))
    return Corpus(
        name, found.layout, found.utterances, len(found.problems), found.dictionary, settings.encoding
    )


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Spans form no cycles, yet the collector would go over all of them again and again as they pile up."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # and back: this makes them old without a look at each
        gc.unfreeze()
        if enabled:
            gc.enable()


@without_garbage_collection()
def survey(tree: Tree, settings: CorpusSettings, *, digests: bool) -> Survey:
    """Without `digests`, only the audio's headers are read, and the utterances cannot go into jobs."""
    layout = settings.layout or recognise(tree, settings)
    listed = list(LAYOUTS[layout].read(tree, settings))
    problems = [each for each in listed if isinstance(each, InputError)]
    entries = _with_ids(with_speakers([each for each in listed if isinstance(each, Entry)], tree), tree)
    entries = _filtered(with_speaker_fields(annotate(entries, tree, settings), tree), settings)

    files = [entry.audio for entry in entries if not entry.fault]
    headers = read_headers(files, settings.path)
    readable = [file for file, header in headers.items() if not isinstance(header, InputError)]
    hashes = read_digests(readable, settings.path) if digests else {}
    utterances: dict[str, Utterance] = {}
    for entry in entries:
        header, digest = entry.fault or headers[entry.audio], hashes.get(entry.audio, "")
        try:
            if isinstance(header, InputError):
                raise _as_listed(header, entry)
            if isinstance(digest, InputError):
                raise digest
            for utterance in pieces(checked(entry, header, digest), entry.takes_turns):
                if utterance.id in utterances:
                    raise InputError(f"'{utterance.id}' is listed twice", entry.source, entry.line)
                if utterance.words:  # a stretch that is marked as noise alone is no speech, and no fault
                    utterances[utterance.id] = utterance
        except InputError as error:
            problems.append(error)
    if not utterances and not problems:
        raise InputError(f"holds no speech in the {layout} layout", settings.path)
    ordered = sorted(_with_standard_phones(utterances.values()), key=lambda each: (each.speaker, each.id))
    return Survey(layout, tuple(ordered), problems, settings.dictionary or find_dictionary(tree))


def _as_listed(error: InputError, entry: Entry) -> InputError:
    """A fault of the audio, at the line of the manifest that names it."""
    if error is entry.fault or entry.line is None:
        return error
    return InputError(f"{error.file} {error.message}", entry.source, entry.line)


def _with_ids(entries: list[Entry], tree: Tree) -> list[Entry]:
    """Name the unnamed by their files, in the shortest way that tells all of those files apart."""
    owners = {entry.audio: entry.speaker for entry in entries if not entry.id}
    ways: list[Callable[[Path], str]] = [
        stem,
        lambda file: f"{owners[file]}/{stem(file)}",
        lambda file: "/".join((*tree.folders(file), stem(file))),
        str,
    ]
    for way in ways:
        names = {file: way(file) for file in owners}
        if len(set(names.values())) == len(names):
            break
    uses = Counter(entry.audio for entry in entries if not entry.id)

    def name(entry: Entry) -> str:
        if uses[entry.audio] == 1:
            return names[entry.audio]
        channel = "" if entry.channel is None else f"-{entry.channel + 1}"
        return f"{names[entry.audio]}{channel}-{round(entry.start * 1000):08}"

    return [entry if entry.id else entry._replace(id=name(entry)) for entry in entries]


def _filtered(entries: list[Entry], settings: CorpusSettings) -> list[Entry]:
    if not entries or not (settings.include or settings.exclude):
        return entries
    for field, values in (*settings.include.items(), *settings.exclude.items()):
        _check_filter(field, values, entries, settings.path)
    wanted = Selection(settings.include)
    unwanted = [Selection({field: values}) for field, values in settings.exclude.items()]
    kept = [each for each in entries if wanted.accepts(each) and not any(no.accepts(each) for no in unwanted)]
    if not kept:
        raise InputError("no recording passes 'include' and 'exclude'", settings.path)
    return kept


def _check_filter(field: str, values: list[str], entries: list[Entry], corpus: Path) -> None:
    """A misspelt filter would quietly keep what was meant to go."""
    present = {value for entry in entries if (value := field_value(entry, field)) is not None}
    if not present:
        known = field_names(entries)
        problem = f"has no field '{field}' to filter on, only {', '.join(known)}{suggestion(field, known)}"
        raise InputError(problem, corpus)
    known_values = {comparable(field, value) for value in present}
    for value in values:
        if comparable(field, value) not in known_values:
            raise InputError(
                f"has no recording whose {field} is '{value}'{suggestion(value, present)}", corpus
            )


def _with_standard_phones(utterances: Collection[Utterance]) -> Collection[Utterance]:
    standard = standard_phones({span.label for each in utterances for span in each.phone_spans})
    if all(phones == (symbol,) for symbol, phones in standard.items()):
        return utterances
    return [replace(each, phone_spans=relabel(each.phone_spans, standard)) for each in utterances]


def bad_recordings(name: str, found: Survey) -> str:
    count = len(found.problems)
    problems = list(dict.fromkeys(map(str, found.problems)))
    lines = [f"corpus '{name}' has {count} bad recording{'s' * (count != 1)}:", *problems[:MOST_NAMED]]
    if len(problems) > MOST_NAMED:
        lines.append(f"and {len(problems) - MOST_NAMED} more, which `coordinator inspect` lists")
    advice = (
        "\nMend them, or set `skip_bad: true` on the corpus to leave them out." if found.utterances else ""
    )
    return "\n  ".join(lines) + advice

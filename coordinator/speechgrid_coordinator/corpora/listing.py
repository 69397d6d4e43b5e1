"""What a corpus's folders and lists say, dealt into parts. Of the labels and audio, only a sample is read."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, compress
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.audio import read_rates
from speechgrid_coordinator.corpora.dictionary import find_dictionary
from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.filters import Filters
from speechgrid_coordinator.corpora.labels.annotate import Habits, Labels, habits_of
from speechgrid_coordinator.corpora.labels.sources import Finder
from speechgrid_coordinator.corpora.labels.verdicts import VERDICTS
from speechgrid_coordinator.corpora.layouts import LAYOUTS, recognise
from speechgrid_coordinator.corpora.naming import longer_ids, once_each, with_ids
from speechgrid_coordinator.corpora.overlooked import overlooked
from speechgrid_coordinator.corpora.parts import Common, Part, by_file, dealt, packed, share_of_part, storable
from speechgrid_coordinator.corpora.rates import suitable_rate
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import (
    read_speakers,
    speaker_tables,
    spelt_alike,
    with_speaker_fields,
    with_speakers,
)
from speechgrid_coordinator.corpora.tree import Tree
from speechgrid_shared.errors import InputError

RATE_SAMPLES = (80, 1000)  # files; the larger is read only if those of the smaller disagree
LABEL_SAMPLE = 0.3  # of a part


class Listing(NamedTuple):
    layout: str
    common: Common
    parts: list[Part]
    problems: list[InputError]  # one for each bad line
    passed_over: list[InputError]  # what may be a mistake, but does not stop a run
    unused: list[str]  # audio that the layout does not list
    dictionary: Path | None
    speakers: list[str]  # these three tell of what the filters drop too
    fields: set[str]
    seen: dict[str, list[str]]

    @property
    def settings(self) -> CorpusSettings:
        return CorpusSettings.model_validate(self.common.settings)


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
def listing(settings: CorpusSettings) -> Listing:
    tree = Tree(settings.path)
    layout = settings.layout or recognise(tree, settings)
    listed = list(LAYOUTS[layout].read(tree, settings))
    problems = [each for each in listed if isinstance(each, InputError)]
    entries = with_speakers([each for each in listed if isinstance(each, Entry)], tree)
    entries = with_ids(spelt_alike(entries), tree)
    used = {entry.audio for entry in entries}
    unused = [file for file in tree.audio if file not in used]
    entries, unnameable = _packable(entries)
    labels = _Labelling(tree, entries, settings)

    tables = speaker_tables(tree, settings.encoding)
    table, filters = read_speakers(tables, settings.encoding), Filters(settings, ignoring=["word"])
    described = with_speaker_fields(entries, table) if filters else []
    passing = list(map(filters.accepts, described)) or [True] * len(entries)
    # Labels may name other speakers, and then only the part that reads them can apply the filters.
    waiting = (
        each for each, passes in zip(entries, passing, strict=True) if passes or labels.may_rename(each)
    )
    kept, repeated = once_each(waiting)

    likely = by_file(list(compress(entries, map(Filters(settings).accepts, described))) or kept)
    habits = labels.habits(likely)
    if filters:  # which must not change who speaks
        habits = habits._replace(tiers_are_speakers=labels.habits(by_file(entries)).tiers_are_speakers)
    rate = settings.sample_rate or _rate(likely, settings.path)
    common = Common(settings.model_dump(mode="json"), list(map(str, tables)), rate, habits)
    longer = longer_ids(kept)
    return Listing(
        layout=layout,
        common=common,
        parts=[_part(own, labels.of(own), common, longer) for own in dealt(kept)],
        problems=[*problems, *repeated, *unnameable],
        passed_over=list(overlooked(tree, entries, labels.own, unused)),
        unused=list(map(storable, unused)),
        dictionary=labels.dictionary,
        speakers=list(dict.fromkeys(entry.speaker for entry in entries)),
        fields={name for entry in described for name in entry.fields},
        seen=filters.seen(described),
    )


class _Labelling:
    def __init__(self, tree: Tree, entries: Sequence[Entry], settings: CorpusSettings):
        given = Tree(settings.alignments) if settings.alignments else None
        self._settings = settings
        self._verdicts = (given or tree).folder.named(VERDICTS)
        self._given = Finder(given, entries, settings.encoding) if given else None
        self.own = Finder(tree, entries, settings.encoding)
        self.dictionary = settings.dictionary or find_dictionary(tree)
        if given and self._given and entries and not any(map(self._given.has_labels, entries)):
            all_rejected = self._verdicts and not any(file.stat().st_size for file in given.ending(".ctm"))
            if not all_rejected:
                problem = f"holds no labels named after a recording, such as {entries[0].audio.stem}.TextGrid"
                raise InputError(problem, settings.alignments)

    def of(self, entries: Sequence[Entry]) -> Labels:
        given = self._given.sources(entries) if self._given else None
        return Labels(self.own.sources(entries), given, self._verdicts, self.dictionary)

    def may_rename(self, entry: Entry) -> bool:
        if entry.words is not None or entry.end is not None or entry.transcript:
            return False
        return any(finder.may_name_speakers(entry) for finder in (self.own, self._given) if finder)

    def habits(self, files: Sequence[Sequence[Entry]]) -> Habits:
        sample: list[Entry] = []
        for own, filled in zip(files, accumulate(map(share_of_part, files)), strict=True):
            sample += own
            if filled >= LABEL_SAMPLE:
                break
        return habits_of(sample, self.of(sample), self._settings)


def _rate(files: Sequence[Sequence[Entry]], corpus: Path) -> int:
    for size in RATE_SAMPLES:
        found = read_rates((own[0].audio for own in files[:size] if not own[0].fault), corpus)
        rates = [rate for rate in found.values() if isinstance(rate, int)]
        if len(set(rates)) == 1 and 2 * len(rates) > size:
            break
    return suitable_rate(rates)


def _packable(entries: list[Entry]) -> tuple[list[Entry], list[InputError]]:
    """Python keeps a byte that it could not decode as a character that cannot be stored."""
    kept, problems = [], []
    for entry in entries:
        try:
            packed(entry)
            kept.append(entry)
        except UnicodeEncodeError:
            problems.append(
                InputError("has a name or text that is not UTF-8; rename it", storable(entry.audio))
            )
    return kept, problems


def _part(entries: list[Entry], labels: Labels, common: Common, longer: Mapping[Path, list[str]]) -> Part:
    sources = filter(None, (labels.own, labels.given))
    files = [
        *(file for entry in entries for file in (entry.audio, entry.transcript)),
        *(file.path for each in sources for files in each.files.values() for file in files),
        *labels.verdicts,
        labels.dictionary,
        *common.speaker_tables,
    ]
    return Part(
        common=common,
        speakers=list(dict.fromkeys(entry.speaker for entry in entries)),
        size=len(entries),
        files=list(dict.fromkeys(map(str, filter(None, files)))),
        content=packed((entries, labels)),
        taken={str(entry.audio): longer[entry.audio] for entry in entries if entry.audio in longer},
    )

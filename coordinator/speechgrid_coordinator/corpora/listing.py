"""What a corpus's folders and lists say, dealt into parts. Of the labels and audio, only a sample is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.audio import read_rates
from speechgrid_coordinator.corpora.dictionary import find_dictionary
from speechgrid_coordinator.corpora.entry import Entry, transcribed
from speechgrid_coordinator.corpora.files import read_text
from speechgrid_coordinator.corpora.filters import Filters
from speechgrid_coordinator.corpora.labels.annotate import annotate
from speechgrid_coordinator.corpora.layouts import LAYOUTS, recognise
from speechgrid_coordinator.corpora.naming import once_each, with_ids
from speechgrid_coordinator.corpora.parts import Common, Part, by_file, dealt, packed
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

RATE_SAMPLE = 500  # files


class Listing(NamedTuple):
    settings: CorpusSettings
    layout: str
    common: Common
    parts: list[Part]
    problems: list[InputError]  # one for each bad line
    passed_over: list[InputError]  # what may be a mistake, but does not stop a run
    unused: list[Path]  # audio that the layout does not list
    dictionary: Path | None
    speakers: list[str]  # these three tell of what the filters drop too
    fields: set[str]
    seen: dict[str, list[str]]


def listing(settings: CorpusSettings) -> Listing:
    tree = Tree(settings.path)
    layout = settings.layout or recognise(tree, settings)
    listed = list(LAYOUTS[layout].read(tree, settings))
    problems = [each for each in listed if isinstance(each, InputError)]
    entries = with_ids(
        spelt_alike(with_speakers([each for each in listed if isinstance(each, Entry)], tree)), tree
    )
    entries = [
        transcribed(e, read_text(e.transcript, settings.encoding))._replace(source=e.transcript)
        if e.transcript
        else e
        for e in entries
    ]
    entries = list(annotate(entries, tree, settings))
    tables = speaker_tables(tree, settings.encoding)
    described = with_speaker_fields(entries, read_speakers(tables, settings.encoding))
    filters = Filters(settings)
    kept, repeated = once_each(
        entry for entry, full in zip(entries, described, strict=True) if filters.accepts(full)
    )
    common = Common(settings.model_dump(mode="json"), list(map(str, tables)), _rate(kept, settings))
    parts = [
        Part(
            common,
            sorted({e.speaker for e in own}),
            len(own),
            sorted({str(f) for e in own for f in (e.audio, e.source)}),
            packed(own),
            [],
        )
        for own in dealt(kept)
    ]
    used = {entry.audio for entry in entries}
    return Listing(
        settings=settings,
        layout=layout,
        common=common,
        parts=parts,
        problems=problems + repeated,
        passed_over=[],
        unused=[file for file in tree.audio if file not in used],
        dictionary=settings.dictionary or find_dictionary(tree),
        speakers=list(dict.fromkeys(entry.speaker for entry in entries)),
        fields={name for entry in described for name in entry.fields},
        seen=filters.seen(described),
    )


def _rate(entries: Sequence[Entry], settings: CorpusSettings) -> int:
    if settings.sample_rate:
        return settings.sample_rate
    sample = [own[0].audio for own in by_file([entry for entry in entries if not entry.fault])[:RATE_SAMPLE]]
    return suitable_rate(rate for rate in read_rates(sample, settings.path).values() if isinstance(rate, int))

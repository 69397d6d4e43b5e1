"""A corpus is listed, its parts are read, and their summaries settle what no one part can tell."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.filters import Filters
from speechgrid_coordinator.corpora.listing import Listing, listing, without_garbage_collection
from speechgrid_coordinator.corpora.reading import Summary, read_part
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.corpora.speakers import read_speakers, spellings, unmatched_rows
from speechgrid_shared.cuts import Cut
from speechgrid_shared.errors import InputError

MOST_NAMED = 200  # bad recordings in one message; `coordinator inspect` lists them all


class Settled(NamedTuple):
    respelt: dict[
        str, str
    ]  # a speaker whom labels in several parts spell in several ways, and the one to use
    passed_over: list[InputError]  # what may be a mistake, but does not stop a run


class Survey(NamedTuple):
    """All that was found in a corpus, good and bad."""

    layout: str
    utterances: tuple[Cut, ...]
    problems: list[InputError]  # one for each bad recording or line
    passed_over: list[InputError]
    unused: list[str]
    dictionary: Path | None
    rate: int


def load_corpus(name: str, settings: CorpusSettings) -> Survey:
    """In one process. A run does the same in jobs, and never holds all the utterances."""
    found = survey(settings, digests=True)
    refuse_bad(name, settings, found.problems, len(found.utterances))
    return found


@without_garbage_collection()
def survey(settings: CorpusSettings, *, digests: bool) -> Survey:
    listed = listing(settings)
    readings = [read_part(part, digests) for part in listed.parts]
    respelt, passed_over = settle(listed, [reading.summary for reading in readings])
    utterances = (
        replace(each, speaker=respelt[each.speaker]) if each.speaker in respelt else each
        for reading in readings
        for each in reading.utterances
    )
    return Survey(
        layout=listed.layout,
        utterances=tuple(sorted(utterances, key=lambda each: (each.speaker, each.id))),
        problems=[*listed.problems, *(problem for reading in readings for problem in reading.problems)],
        passed_over=passed_over,
        unused=listed.unused,
        dictionary=listed.dictionary,
        rate=listed.common.rate,
    )


def settle(listed: Listing, summaries: Sequence[Summary]) -> Settled:
    """Raises InputError if the settings do not suit the corpus as a whole."""
    settings = listed.settings
    if listed.speakers and (filters := Filters(settings)):
        fields = listed.fields.union(*(each.fields for each in summaries))
        filters.check([listed.seen, *(each.seen for each in summaries)], fields)
        if not any(each.passed for each in summaries):
            raise InputError("no recording passes 'include' and 'exclude'", settings.path)
    if not listed.problems and not any(each.usable or each.bad for each in summaries):
        raise InputError(f"holds no speech in the {listed.layout} layout", settings.path)
    spelt = spellings([*listed.speakers, *(speaker for each in summaries for speaker in each.speakers)])
    table = read_speakers(map(Path, listed.common.speaker_tables), settings.encoding)
    return Settled(
        respelt={name: usual for name, usual in spelt.items() if name != usual},
        passed_over=[*listed.passed_over, *unmatched_rows(table, spelt)],
    )


def refuse_bad(name: str, settings: CorpusSettings, problems: Sequence[object], usable: int) -> None:
    """Bad recordings stop a run, unless the user chose to skip them and some utterances are usable."""
    if not problems or (settings.skip_bad and usable):
        return
    count, named = len(problems), list(dict.fromkeys(map(str, problems)))
    lines = [f"corpus '{name}' has {count} bad recording{'s' * (count != 1)}:", *named[:MOST_NAMED]]
    if len(named) > MOST_NAMED:
        lines.append(f"and {len(named) - MOST_NAMED} more, which `coordinator inspect` lists")
    advice = "\nMend them, or set `skip_bad: true` on the corpus to leave them out." if usable else ""
    raise InputError("\n  ".join(lines) + advice)

"""The jobs that read a corpus into shards of cuts. No process holds more than one part's words."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import msgspec

from speechgrid_coordinator.corpora import reading
from speechgrid_coordinator.corpora.listing import Listing, listing, without_garbage_collection
from speechgrid_coordinator.corpora.loading import refuse_bad, settle
from speechgrid_coordinator.corpora.parts import Part
from speechgrid_coordinator.corpora.phones import is_arpabet
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.cuts.cut_set import CutSet, Shard, as_summary, from_summary, give_shards
from speechgrid_coordinator.cuts.packing import packed_result, read_packed
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import digest
from speechgrid_shared.kinds.corpora import ListCorpus, ScanPart, SettleCorpus
from speechgrid_shared.remembering import settled_stamp
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

MOST_PASSED_OVER = 10


class Scanned(msgspec.Struct):
    """What one part adds to its corpus."""

    shards: list[Shard]
    words: dict[str, int]
    sexes: dict[str, str]
    fields: list[str]
    phones: list[str]
    phone_timed: bool
    problems: list[str]
    summary: reading.Summary


@without_garbage_collection()
def list_corpus(job: ListCorpus, store: Store) -> Result:
    settings = CorpusSettings.model_validate(job.settings)
    listed = listing(settings)
    if job.dictionary and not listed.dictionary:  # a dictionary decides which labels are words
        listed = listing(CorpusSettings.model_validate(job.settings | {"dictionary": job.dictionary}))
    parts = [store.give(packed_result(part)).key for part in listed.parts]
    stamps = [_stamp(part.files) for part in listed.parts]
    rest = listed._replace(parts=[], unused=[])
    return replace(packed_result(rest), summary={"parts": parts, "stamps": stamps}, keeps=parts)


def _stamp(files: Iterable[str]) -> str | None:
    """It changes whenever one of the files does. None if one is unreadable, or could yet change unnoticed."""
    try:
        stamps = [os.access(file, os.R_OK) and settled_stamp(file) for file in files]
    except (OSError, ValueError):
        return None
    return digest(msgspec.json.encode(stamps)) if all(stamps) else None


@without_garbage_collection()
def scan_part(job: ScanPart, store: Store) -> Result:
    part = read_packed(job.part, Part, store)
    if job.stamp and job.stamp != _stamp(part.files):  # as on a worker that has other files of these names
        raise InputError("changed while it was read; submit again", part.common.settings["path"])
    cuts, problems, summary = reading.read_part(part, digests=True)
    scanned = Scanned(
        shards=give_shards(cuts, store),
        words=Counter(word for cut in cuts for word in cut.words),
        sexes={cut.speaker: cut.fields["sex"] for cut in cuts if "sex" in cut.fields},
        fields=sorted({name for cut in cuts for name in cut.fields}),
        phones=sorted({span.label for cut in cuts for span in cut.phone_spans}),
        phone_timed=all(cut.phone_spans for cut in cuts),
        problems=list(map(str, problems)),
        summary=summary,
    )
    keeps = [source.key for shard in scanned.shards for source in (shard.cuts, shard.audio)]
    return Result(summary=as_summary(scanned), keeps=keeps)


def settle_corpus(job: SettleCorpus, store: Store) -> Result:
    listed = read_packed(job.listing, Listing, store)
    parts = [from_summary(Scanned, part, store) for part in job.parts]
    respelt, passed_over = settle(listed, [part.summary for part in parts])
    problems = [*listed.problems, *chain.from_iterable(part.problems for part in parts)]
    refuse_bad(job.name, listed.settings, problems, sum(part.summary.usable for part in parts))

    words: Counter[str] = Counter()
    for part in parts:
        words.update(part.words)
    phones = {phone for part in parts for phone in part.phones}
    notes = [f"Passed over in the corpus '{job.name}': {each}" for each in passed_over[:MOST_PASSED_OVER]]
    if rest := passed_over[MOST_PASSED_OVER:]:
        notes.append(f"`coordinator inspect` lists {len(rest)} more.")
    if problems:
        notes.append(f"Left out of the corpus '{job.name}' as bad recordings: {len(problems)}.")
    corpus = CutSet(
        job.name,
        [shard for part in parts for shard in part.shards],
        listed.common.rate,
        words,
        sexes={respelt.get(name, name): sex for part in parts for name, sex in part.sexes.items()},
        fields=sorted({name for part in parts for name in part.fields}),
        left_out=len(problems),
        dictionary=str(listed.dictionary) if listed.dictionary else None,
        encoding=listed.settings.encoding,
        own_phones=bool(phones) and not is_arpabet(phones),
        whole=not (problems or listed.settings.include or listed.settings.exclude),
        phone_timed=all(part.phone_timed for part in parts),
        notes=notes,
    )
    if respelt:
        corpus = replace(
            corpus, shards=[new for old in corpus.shards for new in _respelt(old, corpus, respelt, store)]
        )
    return Result(summary=as_summary(corpus), keeps=[key for keys in corpus.sources() for key in keys])


def _respelt(shard: Shard, corpus: CutSet, spellings: dict[str, str], store: Store) -> list[Shard]:
    """Labels in different parts may spell one speaker in different ways."""
    if spellings.keys().isdisjoint(shard.summary.speakers):
        return [shard]
    cuts = replace(corpus, shards=[shard]).read(store, phones=True)
    return give_shards((replace(cut, speaker=spellings.get(cut.speaker, cut.speaker)) for cut in cuts), store)

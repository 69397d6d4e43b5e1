"""The job that finds each of a corpus's utterances in an outside system's output."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from speechgrid_coordinator.corpora.tree import stem
from speechgrid_coordinator.transcripts.matching import match, some
from speechgrid_coordinator.transcripts.reading import read_transcripts
from speechgrid_coordinator.transcripts.records import Stretch, Transcripts
from speechgrid_shared.cut_table import cuts_of
from speechgrid_shared.cuts import Cut
from speechgrid_shared.hypotheses import outside_table
from speechgrid_shared.jobs import AudioList, Input
from speechgrid_shared.kinds.transcription import MatchHypotheses
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store


def match_hypotheses(job: MatchHypotheses, store: Store) -> Result:
    output = read_transcripts(Path(job.path), "hypothesis", job.encoding)
    shards = [_places(cuts, AudioList(audio), store) for cuts, audio in job.shards]
    cuts = list(chain.from_iterable(shards))
    stretches = _stretches(cuts, output)
    ignored = [] if job.whole_corpus or not stretches else list(_gaps(stretches.values()))
    matched = match(output, [cut.id for cut in cuts], stretches, ignored)

    texts = {cut.id: text for cut, text in zip(cuts, matched.texts, strict=True) if text is not None}
    tables = [
        store.give(
            Result(table=outside_table({cut.id: texts[cut.id] for cut in shard if cut.id in texts}))
        ).key
        for shard in shards
    ]
    notes = list(output.notes)
    if unmatched := matched.unmatched:
        notes.append(
            f"{len(unmatched):,} of its ids match no test utterance, and are not scored: {some(unmatched)}."
        )
    return Result(summary={"tables": tables, "notes": notes}, keeps=tables)


def _places(shard: Input, audio: AudioList, store: Store) -> list[Cut]:
    cuts = cuts_of(store.table(shard.key), store.audio_files(audio))
    return [replace(cut, words=(), word_spans=(), text="") for cut in cuts]


def _stretches(cuts: Sequence[Cut], output: Transcripts) -> dict[str, Stretch] | None:
    """None unless the output is a CTM that names files, and the corpus cuts some file into utterances."""
    ids = {cut.id for cut in cuts}
    whole_files = len({cut.audio.path for cut in cuts}) == len(cuts) and not any(cut.start for cut in cuts)
    if not output.timed or whole_files or all(recording in ids for recording, _ in output.timed):
        return None
    return {
        cut.id: Stretch(
            stem(Path(cut.audio.path)),
            None if cut.channel is None else str(cut.channel + 1),
            cut.start,
            cut.end,
        )
        for cut in cuts
    }


def _gaps(stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    """What lies between the tested utterances may be utterances that the experiment leaves out."""
    tracks = defaultdict(list)
    for stretch in sorted(stretches, key=lambda each: each.start):
        tracks[stretch.recording, stretch.channel].append(stretch)
    for track, own in tracks.items():
        reached = 0.0
        for start, end in [*((each.start, each.end) for each in own), (math.inf, math.inf)]:
            if start > reached:
                yield Stretch(*track, reached, start)
            reached = max(reached, end)

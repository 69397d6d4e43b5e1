"""From cuts to frames. Deltas are left to the readers, since they take less time to compute than to store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from speechgrid_shared.cut_table import PHONES, as_table, cuts_of, joined
from speechgrid_shared.cuts import Cut, Unit
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.kinds.features import Embed, ExtractFeatures, Gather, SliceFrames, Speech
from speechgrid_shared.results import Arrays, Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset
from speechgrid_worker.features.embedding import embedding
from speechgrid_worker.features.frames import static_frames
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.handlers.loading import Loaded, load_speech
from speechgrid_worker.handlers.sound import part_of, samples_of
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, bounds_of, groups_of, rows_of

if TYPE_CHECKING:
    from speechgrid_worker.pretrained.embedding import Embedder


def extract(job: ExtractFeatures, store: Store) -> Result:
    utterances = list(cuts_of(store.table(job.cuts.key, without=PHONES), store.audio_files(job.audio)))
    wanted = None if job.words is None else set(job.words)
    parts = [utterance.divided(job.unit, wanted) for utterance in utterances]
    cuts = [cut for own in parts for cut in own]
    if not cuts:
        return _shard({}, cuts, job.unit, job.front_end)
    frames = {at: static_frames(own, job.front_end) for at, own in _samples(job, utterances, parts, store)}
    return _shard(vars(Sequences.of(frames[at] for at in range(len(cuts)))), cuts, job.unit, job.front_end)


def _samples(
    job: ExtractFeatures, utterances: Sequence[Cut], parts: Sequence[list[Cut]], store: Store
) -> Iterator[tuple[int, np.ndarray]]:
    """Effects apply to whole utterances, so a word has its neighbours' echoes and level of noise."""
    rate = job.front_end.rate
    if not job.effects.chain:
        yield from samples_of([cut for own in parts for cut in own], rate, store)
        return
    firsts = bounds_of(map(len, parts))
    for at, whole in samples_of(utterances, rate, store, job.effects):
        for place, part in enumerate(parts[at], firsts[at]):
            yield place, part_of(whole, utterances[at], part, rate, job.effects)


def embed(job: Embed, store: Store) -> Result:
    embedder = _embedder(store.url, job.model.key)
    utterances = list(cuts_of(store.table(job.cuts.key), store.audio_files(job.audio)))
    found = {
        at: embedding(samples, embedder, job.layer)
        for at, samples in samples_of(utterances, embedder.rate, store, job.effects)
    }
    frames, energies = zip(*(found[at] for at in range(len(utterances))), strict=True)
    halves = np.concatenate(frames).clip(-65_000, 65_000).astype(np.float16)
    return Result(
        {"frames": halves, "bounds": bounds_of(map(len, frames)), "energy": np.concatenate(energies)}
    )


@lru_cache(maxsize=1)
def _embedder(url: str, key: str) -> "Embedder":
    from speechgrid_worker.pretrained import load_embedder

    return load_embedder(Store(url).arrays(key))


def slice_frames(job: SliceFrames, store: Store) -> Result:
    """It notes which frames are whose, and leaves the frames where they are."""
    bounds, step = store.arrays(job.whole.key)["bounds"], job.front_end.step * job.speed
    cuts, edges = [], []
    for at, utterance in enumerate(cuts_of(store.table(job.cuts.key))):
        for cut in utterance.divided(job.unit):
            first, stop = (
                bounds[at] + round((time - utterance.start) / step) for time in (cut.start, cut.end)
            )
            first = min(first, bounds[at + 1] - 1)
            cuts.append(cut)
            edges.append((first, np.clip(stop, first + 1, bounds[at + 1])))
    return _shard({"edges": np.array(edges)}, cuts, job.unit, job.front_end, whole=job.whole.key)


def _shard(arrays: Arrays, cuts: Sequence[Cut], unit: Unit, front_end: FrontEnd, **more: Any) -> Result:
    summary = {"cuts": len(cuts), "unit": unit, "deltas": front_end.deltas, "front_end": front_end, **more}
    if not cuts:
        return Result(summary=summary)
    return Result(arrays, as_table([replace(cut, text="") if cut.text else cut for cut in cuts]), summary)


def gather(job: Gather, store: Store) -> Result:
    wanted = Subset(words=tuple({word for subset in job.roles.values() for word in subset.words or ()}))
    sides = [load_speech(Speech(job.shards, wanted, job.projection), store)]
    sides.append(
        load_speech(Speech(job.test_shards, wanted, job.projection), store) if job.test_shards else sides[0]
    )
    parts = []
    for role, subset in job.roles.items():
        side = sides[role in ("test", "gibberish")]
        if side and (rows := subset.rows(side.cuts, store, words=True)):
            cuts = side.cuts.take(rows).append_column("role", pa.array([role] * len(rows)))
            parts.append(Loaded(cuts, side.clips.take(rows)))
    summary = {"cuts": sum(len(part.cuts) for part in parts), "unit": "words", "deltas": 0}
    if not parts:
        return Result(summary=summary)

    clips = Clips.from_arrays(*(part.clips.to_arrays() for part in parts))
    order = np.lexsort((clips.start, clips.recording, clips.speaker))
    clips, cuts = clips.take(order), joined([part.cuts for part in parts]).take(order)
    # Nothing tells gibberish from test words before they are scored, so those two are normalised together.
    groups = np.array(["test" if role == "gibberish" else role for role in cuts["role"].to_pylist()])
    frames = np.empty_like(clips.sequences.frames)
    for members in groups_of(groups).values():
        own = normalised(clips.take(members), job.normalise)
        frames[rows_of(clips.sequences.bounds, members)] = own.sequences.frames
    return Result({"frames": frames, "bounds": clips.sequences.bounds}, cuts, summary)

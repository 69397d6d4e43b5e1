"""From cuts to frames."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from speechgrid_shared.cut_table import as_table, cuts_of
from speechgrid_shared.kinds.features import ExtractFeatures, Gather, Speech
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset
from speechgrid_worker.features import static_frames
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.handlers.loading import Loaded, load_speech, samples_of
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of


def extract(job: ExtractFeatures, store: Store) -> Result:
    """Deltas are left to the readers: they take less time to compute than to store."""
    utterances = cuts_of(store.table(job.cuts.key), store.audio_files(job.audio))
    cuts = [cut for utterance in utterances for cut in utterance.divided(job.unit)]
    summary = {
        "cuts": len(cuts),
        "unit": job.unit,
        "deltas": job.front_end.deltas,
        "front_end": job.front_end,
    }
    if not cuts:
        return Result(summary=summary)
    samples = samples_of(cuts, job.front_end.rate, store)
    frames = {at: static_frames(own, job.front_end) for at, own in samples}
    shard = Sequences.of(frames[at] for at in range(len(cuts)))
    return Result(vars(shard), as_table([replace(cut, text="") for cut in cuts]), summary)


def gather(job: Gather, store: Store) -> Result:
    wanted = Subset(words=(*job.words, *job.gibberish))
    loaded = load_speech(Speech(job.shards, wanted), store)
    roles = _roles(job, loaded, store) if loaded else np.array([])
    summary = {"cuts": int(np.count_nonzero(roles)), "unit": "words", "deltas": 0}
    if not loaded or not summary["cuts"]:
        return Result(summary=summary)

    clips = loaded.clips
    order = [row for row in np.lexsort((clips.start, clips.recording, clips.speaker)) if roles[row]]
    clips, roles = clips.take(order), roles[order]
    cuts = loaded.cuts.take(order).append_column("role", pa.array(roles))
    # Nothing tells gibberish from test words before they are scored, so those two are normalised together.
    frames = _normalised_apart(clips, np.where(roles == "gibberish", "test", roles), job.normalise)
    return Result({"frames": frames, "bounds": clips.sequences.bounds}, cuts, summary)


def _roles(job: Gather, loaded: Loaded, store: Store) -> np.ndarray:
    """Empty for a word that takes no part."""
    roles = np.full(len(loaded.cuts), "", "U9")
    for side in job.sides:
        roles[Subset((side,), words=job.words).rows(loaded.cuts, store, words=True)] = side.role
    gibberish = Subset(job.gibberish_from.sides, words=job.gibberish)
    roles[gibberish.rows(loaded.cuts, store, words=True)] = "gibberish"
    return roles


def _normalised_apart(clips: Clips, groups: np.ndarray, scope: str) -> np.ndarray:
    frames = np.empty_like(clips.sequences.frames)
    for members in groups_of(groups).values():
        frames[rows_of(clips.sequences.bounds, members)] = normalised(
            clips.take(members), scope
        ).sequences.frames
    return frames

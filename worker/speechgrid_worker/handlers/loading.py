"""From what a job's parameters name to what the numerics take: clips and systems."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from speechgrid_shared.cut_table import field_columns, joined
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Arrays
from speechgrid_shared.store import Store
from speechgrid_worker.features.frames import clips_with_deltas
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of
from speechgrid_worker.systems import make_system
from speechgrid_worker.systems.base import System
from speechgrid_worker.systems.pca import projected


class Loaded(NamedTuple):
    cuts: pa.Table
    clips: Clips  # the frames of those cuts

    def columns(self) -> dict[str, Any]:
        """What names each cut in a table of scores."""
        return {**self.clips.columns(), **field_columns(self.cuts)}


def load_speech(speech: Speech, store: Store) -> Loaded | None:
    """None if the subset is empty. One shard is read at a time, so memory follows the subset."""
    projection, tables, parts = load_arrays(speech.projection, store), [], []
    for shard in speech.shards:
        about = store.summary(shard.key)
        if not about["cuts"]:
            continue
        table = store.table(shard.key)
        if rows := speech.subset.rows(table, store, words=about["unit"] == "words"):
            tables.append(table if len(rows) == len(table) else table.take(rows))
            clips = _clips(tables[-1], _frames(shard, about.get("whole"), store), np.array(rows))
            if projection:
                clips = clips.with_frames(projected(clips.sequences.frames, projection))
            parts.append(clips_with_deltas(clips, about["deltas"]).to_arrays())
    return Loaded(joined(tables), Clips.from_arrays(*parts)) if parts else None


def front_end_of(features: Input, store: Store) -> FrontEnd:
    return FrontEnd(*store.summary(features.key)["front_end"])


def load_system(spec: SystemSpec, store: Store) -> System:
    return make_system(spec.name, spec.settings, read_lexicon(store, spec.lexicon), spec.normalise)


def load_arrays(source: Input | None, store: Store) -> Arrays:
    return dict(store.arrays(source.key)) if source else {}


def _clips(cuts: pa.Table, arrays: Arrays, rows: np.ndarray) -> Clips:
    """`rows` are the places of the cuts among a shard's arrays."""
    bounds, energy = arrays["bounds"], arrays.get("energy")
    return Clips(
        Sequences(arrays["frames"], bounds).take(rows),
        recording=_texts(cuts["id"]),
        start=cuts["start"].to_numpy(),
        end=cuts["end"].to_numpy(),
        speaker=_texts(cuts["speaker"]),
        word=_texts(pc.binary_join(cuts["words"], "\t")),
        energy=None if energy is None else energy[rows_of(bounds, rows)],
    )


def _texts(column: pa.ChunkedArray) -> np.ndarray:
    encoded = column.combine_chunks().dictionary_encode()
    return np.array(encoded.dictionary.to_pylist())[encoded.indices.to_numpy()]


def _frames(shard: Input, whole: str | None, store: Store) -> Arrays:
    """A shard of embeddings holds only the edges of its cuts among the frames of whole utterances."""
    if whole is None:
        return store.arrays(shard.key)
    edges, source = store.arrays(shard.key)["edges"], store.arrays(whole)
    rows = rows_of(edges.ravel(), np.arange(0, edges.size, 2))
    frames = source["frames"][rows].astype(np.float32)
    return {"frames": frames, "bounds": bounds_of(np.diff(edges)[:, 0]), "energy": source["energy"][rows]}

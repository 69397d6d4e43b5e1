"""From what a job's parameters name to what the numerics take: samples, clips and systems."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from speechgrid_shared.audio import read_stretches
from speechgrid_shared.cut_table import field_columns, joined
from speechgrid_shared.cuts import Cut
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Arrays
from speechgrid_shared.store import Store
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems import make_system
from speechgrid_worker.systems.base import System


class Loaded(NamedTuple):
    cuts: pa.Table
    clips: Clips  # the frames of those cuts

    def columns(self) -> dict[str, Any]:
        """What names each cut in a table of scores."""
        return {**self.clips.columns(), **field_columns(self.cuts)}


def samples_of(cuts: Sequence[Cut], rate: int, store: Store) -> Iterator[tuple[int, np.ndarray]]:
    """Each cut's place and samples. A file is opened once, and read forwards."""
    order = sorted(range(len(cuts)), key=lambda at: (cuts[at].audio, cuts[at].start))
    for audio, group in groupby(order, lambda at: cuts[at].audio):
        places = list(group)
        stretches = [(cuts[at].channel, cuts[at].start, cuts[at].end) for at in places]
        with store.open_audio(audio) as file:
            yield from zip(places, read_stretches(file, stretches, rate), strict=True)


def load_speech(speech: Speech, store: Store) -> Loaded | None:
    """None if the subset is empty. One shard is read at a time, so memory follows the subset."""
    tables, parts = [], []
    for shard in speech.shards:
        about = store.summary(shard.key)
        if not about["cuts"]:
            continue
        table = store.table(shard.key)
        rows = speech.subset.rows(table, store, words=about["unit"] == "words")
        if rows:
            clips = _clips(table, store.arrays(shard.key)).take(rows)
            tables.append(table.take(rows))
            parts.append(_with_deltas(clips, about["deltas"]).to_arrays())
    return Loaded(joined(tables), Clips.from_arrays(*parts)) if parts else None


def front_end_of(features: Input, store: Store) -> FrontEnd:
    return FrontEnd(*store.summary(features.key)["front_end"])


def load_system(spec: SystemSpec, store: Store) -> System:
    return make_system(spec.name, spec.settings, read_lexicon(store, spec.lexicon), spec.normalise)


def load_arrays(source: Input | None, store: Store) -> Arrays:
    return dict(store.arrays(source.key)) if source else {}


def _clips(cuts: pa.Table, arrays: Arrays) -> Clips:
    return Clips(
        Sequences(arrays["frames"], arrays["bounds"]),
        recording=np.array(cuts["id"].to_pylist()),
        start=cuts["start"].to_numpy(),
        end=cuts["end"].to_numpy(),
        speaker=np.array(cuts["speaker"].to_pylist()),
        word=np.array(["\t".join(words) for words in cuts["words"].to_pylist()]),
        energy=arrays.get("energy"),
    )


def _with_deltas(clips: Clips, orders: int) -> Clips:
    if not orders:
        return clips
    return clips.with_frames(np.concatenate([with_deltas(statics, orders) for statics in clips.sequences]))

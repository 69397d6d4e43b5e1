"""From audio to hypotheses, and from hypotheses to errors."""

import time
from collections.abc import Sequence

import msgspec
import psutil
import pyarrow as pa

from speechgrid_shared import plugins
from speechgrid_shared.audio import INT16_SCALE
from speechgrid_shared.cut_table import cuts_of, field_columns, joined
from speechgrid_shared.errors import InputError
from speechgrid_shared.hypotheses import Word, hypotheses_table, texts_in
from speechgrid_shared.kinds.transcription import CountErrors, Transcribe
from speechgrid_shared.results import Result
from speechgrid_shared.scoring.errors import KINDS, Reference
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.sound import samples_of
from speechgrid_worker.systems.transcriber import Pretrained, Transcriber

_loaded: dict[bytes, Transcriber] = {}  # the latest system, which the next job most likely wants too


def transcribe(job: Transcribe, store: Store) -> Result:
    system = _system(job, store)
    cuts = list(cuts_of(store.table(job.cuts.key), store.audio_files(job.audio)))
    began = time.process_time()
    heard = {
        cuts[at].id: _words(system.transcribe(samples / INT16_SCALE), job.system.name)
        for at, samples in samples_of(cuts, system.sample_rate, store, job.effects)
    }
    cost = cost_since(began, sum(cut.seconds for cut in cuts), getattr(system, "size_mb", None))
    return Result(table=hypotheses_table({cut.id: heard[cut.id] for cut in cuts}), summary=cost)


def cost_since(began: float, audio_seconds: float, size_mb: float | None) -> dict[str, float | None]:
    """What `Transcribed.costs` adds up. `began` is a reading of the process's CPU time."""
    return {
        "cpu_seconds": time.process_time() - began,
        "audio_seconds": audio_seconds,
        "memory_mb": psutil.Process().memory_info().rss / 1e6,
        "size_mb": size_mb,
    }


def count_errors(job: CountErrors, store: Store) -> Result:
    table = joined([store.table(shard.key) for shard in job.cuts])
    cuts, heard = list(cuts_of(table)), texts_in(store.table(job.hypotheses.key), adapted=job.adapted)
    said = [cut.text or " ".join(cut.words) for cut in cuts]
    reference = Reference([cut.id for cut in cuts], [cut.speaker for cut in cuts], said, job.normaliser)
    errors = reference.errors([heard.get(cut.id) for cut in cuts])
    for name, column in {"start": table["start"], "end": table["end"], **field_columns(table)}.items():
        errors = errors.append_column(name, column)
    wrong, words = sum(_total(errors, kind) for kind in KINDS), _total(errors, "words")
    return Result(table=errors, tallies={"WER": (wrong, words)})


def _system(job: Transcribe, store: Store) -> Transcriber:
    identity = msgspec.json.encode([job.system, job.wants, job.model and job.model.key])
    if identity not in _loaded:
        _loaded.clear()
        if job.model:
            _loaded[identity] = Pretrained(job.system.settings, store.arrays(job.model.key))
        else:
            plugin = plugins.load("recognisers", job.system.name)
            _loaded[identity] = plugin(
                plugin.Settings and plugin.Settings.model_validate(job.system.settings)
            )
    return _loaded[identity]


def _words(heard: str | Sequence[str | Word], system: str) -> list[Word]:
    words = heard.split() if isinstance(heard, str) else heard
    if not isinstance(words, list | tuple) or not all(isinstance(word, str | Word) for word in words):
        raise InputError(f"the system '{system}' must give a text, or a list of words")
    return [Word(word) if isinstance(word, str) else word for word in words]


def _total(table: pa.Table, column: str) -> int:
    return int(table[column].to_numpy().sum())

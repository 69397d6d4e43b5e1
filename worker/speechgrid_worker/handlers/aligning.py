"""Forced alignment of a set of cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from speechgrid_shared.cut_table import as_result, cuts_of
from speechgrid_shared.cuts import LONGEST_ALIGNED, Cut, Span
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.kinds.recognition import Align
from speechgrid_shared.results import Arrays, Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.loading import front_end_of, load_arrays, load_speech, load_system
from speechgrid_worker.systems.aligner import Aligner
from speechgrid_worker.systems.phone_hmm import PhoneHmm

MISFIT = "the audio does not fit the transcript"
TOO_LONG = f"longer than {LONGEST_ALIGNED:.0f} s"


def align(job: Align, store: Store) -> Result:
    found: Arrays = {}
    aligned: list[Cut] = []
    if loaded := load_speech(job.speech, store):
        system = load_system(job.system, store)
        assert isinstance(system, PhoneHmm | Aligner)
        found = system.align(load_arrays(job.model, store), loaded.clips)
        aligned = list(timed(list(cuts_of(loaded.cuts)), found, front_end_of(job.speech.shards[0], store)))
    if not job.into:
        return replace(as_result(aligned), arrays=found)

    by_id = {cut.id: cut for cut in aligned}
    shard = [
        _with_timings(cut, by_id.get(cut.id)) if job.anew or cut.needs_aligning else cut
        for cut in cuts_of(store.table(job.into.key), phones=True)
    ]
    return as_result(shard)


def timed(cuts: Sequence[Cut], found: Arrays, front_end: FrontEnd) -> Iterator[Cut]:
    """The cuts with what an aligner found, in seconds."""
    units, step = found["units"].tolist(), front_end.step_samples / front_end.rate
    words, phones = (_by_clip(found[tier], len(cuts)) for tier in ("words", "phones"))
    scores = np.column_stack([found["words"][:, 0], found["confidences"]]) if "confidences" in found else None
    confidences = _by_clip(np.empty((0, 2)) if scores is None else scores.round(3), len(cuts))
    for at, cut in enumerate(cuts):
        if found["failed"][at]:
            yield replace(cut, word_spans=(), phone_spans=(), unalignable=MISFIT)
            continue
        yield replace(
            cut,
            word_spans=_spans(words[at], cut.words, cut, step),
            phone_spans=_spans(phones[at], units, cut, step),
            model_timed=True,
            confidences=tuple(confidences[at].ravel().tolist()),
        )


def _with_timings(cut: Cut, aligned: Cut | None) -> Cut:
    if aligned is None:
        return replace(cut, word_spans=(), phone_spans=(), unalignable=TOO_LONG)
    return replace(aligned, text=cut.text)


def _by_clip(segments: np.ndarray, clips: int) -> list[np.ndarray]:
    return np.split(segments[:, 1:], np.searchsorted(segments[:, 0], np.arange(1, clips)))


def _spans(segments: np.ndarray, labels: Sequence[str], cut: Cut, step: float) -> tuple[Span, ...]:
    def time(frame: float) -> float:
        return min(round(cut.start + frame * step, 4), cut.end) if frame else cut.start

    return tuple(
        Span(labels[int(label)], time(first), time(last)) for label, first, last in segments.tolist()
    )

"""Forced alignment: which word, and which context in it, each frame of a transcribed clip belongs to."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from speechgrid_worker.models import fmllr
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import FILLER, SILENCE, Inventory, Lexicon
from speechgrid_worker.models.loudness import loudness
from speechgrid_worker.models.sequences import bounds_of, groups_of, rows_of
from speechgrid_worker.models.transcript import Transcript
from speechgrid_worker.models.viterbi import best_paths

BEAMS = (200.0, 2000.0)  # in nats; the second is for clips on which the first finds no path
BLOCK_FRAMES = 20_000
# A clip that misfits by this many times the median does not say what its transcript does.
MISFIT_RATIO = 1.7
# Nats a frame, over the root of its width, by which misfits grow. Less is always accepted, and more never.
MISFIT_LIMITS = 0.55, 1.1


class Alignment(NamedTuple):
    contexts: np.ndarray  # for each frame; -1 throughout a clip that did not align
    words: np.ndarray  # for each frame, its word's place in the transcript; -1 in silence
    misfit: np.ndarray  # for each frame, the nats by which another state of the transcript fits it better


def align(model: AcousticModel, clips: Clips, lexicon: Lexicon, silence: bool = True) -> Alignment:
    """Clips with the same transcript share a graph, and only the states in it are scored."""
    numbered, data = model.inventory.numbered(lexicon), clips.sequences
    count = len(data.frames)
    found = Alignment(np.full(count, -1), np.full(count, -1), np.zeros(count, np.float32))
    for transcript, members in groups_of(clips.word).items():
        choices = [numbered.get(word, [(FILLER,)]) for word in _words(transcript)]
        graph, states, contexts, places = Transcript.of(model, choices, silence)
        rows = rows_of(data.bounds, members)
        for block in data.take(members).blocks(BLOCK_FRAMES):
            densities = model.mixtures.log_densities(block.frames, states)
            for beam in BEAMS:
                path = best_paths(graph, densities, block.bounds, beam)
                if path.min() >= 0:
                    break
            frames = np.flatnonzero(path >= 0)
            nodes, here, rows = path[frames], rows[frames], rows[len(path) :]
            found.contexts[here], found.words[here] = contexts[nodes], places[nodes]
            found.misfit[here] = densities.max(axis=0)[frames] - densities[graph.emits[nodes], frames]
    return found


def align_adapting(
    model: AcousticModel,
    clips: Clips,
    lexicon: Lexicon,
    rounds: int,
    silence: bool = True,
    prior_frames: float = fmllr.PRIOR_FRAMES,
) -> tuple[Alignment, Clips]:
    """Align, fit each speaker's transform to the alignment, and repeat. The clips return transformed."""
    adapted, alignment = clips, align(model, clips, lexicon, silence)
    for _ in range(rounds):
        path = model.states_of(alignment.contexts)
        adapted = fmllr.transformed(clips, fmllr.estimate(model, clips, path, prior_frames))
        alignment = align(model, adapted, lexicon, silence)
    return alignment, adapted


def unaligned(contexts: np.ndarray, clips: Clips) -> np.ndarray:
    """Which clips found no path."""
    return contexts[clips.sequences.bounds[:-1]] < 0


def mistranscribed(found: Alignment, clips: Clips) -> np.ndarray:
    """Which clips found no path, or one that fits much worse than the others' do."""
    data = clips.sequences
    misfit = np.add.reduceat(found.misfit, data.bounds[:-1]) / data.lengths / np.sqrt(data.frames.shape[1])
    limit = np.clip(MISFIT_RATIO * np.median(misfit), *MISFIT_LIMITS)
    return unaligned(found.contexts, clips) | (misfit > limit)


def even_contexts(inventory: Inventory, clips: Clips, lexicon: Lexicon, silence: bool = True) -> np.ndarray:
    """The flat start: quiet frames are silence, and the rest are dealt out evenly over the transcript."""
    spelt, data = inventory.spell(lexicon), clips.sequences
    loud = loudness(clips) >= 0 if silence else np.ones(len(data.frames), bool)
    transcripts = clips.word.tolist()
    spelling_of = {
        transcript: list(
            chain.from_iterable((spelt.get(word) or inventory.filler())[0] for word in _words(transcript))
        )
        or inventory.pause()
        for transcript in set(transcripts)
    }
    spellings = [spelling_of[transcript] for transcript in transcripts]
    starts = bounds_of(map(len, spellings))
    heard = np.concatenate([[0], np.cumsum(loud)])
    before, totals = heard[data.bounds[:-1]], np.maximum(np.diff(heard[data.bounds]), 1)
    clip = np.arange(len(data)).repeat(data.lengths)[loud]
    places = starts[clip] + (heard[:-1][loud] - before[clip]) * np.diff(starts)[clip] // totals[clip]
    contexts = np.full(len(loud), inventory.context(SILENCE))
    contexts[loud] = np.fromiter(chain.from_iterable(spellings), np.int64)[places]
    return contexts


def _words(transcript: str) -> list[str]:
    return transcript.split("\t") if transcript else []


def segments(inventory: Inventory, found: Alignment, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of [clip, label, first frame, end frame] for the words and for the phones, without the pauses.

    A word's label is its place in the transcript, and a phone's is its unit.
    """
    positions = inventory.position_of(found.contexts)
    units = inventory.unit_of(positions)
    new_word = np.diff(found.words, prepend=-2) != 0
    new_unit = (np.diff(found.contexts, prepend=-2) != 0) & (positions == inventory.bounds[units])
    phones = np.where(units > SILENCE, units, -1)
    return _runs(found.words, new_word, bounds), _runs(phones, new_word | new_unit, bounds)


def retimed(rows: np.ndarray, bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Segments from the start of their first frames to the end of their last, given those of every frame."""
    firsts = bounds[rows[:, 0]]
    return np.column_stack([rows[:, :2], starts[firsts + rows[:, 2]], ends[firsts + rows[:, 3] - 1]])


def _runs(labels: np.ndarray, begins: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    edges = np.union1d(np.flatnonzero(begins), bounds)
    starts, ends = edges[:-1], edges[1:]
    clips = np.searchsorted(bounds, starts, "right") - 1
    rows = np.column_stack([clips, labels[starts], starts - bounds[clips], ends - bounds[clips]])
    return rows[labels[starts] >= 0]

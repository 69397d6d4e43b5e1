"""Telling speech from silence by energy alone, where there is no model yet to ask."""

import numpy as np

from speechgrid_worker.features.silence import SOUND, frame_kinds
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of

QUIET_SHARE = 0.25  # silence reaches this far up the range from a speaker's quiet frames to the loud
MARGIN = 1  # frames kept on either side of the speech
WORD_RANGE = 7.0  # nats below a word's loudest frame that its other sounds reach, about 30 dB
NOISE_RANGE = 1.0  # nats above its quietest frame that a steady background reaches
HANGOVER = 15  # frames, in which a faint fricative or a stop's release may lie


def audible_frames(clips: Clips) -> np.ndarray:
    """Which frames are not digital silence. A clip of nothing else keeps one, since no clip is empty."""
    data = clips.sequences
    kept = frame_kinds(data.frames, clips.log_energy(), data.bounds) == SOUND
    firsts = data.bounds[:-1]
    kept[firsts] |= ~np.logical_or.reduceat(kept, firsts)
    return kept


def audible_and_times(clips: Clips) -> tuple[Clips, np.ndarray]:
    """The clips without their digital silence, and which frame of its clip each frame was before."""
    kept = audible_frames(clips)
    heard = clips.keeping(kept)
    return heard, np.flatnonzero(kept) - clips.sequences.bounds[:-1].repeat(heard.sequences.lengths)


def audible(clips: Clips) -> Clips:
    """Without their digital silence."""
    return clips.keeping(audible_frames(clips))


def spoken_lengths(clips: Clips) -> np.ndarray:
    """How many frames of each clip stand out from its background, however much background there is."""
    loud, bounds = _standing_out(clips), clips.sequences.bounds
    before, after = np.roll(loud, 1), np.roll(loud, -1)
    before[bounds[:-1]] = after[bounds[1:] - 1] = True
    # A frame beside the background lies partly in it, and a lone one is a flicker of it.
    return np.maximum(np.add.reduceat(before & loud & after, bounds[:-1]), 1)


def endpointed(clips: Clips) -> Clips:
    """Without digital silence, and without the background that lies far before or after all sound."""
    clips = audible(clips)
    firsts, lengths = clips.sequences.bounds[:-1], clips.sequences.lengths
    times, loud = np.arange(lengths.sum()), _standing_out(clips)
    starts = np.minimum.reduceat(np.where(loud, times, len(times)), firsts) - HANGOVER
    ends = np.maximum.reduceat(np.where(loud, times, 0), firsts) + HANGOVER
    return clips.keeping((times >= starts.repeat(lengths)) & (times <= ends.repeat(lengths)))


def _standing_out(clips: Clips) -> np.ndarray:
    energy, firsts, lengths = clips.log_energy(), clips.sequences.bounds[:-1], clips.sequences.lengths
    loudest = np.maximum.reduceat(energy, firsts)
    background = np.minimum.reduceat(energy, firsts) + NOISE_RANGE
    has_background = np.add.reduceat(energy < background.repeat(lengths), firsts) > HANGOVER
    floor = np.where(has_background, np.minimum(background, loudest - NOISE_RANGE), -np.inf)
    return energy >= np.maximum(loudest - WORD_RANGE, floor).repeat(lengths)


def loudness(clips: Clips) -> np.ndarray:
    """How far each frame's energy lies above its speaker's silence. It is negative in silence."""
    energy = clips.log_energy().astype(float)
    for members in groups_of(clips.speaker).values():
        rows = rows_of(clips.sequences.bounds, members)
        low, high = np.quantile(energy[rows], [0.02, 0.95])
        energy[rows] -= low + QUIET_SHARE * (high - low)
    return energy


def trimmed(clips: Clips) -> Clips:
    """Without the silence at either end."""
    levels = Sequences(loudness(clips), clips.sequences.bounds)
    kept = np.zeros(len(levels.frames), bool)
    for own, level in zip(Sequences(kept, levels.bounds), levels, strict=True):
        own[_loudest(level)] = True
    return clips.keeping(kept)


def _loudest(levels: np.ndarray) -> slice:
    """The stretch with the greatest sum, which bridges a stop's closure but leaves out a distant click."""
    sums = np.append(0, np.cumsum(levels))
    end = (sums - np.minimum.accumulate(sums)).argmax()
    return slice(max(0, sums[:end].argmin() - MARGIN), end + MARGIN) if end else slice(None)

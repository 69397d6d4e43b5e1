"""The jobs of a pattern recogniser: cut patterns, learn their usefulness, search them, and decode.

A model is named by the pattern jobs that it is made of, a decoder, and how it is pruned. Jobs that
measure distances serve many models at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.patterns import (
    CutPatterns,
    DecodePatterns,
    Decoding,
    PatternModel,
    RatePatterns,
    SearchPatterns,
)
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.handlers.loading import front_end_of, load_speech
from speechgrid_worker.handlers.ranking import ranked
from speechgrid_worker.models.decoders import Decoder, Dtw, Mwld, frame_fits
from speechgrid_worker.models.patterns import FAR, THIRDS, Patterns, metric, nearest
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of
from speechgrid_worker.models.usefulness import learn, survivors
from speechgrid_worker.systems.confidence import softened

BLOCK_CELLS = 1 << 17  # models times frames in one search, which bounds its memory
STRANGER = 0.1  # added to a support pattern's squared distance in a model that has the target's own too


def cut(job: CutPatterns, store: Store) -> Result:
    loaded = load_speech(job.speech, store)
    assert loaded, "the plan leaves out empty sets"
    clips, aligned = normalised(loaded.clips, job.normalise), store.arrays(job.alignment.key)
    data, scale = clips.sequences, job.aligned_step / front_end_of(job.speech.shards[0], store).step

    def rows(clip: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.minimum(data.bounds[clip] + (times * scale).astype(int), data.bounds[clip + 1] - 1)

    index = {phone: place for place, phone in enumerate(job.phones)}
    phone_of_unit = np.array([index.get(unit, -1) for unit in aligned["units"].tolist()])
    segments = aligned["phones"]
    clip, unit, start, end = segments[phone_of_unit[segments[:, 1]] >= 0].T
    middles = start[:, None] + (end - start)[:, None] * (np.arange(THIRDS) + 0.5) / THIRDS
    patterns = Patterns(data.frames[rows(clip[:, None], middles)], phone_of_unit[unit], clip)

    transcripts, wanted = [text.split("\t") for text in clips.word.tolist()], read_lexicon(store, job.words)
    segments = aligned["words"]
    said = np.array([transcripts[clip][place] for clip, place, _, _ in segments.tolist()], str)
    chosen = np.array([word in wanted for word in said.tolist()], bool)
    clip, _, start, end = segments[chosen].T
    edges = np.column_stack([rows(clip, start), np.maximum(rows(clip, end), rows(clip, start) + 1)]).ravel()
    words = {
        "words": said[chosen],
        "word_clips": clip,
        "word_frames": data.frames[rows_of(edges, np.arange(0, len(edges), 2))],
        "word_bounds": bounds_of(np.diff(edges)[::2]),
    }
    return Result({**patterns._asdict(), **words, "clip_count": np.array(len(clips))})


def rate(job: RatePatterns, store: Store) -> Result:
    patterns, projection, sources, first_clips = _database(job.patterns, job.support, store)
    part, phones = job.part, len(job.decoding.phones)
    own = store.arrays(job.patterns[part].key)
    kept = np.array([np.isin(sources, model) for model in job.models])
    handicaps = _handicaps(kept, sources < job.support)
    decoders = {name: _decoder(name, job.decoding, store) for name in job.decoders}
    records = {name: np.zeros((len(kept), 3, len(sources))) for name in decoders}

    column = {word: place for place, word in enumerate(read_lexicon(store, job.decoding.dictionary))}
    words = np.array([column[word] for word in own["words"].tolist()], int)
    clips = first_clips[part] + own["word_clips"]
    done = 0
    for block in Sequences(own["word_frames"], own["word_bounds"]).blocks(BLOCK_CELLS // len(kept) // 2):
        here, done = slice(done, done + len(block)), done + len(block)
        neighbours = nearest(
            block.frames @ projection, patterns, phones, handicaps, clips[here].repeat(block.lengths)
        )
        for model, (squares, found) in enumerate(zip(*neighbours, strict=True)):
            fits = frame_fits(squares, np.bincount(patterns.phones[kept[model]], minlength=phones))
            for name, decoder in decoders.items():
                records[name][model] += learn(decoder, fits, found, block.bounds, words[here], len(sources))
    return Result(
        {
            f"{name} {model}": record[model][:, kept[model]].astype(np.float32)
            for name, record in records.items()
            for model in range(len(kept))
        }
    )


def search(job: SearchPatterns, store: Store) -> Result:
    patterns, projection, sources, _ = _database(job.patterns, job.support, store)
    models, phones = job.models, len(job.decoding.phones)
    tested = load_speech(job.speech, store)
    assert tested
    data = normalised(tested.clips, job.normalise).sequences.take(np.arange(job.first, job.stop))
    masks = np.array([_kept(job, model, patterns, sources, store) for model in models])
    distinct = {mask.tobytes(): mask for mask in masks}  # the decoders of an unpruned model share one
    places = [list(distinct).index(mask.tobytes()) for mask in masks]
    handicaps = _handicaps(np.array(list(distinct.values())), sources < job.support)
    decoder_of = {name: _decoder(name, job.decoding, store) for name in {model.decoder for model in models}}

    found: list[list[Sequences]] = [[] for _ in models]
    for block in data.blocks(2 * BLOCK_CELLS // len(distinct)):
        squares = nearest(block.frames @ projection, patterns, phones, handicaps).squares
        for model, mask, place, parts in zip(models, masks, places, found, strict=True):
            fits = frame_fits(squares[place], np.bincount(patterns.phones[mask], minlength=phones))
            hypotheses = decoder_of[model.decoder].hypotheses(fits, block.bounds)
            parts.append(Sequences(hypotheses.frames.astype(np.float16), hypotheses.bounds))
    arrays = {"patterns": masks.sum(axis=1)}
    for index, parts in enumerate(found):
        arrays[f"hypotheses {index}"], arrays[f"bounds {index}"] = vars(Sequences.joined(parts)).values()
    return Result(arrays)


def decode(job: DecodePatterns, store: Store) -> Result:
    tested, searches = load_speech(job.speech, store), [store.arrays(search.key) for search in job.searches]
    assert tested
    decoder = _decoder(job.decoder, job.decoding, store)
    vocabulary = list(read_lexicon(store, job.decoding.dictionary))
    parts = [
        Sequences(part[f"hypotheses {job.model}"].astype(np.float32), part[f"bounds {job.model}"])
        for part in searches
    ]
    hypotheses, column = Sequences.joined(parts), {word: place for place, word in enumerate(vocabulary)}
    phones, patterns = len(job.decoding.phones), searches[0]["patterns"][job.model]
    scores = decoder.nats * decoder.scores(hypotheses)
    return ranked(
        tested,
        scores,
        softened(scores),
        vocabulary,
        phone_rank=[
            decoder.phone_rank(steps, column[word], phones)
            for steps, word in zip(hypotheses, tested.clips.word, strict=True)
        ],
        patterns=np.full(len(hypotheses), patterns),
        comparisons=patterns * THIRDS * tested.clips.sequences.lengths,
    )


class _Database(NamedTuple):
    patterns: Patterns  # projected
    projection: np.ndarray
    sources: np.ndarray  # the input that each pattern came from
    first_clips: np.ndarray  # of each input


def _database(sets: Sequence[Input], support_sets: int, store: Store) -> _Database:
    """All the inputs' patterns, under the metric that the support's give."""
    inputs = [store.arrays(each.key) for each in sets]
    parts = [Patterns(*(part[name] for name in Patterns._fields)) for part in inputs]
    first_clips = bounds_of(int(part["clip_count"]) for part in inputs)
    support = Patterns.joined(parts[:support_sets], first_clips)
    if not len(support.phones):
        raise InputError("none of the support speakers' recordings aligned, so there are no patterns")
    projection, patterns = metric(support), Patterns.joined(parts, first_clips)
    sources = np.arange(len(parts)).repeat([len(part.phones) for part in parts])
    return _Database(
        patterns._replace(vectors=patterns.vectors @ projection), projection, sources, first_clips
    )


def _kept(
    job: SearchPatterns, model: PatternModel, patterns: Patterns, sources: np.ndarray, store: Store
) -> np.ndarray:
    kept = np.isin(sources, model.sources)
    if model.pruning != "none":
        record = np.zeros((3, kept.sum()))
        for rating, place in model.ratings:
            record += store.arrays(job.ratings[rating].key)[f"{model.decoder} {place}"]
        kept[kept] = survivors(record, patterns.phones[kept], model.pruning, model.share, job.seed)
    return kept


def _handicaps(kept: np.ndarray, is_support: np.ndarray) -> np.ndarray:
    has_own = (kept & ~is_support).any(axis=1, keepdims=True)
    return np.where(kept, STRANGER * (is_support & has_own), FAR).astype(np.float32)


def _decoder(name: str, decoding: Decoding, store: Store) -> Decoder:
    index = {phone: place for place, phone in enumerate(decoding.phones)}
    dictionary = read_lexicon(store, decoding.dictionary)
    spellings = [[[index[phone] for phone in way] for way in ways] for ways in dictionary.values()]
    if name == "dtw":
        return Dtw(spellings, len(index))
    return Mwld(spellings, len(index), decoding.mwld, decoding.step)

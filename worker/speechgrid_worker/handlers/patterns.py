"""The jobs of a pattern recogniser: cut patterns, learn their usefulness, and search them for words.

A model is named by the pattern jobs that it is made of, a decoder, and how it is pruned. Jobs that
measure distances serve many models at once.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.patterns import (
    CollectRankings,
    CutPatterns,
    Decoding,
    PatternModel,
    RatePatterns,
    SearchPatterns,
    record_name,
)
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.handlers.loading import Loaded, front_end_of, load_speech
from speechgrid_worker.handlers.ranking import ranked
from speechgrid_worker.models.decoders import Decoder, Dtw, Mwld, frame_fits
from speechgrid_worker.models.patterns import FAR, THIRDS, PatternIndex, Patterns, metric
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of
from speechgrid_worker.models.usefulness import learn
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
    patterns, projection, sources, first_clips = load_database(job.patterns, job.support, store)
    part, phones = job.part, len(job.decoding.phones)
    kept = np.array([np.isin(sources, model) for model in job.models])
    index = PatternIndex(patterns, phones, _handicaps(kept, sources < job.support))
    decoders = {name: load_decoder(name, job.decoding, store) for name in job.decoders}
    records = {name: np.zeros((len(kept), 3, len(sources))) for name in decoders}

    spoken, words = load_words([job.patterns[part]], job.decoding, store)
    clips = first_clips[part] + store.arrays(job.patterns[part].key)["word_clips"]
    done = 0
    for block in spoken.blocks(BLOCK_CELLS // len(kept) // 2):
        here, done = slice(done, done + len(block)), done + len(block)
        neighbours = index.nearest(block.frames @ projection, clips[here].repeat(block.lengths))
        for model, (squares, found) in enumerate(zip(*neighbours, strict=True)):
            fits = frame_fits(squares, np.bincount(patterns.phones[kept[model]], minlength=phones))
            for name, decoder in decoders.items():
                records[name][model] += learn(decoder, fits, found, block.bounds, words[here], len(sources))
    return Result(
        {
            record_name(name, model): record[model][:, kept[model]].astype(np.float32)
            for name, record in records.items()
            for model in range(len(kept))
        }
    )


def search(job: SearchPatterns, store: Store) -> Result:
    """It decodes too, as the hypotheses are a thousand times the size of the rankings."""
    loaded = load_speech(job.speech, store)
    assert loaded
    rows = np.arange(job.first, job.stop)
    tested = Loaded(loaded.cuts.take(rows), normalised(loaded.clips, job.normalise).take(rows))
    decoders = {
        name: load_decoder(name, job.decoding, store) for name in {model.decoder for model in job.models}
    }
    vocabulary = list(read_lexicon(store, job.decoding.dictionary))
    column = {word: place for place, word in enumerate(vocabulary)}
    words = [column[word] for word in tested.clips.word.tolist()]

    results = []
    heard = _hypotheses(job, tested.clips.sequences, decoders, store)
    for model, (hypotheses, patterns) in zip(job.models, heard, strict=True):
        decoder = decoders[model.decoder]
        scores = decoder.nats * decoder.scores(hypotheses)
        columns: dict[str, Any] = {
            "phone_rank": [
                decoder.phone_rank(steps, word, len(job.decoding.phones))
                for steps, word in zip(hypotheses, words, strict=True)
            ],
            "patterns": np.full(len(words), patterns),
            "comparisons": patterns * THIRDS * tested.clips.sequences.lengths,
        }
        results.append(ranked(tested, scores, softened(scores), vocabulary, **columns))
    table = pa.concat_tables(pa.table(result.table) for result in results)
    return Result(table=table, summary={"words": len(words), "tallies": [each.tallies for each in results]})


def collect(job: CollectRankings, store: Store) -> Result:
    tables, tallies = [], []
    for each in job.searches:
        summary = store.summary(each.key)
        tables.append(store.table(each.key).slice(job.model * summary["words"], summary["words"]))
        tallies.append(summary["tallies"][job.model])
    right = {name: tuple(np.sum([each[name] for each in tallies], axis=0).tolist()) for name in tallies[0]}
    table = pa.concat_tables(tables, promote_options="default")
    return Result(table=table, summary={"right": right["top1"][0]}, tallies=right)


def _hypotheses(
    job: SearchPatterns, frames: Sequences, decoders: Mapping[str, Decoder], store: Store
) -> Iterator[tuple[Sequences, int]]:
    """Each model's hypotheses, and its number of patterns."""
    patterns, projection, sources, _ = load_database(job.patterns, job.support, store)
    phones, masks = len(job.decoding.phones), [_kept(model, sources, store) for model in job.models]
    counts = [np.bincount(patterns.phones[mask], minlength=phones) for mask in masks]
    distinct = {mask.tobytes(): mask for mask in masks}  # the decoders of an unpruned model share one
    places = [list(distinct).index(mask.tobytes()) for mask in masks]
    index = PatternIndex(
        patterns, phones, _handicaps(np.array(list(distinct.values())), sources < job.support)
    )

    found: list[list[Sequences]] = [[] for _ in job.models]
    for block in frames.blocks(2 * BLOCK_CELLS // len(distinct)):
        squares = index.nearest(block.frames @ projection).squares
        for model, count, place, parts in zip(job.models, counts, places, found, strict=True):
            hypotheses = decoders[model.decoder].hypotheses(frame_fits(squares[place], count), block.bounds)
            parts.append(Sequences(hypotheses.frames.astype(np.float16), hypotheses.bounds))  # to save memory
    for parts, count in zip(found, counts, strict=True):
        whole = Sequences.joined(parts)
        yield Sequences(whole.frames.astype(np.float32), whole.bounds), count.sum()


class Database(NamedTuple):
    patterns: Patterns  # projected
    projection: np.ndarray
    sources: np.ndarray  # the input that each pattern came from
    first_clips: np.ndarray  # of each input


def load_database(sets: Sequence[Input], support_sets: int, store: Store) -> Database:
    """All the inputs' patterns, under the metric that the support's give."""
    inputs = [store.arrays(each.key) for each in sets]
    parts = [Patterns(*(part[name] for name in Patterns._fields)) for part in inputs]
    first_clips = bounds_of(int(part["clip_count"]) for part in inputs)
    support = Patterns.joined(parts[:support_sets], first_clips)
    if not len(support.phones):
        raise InputError("none of the support speakers' recordings aligned, so there are no patterns")
    projection, patterns = metric(support), Patterns.joined(parts, first_clips)
    sources = np.arange(len(parts)).repeat([len(part.phones) for part in parts])
    return Database(
        patterns._replace(vectors=patterns.vectors @ projection), projection, sources, first_clips
    )


def load_words(sets: Sequence[Input], decoding: Decoding, store: Store) -> tuple[Sequences, np.ndarray]:
    """The frames of the words that these sets kept to learn from, and the words' places in the dictionary."""
    parts = [store.arrays(each.key) for each in sets]
    column = {word: place for place, word in enumerate(read_lexicon(store, decoding.dictionary))}
    words = np.array([column[word] for part in parts for word in part["words"].tolist()], int)
    return Sequences.joined([Sequences(part["word_frames"], part["word_bounds"]) for part in parts]), words


def _kept(model: PatternModel, sources: np.ndarray, store: Store) -> np.ndarray:
    kept = np.isin(sources, model.sources)
    if model.pruned:
        pruning, mask = model.pruned
        kept[kept] = store.arrays(pruning.key)[mask]
    return kept


def _handicaps(kept: np.ndarray, is_support: np.ndarray) -> np.ndarray:
    has_own = (kept & ~is_support).any(axis=1, keepdims=True)
    return np.where(kept, STRANGER * (is_support & has_own), FAR).astype(np.float32)


def load_decoder(name: str, decoding: Decoding, store: Store) -> Decoder:
    index = {phone: place for place, phone in enumerate(decoding.phones)}
    dictionary = read_lexicon(store, decoding.dictionary)
    spellings = [[[index[phone] for phone in way] for way in ways] for ways in dictionary.values()]
    if name == "dtw":
        return Dtw(spellings, len(index))
    return Mwld(spellings, len(index), decoding.mwld, decoding.step)

"""The jobs of a pattern recogniser: cut patterns, learn their usefulness, search them, and decode.

A model is named by the pattern jobs that it is made of, a decoder, and how it is pruned. Jobs that
measure distances serve many models at once.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Result, Task
from speechgrid_worker.handlers.ranking import ranked
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.decoders import Decoder, Dtw, Mwld, frame_fits
from speechgrid_worker.models.patterns import FAR, THIRDS, Patterns, metric, nearest
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of
from speechgrid_worker.models.usefulness import learn, survivors

BLOCK_CELLS = 1 << 17  # models times frames in one search, which bounds its memory
STRANGER = 0.1  # added to a support pattern's squared distance in a model that has the target's own too


def cut(task: Task) -> Result:
    """A set's patterns, and the frames of its words that usefulness can be learnt from."""
    clips, aligned = Clips.from_arrays(*task.inputs["clips"]), task.inputs["alignment"][0]
    data, scale = clips.sequences, task.params["frames_per_aligned_frame"]

    def rows(clip: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.minimum(data.bounds[clip] + (times * scale).astype(int), data.bounds[clip + 1] - 1)

    index = {phone: place for place, phone in enumerate(task.params["phones"])}
    phone_of_unit = np.array([index.get(unit, -1) for unit in aligned["units"].tolist()])
    segments = aligned["phones"]
    clip, unit, start, end = segments[phone_of_unit[segments[:, 1]] >= 0].T
    middles = start[:, None] + (end - start)[:, None] * (np.arange(THIRDS) + 0.5) / THIRDS
    patterns = Patterns(data.frames[rows(clip[:, None], middles)], phone_of_unit[unit], clip)

    transcripts, wanted = [text.split("\t") for text in clips.word.tolist()], set(task.params["words"])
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


def rate(task: Task) -> Result:
    """R, P and U of each model's patterns, from recognising the words of one pattern job."""
    patterns, projection, sources, first_clips = _database(task)
    part, phones = task.params["part"], len(task.params["phones"])
    own = task.inputs["patterns"][part]
    kept = np.array([np.isin(sources, model) for model in task.params["models"]])
    handicaps = _handicaps(kept, sources < task.params["support"])
    decoders = {name: _decoder(name, task.params) for name in task.params["decoders"]}
    records = {name: np.zeros((len(kept), 3, len(sources))) for name in decoders}

    column = {word: place for place, word in enumerate(task.params["lexicon"]["words"])}
    words = np.array([column[word] for word in own["words"].tolist()])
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


def search(task: Task) -> Result:
    """Every model's hypotheses for a run of the test words."""
    patterns, projection, sources, _ = _database(task)
    models, phones = task.params["models"], len(task.params["phones"])
    data = Clips.from_arrays(*task.inputs["clips"]).sequences.take(np.arange(*task.params["words"]))
    masks = np.array([_kept(task, model, patterns, sources) for model in models])
    distinct = {mask.tobytes(): mask for mask in masks}  # the decoders of an unpruned model share one
    places = [list(distinct).index(mask.tobytes()) for mask in masks]
    handicaps = _handicaps(np.array(list(distinct.values())), sources < task.params["support"])
    decoder_of = {name: _decoder(name, task.params) for name in {model["decoder"] for model in models}}

    found: list[list[Sequences]] = [[] for _ in models]
    for block in data.blocks(2 * BLOCK_CELLS // len(distinct)):
        squares = nearest(block.frames @ projection, patterns, phones, handicaps).squares
        for model, mask, place, parts in zip(models, masks, places, found, strict=True):
            fits = frame_fits(squares[place], np.bincount(patterns.phones[mask], minlength=phones))
            hypotheses = decoder_of[model["decoder"]].hypotheses(fits, block.bounds)
            parts.append(Sequences(hypotheses.frames.astype(np.float16), hypotheses.bounds))
    arrays = {"patterns": masks.sum(axis=1)}
    for index, parts in enumerate(found):
        arrays[f"hypotheses {index}"], arrays[f"bounds {index}"] = vars(Sequences.joined(parts)).values()
    return Result(arrays)


def decode(task: Task) -> Result:
    """One cell of the table: one model's ranking of the dictionary for each test word."""
    clips = Clips.from_arrays(*task.inputs["clips"])
    model, searches = task.params["model"], task.inputs["searches"]
    decoder, vocabulary = _decoder(task.params["decoder"], task.params), task.params["lexicon"]["words"]
    parts = [
        Sequences(part[f"hypotheses {model}"].astype(np.float32), part[f"bounds {model}"])
        for part in searches
    ]
    hypotheses, column = Sequences.joined(parts), {word: place for place, word in enumerate(vocabulary)}
    phones, patterns = len(task.params["phones"]), searches[0]["patterns"][model]
    return ranked(
        clips,
        decoder.nats * decoder.scores(hypotheses),
        vocabulary,
        phone_rank=[
            decoder.phone_rank(steps, column[word], phones)
            for steps, word in zip(hypotheses, clips.word, strict=True)
        ],
        patterns=np.full(len(clips), patterns),
        comparisons=patterns * THIRDS * clips.sequences.lengths,
    )


class _Database(NamedTuple):
    patterns: Patterns  # projected
    projection: np.ndarray
    sources: np.ndarray  # the input that each pattern came from
    first_clips: np.ndarray  # of each input


def _database(task: Task) -> _Database:
    """All the inputs' patterns, under the metric that the support's give."""
    inputs = task.inputs["patterns"]
    parts = [Patterns(*(part[name] for name in Patterns._fields)) for part in inputs]
    first_clips = bounds_of(int(part["clip_count"]) for part in inputs)
    support = Patterns.joined(parts[: task.params["support"]], first_clips)
    if not len(support.phones):
        raise InputError("none of the support speakers' recordings aligned, so there are no patterns")
    projection, patterns = metric(support), Patterns.joined(parts, first_clips)
    sources = np.arange(len(parts)).repeat([len(part.phones) for part in parts])
    return _Database(
        patterns._replace(vectors=patterns.vectors @ projection), projection, sources, first_clips
    )


def _kept(task: Task, model: Mapping[str, Any], patterns: Patterns, sources: np.ndarray) -> np.ndarray:
    kept = np.isin(sources, model["sources"])
    if model["pruning"] != "none":
        record = np.zeros((3, kept.sum()))
        for job, place in model["records"]:
            record += task.inputs["records"][job][f"{model['decoder']} {place}"]
        kept[kept] = survivors(
            record, patterns.phones[kept], model["pruning"], model["share"], task.params["seed"]
        )
    return kept


def _handicaps(kept: np.ndarray, is_support: np.ndarray) -> np.ndarray:
    has_own = (kept & ~is_support).any(axis=1, keepdims=True)
    return np.where(kept, STRANGER * (is_support & has_own), FAR).astype(np.float32)


def _decoder(name: str, params: Mapping[str, Any]) -> Decoder:
    spellings, phones = params["lexicon"]["spellings"], len(params["phones"])
    return (
        Dtw(spellings, phones) if name == "dtw" else Mwld(spellings, phones, params["mwld"], params["step"])
    )

"""The jobs that train phone models from transcripts, and align with them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from speechgrid_coordinator.corpora.corpus import Lexicon, Utterance
from speechgrid_coordinator.studies.recognisers import Recogniser
from speechgrid_coordinator.studies.speech import Clip, Frames, speaker_sets
from speechgrid_shared.jobs import Job
from speechgrid_shared.training import PHONE_MIXTURES, phone_passes

SHARD_SECONDS = 600.0
PIECE_SECONDS = 20.0  # a longer recording is cut between words, where its timings say that they are
LONGEST_CLIP = 180.0  # seconds; aligning takes time and memory by the square of the length
SECONDS_PER_HOUR_AND_PASS = 1.5

PHONE_SETTINGS = {
    "mixtures": PHONE_MIXTURES,
    "silence": True,
    "fmllr": True,
    "self_training": True,
    "context": True,
}


def sentence_clips(utterances: Iterable[Utterance]) -> list[Clip]:
    """What phone models learn from: whole utterances, or pieces of the long ones."""
    pieces = (piece for utterance in utterances if utterance.words for piece in _pieces(utterance))
    return [piece for piece in pieces if piece.seconds <= LONGEST_CLIP]


def phones_of(lexicon: Lexicon) -> list[str]:
    return sorted({phone for ways in lexicon.values() for way in ways for phone in way})


def lexicon_for(clips: Iterable[Clip], lexicon: Lexicon) -> Lexicon:
    return {word: lexicon[word] for clip in clips for word in clip.words if word in lexicon}


def phone_model(
    clips: Sequence[Clip],
    frames: Frames,
    lexicon: Lexicon,
    label: str,
    settings: dict[str, Any] = PHONE_SETTINGS,
) -> Job:
    """Each pass is a job for every shard and one that adds them up. A single shard needs no such relay."""
    shards, phones = speaker_sets(clips, SHARD_SECONDS), phones_of(lexicon)
    sets = [frames.gathered(shard) for shard in shards]
    lexicons = [lexicon_for(shard, lexicon) for shard in shards]
    passes = phone_passes(settings["mixtures"], adapt=settings["fmllr"], context=settings["context"])
    if len(shards) == 1:
        return Recogniser("phone-hmm", {**settings, "phones": phones}, lexicons[0]).training(sets, label)

    model: list[Job] = []
    observed: list[Job] = []
    for number, step in enumerate(passes, 1):
        common, name = {"pass": step, "phones": phones}, f"{label}, pass {number} of {len(passes)}"
        observed = [
            Job(
                "observe",
                {**common, "lexicon": lexicons[index], "silence": settings["silence"]},
                {"clips": [sets[index]], "model": model, "before": observed[index : index + 1]},
                stage="train",
                label=f"{name}, shard {index + 1}",
                cost=_cost(shard) * (1 if step.realign else 0.3),
            )
            for index, shard in enumerate(shards)
        ]
        model = [
            Job(
                "update", common, {"observed": observed, "model": model}, stage="train", label=name, cost=0.05
            )
        ]
    return model[0]


def alignment(model: Job, clips: Sequence[Clip], frames: Frames, lexicon: Lexicon) -> Job:
    inputs = {"model": [model], "clips": [frames.gathered(clips)]}
    label = f"{len(clips)} recordings from {clips[0].utterance.id}"
    return Job(
        "align",
        {"lexicon": lexicon_for(clips, lexicon)},
        inputs,
        stage="align",
        label=label,
        cost=2 * _cost(clips),
    )


def _cost(clips: Iterable[Clip]) -> float:
    return sum(clip.seconds for clip in clips) / 3600 * SECONDS_PER_HOUR_AND_PASS


def _pieces(utterance: Utterance) -> Iterator[Clip]:
    start, first, spans = utterance.start, 0, utterance.word_spans
    for index in range(1, len(spans)):
        cut = (spans[index - 1].end + spans[index].start) / 2
        if cut - start > PIECE_SECONDS and utterance.end - cut > PIECE_SECONDS / 4:
            yield Clip(utterance, start, cut, utterance.words[first:index])
            start, first = cut, index
    yield Clip(utterance, start, utterance.end, utterance.words[first:])

"""Forced alignment as a stage of a plan: utterances go in with transcripts and come out with timings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Corpus, Lexicon, Span, Utterance
from speechgrid_coordinator.corpora.dictionary import pronunciations
from speechgrid_coordinator.outcome import Plan, Unfinished
from speechgrid_coordinator.studies.features import Features
from speechgrid_coordinator.studies.phones import (
    LONGEST_CLIP,
    PHONE_SETTINGS,
    SHARD_SECONDS,
    alignment,
    phone_model,
    sentence_clips,
)
from speechgrid_coordinator.studies.speech import Clip, Frames, speaker_sets, with_rate
from speechgrid_shared.errors import SettingError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

# Deltas and phonetic context both recognise better, but let a phone spread over its neighbours' frames.
FEATURES, MODEL = {"deltas": 0}, {"context": False, "mixtures": 8}
LEAST_SPEECH = 60.0  # seconds; from less, a flat start finds no phones and its timings are noise
LEAST_KNOWN = 0.5  # share of the spoken words that must have a pronunciation


class Aligned(NamedTuple):
    utterances: list[Utterance]
    failed: dict[str, str]  # each recording that did not align, and why


def failure_notes(failed: Mapping[str, str]) -> list[str]:
    listed = "; ".join(
        f"{', '.join(name for name in failed if failed[name] == cause)} ({cause})"
        for cause in dict.fromkeys(failed.values())
    )
    return [f"Recordings that did not align are left out, {len(failed)} in all: {listed}."] if failed else []


def too_long(utterances: Iterable[Utterance]) -> dict[str, str]:
    return {
        each.id: f"longer than {LONGEST_CLIP:.0f} s" for each in utterances if each.seconds > LONGEST_CLIP
    }


def misfits(job: Job, store: Store) -> dict[str, str]:
    """The recordings that a finished alignment job gave up on."""
    recordings, failed = job.inputs["clips"][0].params["recording"], store.arrays(job.key)["failed"]
    return dict.fromkeys(compress(recordings, failed), "the audio does not fit the transcript")


def spoken_lexicon(corpora: Sequence[Corpus], dictionary: Path | None, extra: Iterable[str] = ()) -> Lexicon:
    """The pronunciations of all that the corpora say. A few unknown words are left to the filler."""
    said = Counter(word for corpus in corpora for utterance in corpus.utterances for word in utterance.words)
    lexicon = pronunciations([*said, *extra], corpora, dictionary)
    missing = [word for word, _ in said.most_common() if word not in lexicon]
    if sum(said[word] for word in missing) > (1 - LEAST_KNOWN) * said.total():
        cause = f"most spoken words have no pronunciation, such as {', '.join(missing[:5])}"
        raise SettingError(f"{cause}; give a 'dictionary' for this language", "dictionary")
    return lexicon


def check_enough(training: Iterable[Clip], remedy: str, *keys: str) -> None:
    if (seconds := sum(clip.seconds for clip in training)) < LEAST_SPEECH:
        raise SettingError(
            f"{seconds:.0f} s of transcribed speech is too little to train an aligner; {remedy}", *keys
        )


def align(
    wanted: Sequence[Utterance], corpora: Sequence[Corpus], dictionary: Path | None, store: Store
) -> Plan[Aligned]:
    """Train phone models on the corpora's transcripts, and align the wanted utterances of theirs."""
    lexicon = spoken_lexicon(corpora, dictionary)
    training = [clip for corpus in corpora for clip in sentence_clips(corpus.utterances)]
    clips = [
        Clip.whole(utterance) for utterance in wanted if utterance.words and utterance.seconds <= LONGEST_CLIP
    ]
    if not clips:
        raise SettingError(
            f"no recording has a transcript and at most {LONGEST_CLIP:.0f} s to align", "corpus"
        )
    check_enough(training, "`coordinator align --train-on OTHER_CORPUS` learns from more", "corpus")
    frames = Frames(training, with_rate(Features.model_validate(FEATURES), *corpora))
    frames.add(clips)
    model = phone_model(training, frames, lexicon, "aligner", PHONE_SETTINGS | MODEL)
    shards = speaker_sets(clips, SHARD_SECONDS)
    jobs = [alignment(model, shard, frames, lexicon) for shard in shards]
    yield jobs
    found = read_alignments(shards, jobs, frames.front_end, store)
    return Aligned(found.utterances, too_long(wanted) | found.failed)


def with_word_timings(
    corpus: Corpus, dictionary: Path | None, store: Store
) -> Plan[tuple[Corpus, list[str]]]:
    """The corpus with its words placed in time, and the notes that its reader needs."""
    untimed = [each for each in corpus.utterances if len(each.words) > 1 and not each.word_spans]
    if not untimed:
        return corpus, []
    aligned = yield from align(untimed, [corpus], dictionary, store)
    timed = {utterance.id: utterance for utterance in aligned.utterances}
    utterances = tuple(timed.get(utterance.id, utterance) for utterance in corpus.utterances)
    note = f"The word timings of {len(timed)} recordings are model-labelled, by forced alignment."
    return replace(corpus, utterances=utterances), [note, *failure_notes(aligned.failed)]


def read_alignments(
    shards: Sequence[Sequence[Clip]], jobs: Sequence[Job], front_end: FrontEnd, store: Store
) -> Aligned:
    aligned = Aligned([], {})
    for shard, job in zip(shards, jobs, strict=True):
        if not store.has(job.key):
            raise Unfinished("the alignment that it rests on failed")
        arrays = store.arrays(job.key)
        units = arrays["units"].tolist()
        words, phones = (_by_clip(arrays[name].tolist(), len(shard)) for name in ("words", "phones"))
        aligned.failed.update(misfits(job, store))
        for index, clip in compress(enumerate(shard), ~arrays["failed"]):
            word_spans = tuple(_spans(words[index], clip.words, clip, front_end))
            phone_spans = tuple(_spans(phones[index], units, clip, front_end))
            timed = replace(clip.utterance, words=clip.words, word_spans=word_spans, phone_spans=phone_spans)
            aligned.utterances.append(timed)
    return aligned


def _by_clip(rows: list[list[int]], clips: int) -> list[list[list[int]]]:
    grouped: list[list[list[int]]] = [[] for _ in range(clips)]
    for clip, *segment in rows:
        grouped[clip].append(segment)
    return grouped


def _spans(
    segments: list[list[int]], labels: Sequence[str], clip: Clip, front_end: FrontEnd
) -> Iterator[Span]:
    for label, first, last in segments:
        start, end = (
            min(round(clip.start + frame * front_end.step_samples / front_end.rate, 4), clip.end)
            for frame in (first, last)
        )
        yield Span(labels[label], start if first else clip.start, end)

"""Decode running speech, and choose the language model's weight and the insertion penalty."""

import time
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from itertools import product

import numpy as np
from rapidfuzz.distance import Levenshtein

from speechgrid_shared.hypotheses import hypotheses_table
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.decoding import ChooseWeights, Decode, Recogniser, TryWeights
from speechgrid_shared.lexicons import read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.continuous.transcriber import Lattices, Transcriber
from speechgrid_worker.continuous.weights import PENALTIES, WEIGHTS, best_weights, words_in
from speechgrid_worker.handlers.loading import front_end_of, load_speech
from speechgrid_worker.handlers.transcription import cost_since
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.search.decoder import Decoder


def try_weights(job: TryWeights, store: Store) -> Result:
    loaded = load_speech(job.speech, store)
    transcriber = _searching_with(_transcriber(job.recogniser, store), job.first_weight, 0)
    errors = np.zeros((len(Lattices._fields), len(WEIGHTS), len(PENALTIES)), np.int64)
    numbers = transcriber.decoder.graph.language_model.index
    for clips, passes in _by_speaker(transcriber, loaded.clips) if loaded else ():
        for at, transcript in enumerate(clips.word.tolist()):
            said = [numbers.get(word, -1) for word in transcript.split("\t")]
            for (own, lattices), (row, weight), (column, penalty) in product(
                enumerate(passes), enumerate(WEIGHTS), enumerate(PENALTIES)
            ):
                errors[own, row, column] += Levenshtein.distance(
                    said, lattices[at].best_words(weight, penalty).tolist()
                )
    return Result({"errors": errors})


def choose_weights(job: ChooseWeights, store: Store) -> Result:
    errors = np.sum([store.arrays(trial.key)["errors"] for trial in job.trials], axis=0)
    return Result(summary=dict(zip(Lattices._fields, map(best_weights, errors), strict=True)))


def decode(job: Decode, store: Store) -> Result:
    loaded, weights = load_speech(job.speech, store), store.summary(job.weights.key)
    assert loaded, "every test shard has cuts"
    transcriber = _searching_with(_transcriber(job.recogniser, store), *weights["adapted"])
    vocabulary, step = (
        transcriber.decoder.graph.language_model.words,
        front_end_of(job.speech.shards[0], store).step,
    )
    began, heard, unadapted = time.process_time(), {}, {}
    for clips, passes in _by_speaker(transcriber, loaded.clips):
        for name, first, second in zip(clips.recording.tolist(), *passes, strict=True):
            unadapted[name] = words_in(first, vocabulary, step, *weights["unadapted"])
            heard[name] = words_in(second, vocabulary, step, *weights["adapted"])
    parts = (job.recogniser.model, job.recogniser.language_model)
    size = sum(part.size for each in parts for part in store.receipt(each.key).parts.values())
    cost = cost_since(began, float((loaded.clips.end - loaded.clips.start).sum()), size / 1e6)
    return Result(table=hypotheses_table(heard, unadapted), summary=cost)


def _searching_with(transcriber: Transcriber, weight: float, penalty: float) -> Transcriber:
    tuned, search = copy(transcriber), transcriber.decoder.settings
    tuned.decoder = Decoder(
        transcriber.decoder.graph, search._replace(lm_weight=weight, insertion_penalty=penalty)
    )
    return tuned


def _by_speaker(transcriber: Transcriber, clips: Clips) -> Iterator[tuple[Clips, Lattices]]:
    for own in map(clips.take, groups_of(clips.speaker).values()):
        yield own, transcriber.transcribe(own.unlabelled())


def _transcriber(recogniser: Recogniser, store: Store) -> Transcriber:
    keys = (part.key for part in (recogniser.model, recogniser.lexicon, recogniser.language_model))
    return _built(store.url, *keys, recogniser.normalise)


@lru_cache(maxsize=1)  # the next job most likely wants the same graph
def _built(url: str, model: str, lexicon: str, language_model: str, normalise: str) -> Transcriber:
    store = Store(url)
    ngrams = LanguageModel.from_arrays(store.arrays(language_model))
    return Transcriber(dict(store.arrays(model)), read_lexicon(store, Input(lexicon)), ngrams, normalise)

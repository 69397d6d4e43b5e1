"""Greedy decoding of Whisper, without timestamps, as transformers does by default."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers.decoders import ByteLevel

from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.chunks import split_at_pauses
from speechgrid_worker.pretrained.description import Description
from speechgrid_worker.pretrained.interfaces import Transcript
from speechgrid_worker.pretrained.vocabulary import language_token, whisper_languages
from speechgrid_worker.pretrained.whisper import WhisperDecoder, WhisperEncoder

# Whisper's own test of a chunk without speech: both must hold.
NO_SPEECH_PROBABILITY = 0.6
DOUBTFUL_LOG_PROBABILITY = -1.0

SPACE = "Ġ"  # as byte-level BPE writes it


class WhisperTranscriber:
    def __init__(self, arrays: Arrays, description: Description):
        assert description.whisper
        self.rate, self.size_mb = description.rate, description.size_mb
        self._config, self._tokens = description.whisper, description.tokens
        self._encoder = WhisperEncoder(arrays, description)
        self._decoder = WhisperDecoder(arrays, self._config)
        self._languages = list(whisper_languages(self._tokens).values())
        self._end, self._start, self._transcribe, self._no_timestamps = (
            self._tokens.index(f"<|{name}|>")
            for name in ("endoftext", "startoftranscript", "transcribe", "notimestamps")
        )
        self._no_speech = self._no_timestamps - 1  # its name differs between releases
        self._suppressed = np.arange(self._config.vocab_size) > self._end
        self._suppressed[self._config.suppress_tokens or []] = True

    def transcribe(self, clips: Sequence[np.ndarray], language: str | None = None) -> list[Transcript]:
        """Without `language`, it is detected in each chunk."""
        token = language_token(self._tokens, language) if language else None
        return [self._transcript(samples, token) for samples in clips]

    def _transcript(self, samples: np.ndarray, language: int | None) -> Transcript:
        words: list[tuple[str, float]] = []
        for start, end in split_at_pauses(samples, self.rate, self._encoder.longest, self._encoder.step):
            words += self._words(*self._decode(samples[start:end], language))
        return Transcript([word for word, _ in words], None, None, [confidence for _, confidence in words])

    def _decode(self, samples: np.ndarray, language: int | None) -> tuple[list[int], list[float]]:
        """The tokens of one chunk, and their log probabilities."""
        advance = self._decoder.start(self._encoder.padded_states(samples, self._config.encoder_layers)[-1])
        logits = advance(self._start)
        no_speech = np.exp(_log_probability(logits, self._no_speech))
        prompt = [self._start]
        if self._languages:
            prompt += [language or self._languages[logits[self._languages].argmax()], self._transcribe]
        prompt.append(self._no_timestamps)
        for token in prompt[1:]:
            logits = advance(token)
        logits[self._config.begin_suppress_tokens or []] = -np.inf

        tokens, scores = [], []
        for _ in range(self._config.max_target_positions - len(prompt)):
            logits[self._suppressed] = -np.inf
            tokens.append(int(logits.argmax()))
            scores.append(_log_probability(logits, tokens[-1]))
            if tokens[-1] == self._end:
                break
            logits = advance(tokens[-1])
        if no_speech > NO_SPEECH_PROBABILITY and np.mean(scores) < DOUBTFUL_LOG_PROBABILITY:
            return [], []
        return tokens, scores

    def _words(self, tokens: list[int], scores: list[float]) -> Iterator[tuple[str, float]]:
        texts = [self._tokens[token] for token in tokens if token != self._end]
        starts = [n for n, text in enumerate(texts) if n == 0 or text.startswith(SPACE)]
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            confidence = float(np.exp(np.mean(scores[start:end])))
            for word in ByteLevel().decode(texts[start:end]).split():
                yield word, confidence


def _log_probability(logits: np.ndarray, token: int) -> float:
    shifted = logits - logits.max()
    return float(shifted[token] - np.log(np.exp(shifted).sum()))

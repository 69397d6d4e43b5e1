"""Greedy decoding of Whisper.

A clip that fits the model's 30 seconds is decoded without timestamps, as transformers does by default. A
longer one is decoded with them, since the model may stop early in a chunk, and only they tell where.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers.decoders import ByteLevel

from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.chunks import first_chunk_length
from speechgrid_worker.pretrained.description import Description
from speechgrid_worker.pretrained.interfaces import Transcript
from speechgrid_worker.pretrained.silence import judged_empty, sounds_empty
from speechgrid_worker.pretrained.vocabulary import language_token, whisper_languages
from speechgrid_worker.pretrained.whisper import WhisperDecoder, WhisperEncoder

SPACE = "Ġ"  # as byte-level BPE writes it
LATEST_FIRST_TIMESTAMP = 50  # frames
SLACK_SECONDS = 2  # a timestamp this near an edge of a chunk stands for that edge


class WhisperTranscriber:
    def __init__(self, arrays: Arrays, description: Description):
        assert description.whisper
        self.rate, self.size_mb = description.rate, description.size_mb
        self._config, self._tokens = description.whisper, description.tokens
        self._encoder = WhisperEncoder(arrays, description)
        self._decoder = WhisperDecoder(arrays, self._config)
        self._languages = list(whisper_languages(self._tokens).values())

        # The vocabulary runs: text, the end of the text, other special tokens, a timestamp for each frame.
        self._end, self._start, self._transcribe, self._no_timestamps = (
            self._tokens.index(f"<|{name}|>")
            for name in ("endoftext", "startoftranscript", "transcribe", "notimestamps")
        )
        self._no_speech = self._no_timestamps - 1  # its name differs between releases
        self._time_zero = self._no_timestamps + 1
        self._suppressed = [*(self._config.suppress_tokens or ()), *range(self._end + 1, self._time_zero)]

    def transcribe(self, clips: Sequence[np.ndarray], language: str | None = None) -> list[Transcript]:
        """Without `language`, it is detected in each chunk."""
        token = language_token(self._tokens, language) if language else None
        return [self._transcript(samples, token) for samples in clips]

    def _transcript(self, samples: np.ndarray, language: int | None) -> Transcript:
        longest = self._encoder.longest
        timestamps = len(samples) > longest
        words: list[tuple[str, float]] = []
        while len(samples):
            chunk = samples[: first_chunk_length(samples, self.rate, longest, self._encoder.step)]
            tokens, scores = self._decode(chunk, language, timestamps)
            kept, heard = self._progress(tokens, len(chunk))
            words += self._words(tokens[:kept], scores[:kept])
            samples = samples[heard:]
        return Transcript([word for word, _ in words], None, None, [confidence for _, confidence in words])

    def _decode(
        self, samples: np.ndarray, language: int | None, timestamps: bool
    ) -> tuple[list[int], list[float]]:
        """The tokens of one chunk, and their log probabilities. A chunk without speech has none."""
        if sounds_empty(samples, self.rate):
            return [], []
        advance = self._decoder.start(self._encoder.padded_states(samples, self._config.encoder_layers)[-1])
        logits = advance(self._start)
        no_speech = np.exp(logits[self._no_speech] - _log_sum_exp(logits))
        prompt = [self._start]
        if self._languages:
            prompt += [language or self._languages[logits[self._languages].argmax()], self._transcribe]
        if not timestamps:
            prompt.append(self._no_timestamps)
        for token in prompt[1:]:
            logits = advance(token)
        logits[self._config.begin_suppress_tokens or []] = -np.inf

        tokens: list[int] = []
        scores = []
        for _ in range(self._config.max_target_positions - len(prompt)):
            logits[self._suppressed] = -np.inf
            if timestamps:
                self._apply_timestamp_rules(logits, tokens)
            else:
                logits[self._time_zero :] = -np.inf
            tokens.append(int(logits.argmax()))
            scores.append(logits[tokens[-1]] - _log_sum_exp(logits))
            if tokens[-1] == self._end:
                break
            logits = advance(tokens[-1])
        return ([], []) if judged_empty(no_speech, float(np.mean(scores))) else (tokens, scores)

    def _apply_timestamp_rules(self, logits: np.ndarray, tokens: list[int]) -> None:
        """Each stretch of text lies between two timestamps, and they never go back."""
        zero = self._time_zero
        times = [token for token in tokens if token >= zero]
        in_segment = len(times) % 2 == 1
        if not tokens:
            logits[:zero] = logits[zero + LATEST_FIRST_TIMESTAMP + 1 :] = -np.inf
        elif in_segment and tokens[-1] >= zero:
            logits[zero:] = -np.inf
        else:
            logits[zero : times[-1] + in_segment] = -np.inf
            if not in_segment:
                logits[: self._end] = -np.inf
            if _log_sum_exp(logits[zero:]) > logits[:zero].max():  # it is shared among many timestamps
                logits[:zero] = -np.inf

    def _progress(self, tokens: list[int], length: int) -> tuple[int, int]:
        """How many tokens to keep, and how many of the chunk's samples they account for."""
        timestamps = [n for n, token in enumerate(tokens) if token >= self._time_zero]
        if segment_ends := timestamps[1::2]:
            heard = (tokens[segment_ends[-1]] - self._time_zero) * self._encoder.step
            unfinished = len(timestamps) % 2 == 1  # the model began a segment, and left it for the next chunk
            slack = SLACK_SECONDS * self.rate
            if slack <= heard < (length if unfinished else length - slack):
                return segment_ends[-1], heard
        return len(tokens), length

    def _words(self, tokens: list[int], scores: list[float]) -> Iterator[tuple[str, float]]:
        texts = [self._tokens[token] for token in tokens if token < self._end]
        scores = [score for token, score in zip(tokens, scores, strict=True) if token < self._end]
        starts = [n for n, text in enumerate(texts) if n == 0 or text.startswith(SPACE)]
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            confidence = float(np.exp(np.mean(scores[start:end])))
            for word in ByteLevel().decode(texts[start:end]).split():
                yield word, confidence


def _log_sum_exp(logits: np.ndarray) -> float:
    """SciPy's takes longer than a step of the decoder."""
    peak = logits.max()
    return float(peak if np.isinf(peak) else peak + np.log(np.exp(logits - peak).sum()))

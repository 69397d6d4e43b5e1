"""Pretrained models: `locate` and `convert` one on one machine, then load the arrays on any other.

Importing this package is quick, and needs none of the extra `pretrained`.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.description import Description, Precision, Purpose, check, description_in
from speechgrid_worker.pretrained.extras import needing
from speechgrid_worker.pretrained.hub import Located, locate
from speechgrid_worker.pretrained.interfaces import CtcNetwork, Encoder, Transcriber, Transcript

if TYPE_CHECKING:
    from speechgrid_worker.pretrained.embedding import Embedder

__all__ = [
    "Located",
    "Precision",
    "Purpose",
    "Transcriber",
    "Transcript",
    "check",
    "convert",
    "load_embedder",
    "load_transcriber",
    "locate",
]

# ONNX Runtime reports its use to Microsoft unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def convert(
    folder: Path, purpose: Purpose, *, precision: Precision = "int8", language: str | None = None
) -> Arrays:
    """Everything that a worker needs to run the model. `language` chooses the adapter of an MMS model."""
    description = check(folder, purpose, language=language)
    with needing("pretrained"):
        from speechgrid_worker.pretrained.conversion import arrays_of
    return arrays_of(folder, description, precision)


def load_transcriber(arrays: Arrays) -> Transcriber:
    """The model reads `arrays` as it needs them, so they must stay readable."""
    from speechgrid_worker.pretrained.ctc import CtcTranscriber

    description = description_in(arrays)
    if description.family == "whisper":
        with needing("pretrained"):
            from speechgrid_worker.pretrained.whisper_decoding import WhisperTranscriber
        return WhisperTranscriber(arrays, description)
    return CtcTranscriber(_ctc_network(arrays, description), description)


def load_embedder(arrays: Arrays) -> "Embedder":
    """The model reads `arrays` as it needs them, so they must stay readable."""
    with needing("pretrained"):
        from speechgrid_worker.pretrained.embedding import Embedder
        from speechgrid_worker.pretrained.wav2vec2 import Wav2Vec2
        from speechgrid_worker.pretrained.whisper import WhisperEncoder

    description = description_in(arrays)
    encoder: Encoder = (WhisperEncoder if description.family == "whisper" else Wav2Vec2)(arrays, description)
    return Embedder(encoder, description)


def _ctc_network(arrays: Arrays, description: Description) -> CtcNetwork:
    if description.family == "wav2vec2":
        with needing("pretrained"):
            from speechgrid_worker.pretrained.wav2vec2 import Wav2Vec2
        return Wav2Vec2(arrays, description)
    with needing("transformers"):
        from speechgrid_worker.pretrained.other_ctc import OtherCtc
    return OtherCtc(arrays, description)

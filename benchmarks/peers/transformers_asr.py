"""The loop that a model card shows, on one core: the peer for the accuracy and speed of pretrained models.

python -m benchmarks.peers.transformers_asr MODEL AUDIO... prints a line of text for each 16 kHz file.
"""

import sys
from collections.abc import Callable

import numpy as np
import soundfile
import torch
import transformers


def load(name: str) -> Callable[[np.ndarray], str]:
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    whisper = transformers.AutoConfig.from_pretrained(name).model_type == "whisper"
    processor = transformers.AutoProcessor.from_pretrained(name)
    kind = transformers.AutoModelForSpeechSeq2Seq if whisper else transformers.AutoModelForCTC
    model = kind.from_pretrained(name).eval()

    @torch.inference_mode()
    def transcribe(samples: np.ndarray) -> str:
        inputs = processor(samples, sampling_rate=16000, return_tensors="pt")
        if whisper:
            tokens = model.generate(**inputs, language="en", task="transcribe")
            return processor.batch_decode(tokens, skip_special_tokens=True)[0]
        return processor.batch_decode(model(**inputs).logits.argmax(-1))[0]

    return transcribe


if __name__ == "__main__":
    transcribe = load(sys.argv[1])
    for file in sys.argv[2:]:
        print(transcribe(soundfile.read(file, dtype="float32")[0]))

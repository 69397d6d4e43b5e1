"""Any other architecture that transformers' AutoModelForCTC knows, run by PyTorch in float32."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.description import Description

PROBE_SECONDS = 1.28  # a whole number of frames for steps of 10, 20, 40, 80 and 160 ms
SHORTEST_SECONDS = 0.25  # more than these models' convolutions need for one frame


class OtherCtc:
    def __init__(self, arrays: Arrays, description: Description):
        torch.set_num_threads(1)
        transformers.logging.disable_progress_bar()
        self._rate = description.rate
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name in arrays:
                if name.startswith("files/"):
                    arrays[name].tofile(Path(folder, Path(name).name))
            self._load(folder, description.adapter)
        probe = round(PROBE_SECONDS * self._rate)
        once, twice = (len(self.logits(np.zeros(n * probe, np.float32))) for n in (1, 2))
        self.step = probe // (twice - once)
        self.window = round(SHORTEST_SECONDS * self._rate)

    def _load(self, folder: str, adapter: str | None) -> None:
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        try:
            self._front_end = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
            model, report = transformers.AutoModelForCTC.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
            )
        except (ValueError, OSError, ImportError) as error:
            raise InputError(f"transformers cannot load the model: {error}") from None
        # transformers would fill them with random numbers. The mask's embedding serves only in training.
        if missing := sorted(name for name in report["missing_keys"] if "masked_spec_embed" not in name):
            raise InputError(f"the model's weights lack {missing[0]}, which its config.json calls for")
        if adapter:
            model.load_adapter(adapter, use_safetensors=True, local_files_only=True)
        self._model = model.to(self._device).eval()

    def logits(self, samples: np.ndarray) -> np.ndarray:
        inputs = self._front_end(samples, sampling_rate=self._rate, return_tensors="pt").to(self._device)
        with torch.inference_mode():
            return self._model(**inputs).logits[0].cpu().numpy()

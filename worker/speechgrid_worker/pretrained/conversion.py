"""From a model's files to the arrays that workers load. One tensor is in float32 at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  it teaches NumPy bfloat16, in which some models are saved
import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained import quantisation
from speechgrid_worker.pretrained.description import Description, Precision
from speechgrid_worker.pretrained.files import adapter_name, model_files, weight_files

PREFIX = re.compile(r"^(model|wav2vec2|hubert|wavlm|data2vec_audio|unispeech|unispeech_sat)\.")
ENCODER = ("encoder.", "feature_extractor.", "feature_projection.")
OUTPUT = ("decoder.", "lm_head.", "proj_out.")

# The products that take nearly all of the time.
STRIDED_CONVOLUTION = re.compile(r"feature_extractor\.conv_layers\.\d+\.conv\.weight")
PER_FRAME = re.compile(
    r"feature_extractor\.conv_layers\.[1-9]\d*\.conv\.weight"
    r"|encoder\.layers\.\d+\.(attention\.\w+_proj|feed_forward\.\w+)\.weight"
)
PER_TOKEN = re.compile(
    r"decoder\.layers\.\d+\.(self_attn\.\w+|encoder_attn\.(q|out)_proj|fc\d)\.weight|proj_out\.weight"
)

POSITIONS = "encoder.pos_conv_embed.conv."
WEIGHT_NORMS = (
    ("weight_g", "weight_v"),
    ("parametrizations.weight.original0", "parametrizations.weight.original1"),
)


def arrays_of(folder: Path, description: Description, precision: Precision) -> Arrays:
    if description.family == "other-ctc":
        files = model_files(folder, description.adapter)
        arrays = {f"files/{file.name}": np.fromfile(file, np.uint8) for file in files}
    else:
        arrays = dict(_weights(folder, description, precision))
        _fold_weight_norm(arrays)
    size_mb = sum(array.nbytes for array in arrays.values()) / 1e6
    described = msgspec.json.encode(msgspec.structs.replace(description, size_mb=size_mb))
    return arrays | {"description": np.frombuffer(described, np.uint8)}


def _weights(
    folder: Path, description: Description, precision: Precision
) -> Iterator[tuple[str, np.ndarray]]:
    for name, (file, saved_name) in sorted(_places(folder, description).items()):
        with _opened(file) as tensors:  # anew each time, so that the pages read so far are given back
            weight = tensors.get_tensor(saved_name).astype(np.float32, copy=False)
        if STRIDED_CONVOLUTION.fullmatch(name):  # it runs as a product with frames laid end to end
            weight = weight.transpose(0, 2, 1).reshape(len(weight), -1)

        if precision == "int8" and PER_FRAME.fullmatch(name):
            weight, scales = quantisation.by_row(weight)
            yield f"{name}.scales", scales
        elif precision == "int8" and PER_TOKEN.fullmatch(name) and weight.shape[1] % quantisation.BLOCK == 0:
            weight, scales = quantisation.by_block(weight)
            yield f"{name}.scales", scales
        yield name, weight


def _places(folder: Path, description: Description) -> dict[str, tuple[Path, str]]:
    """The file and the saved name of each weight that the purpose needs."""
    adapters = [folder / adapter_name(description.adapter)] if description.adapter else []
    places: dict[str, tuple[Path, str]] = {}
    for file in weight_files(folder) + adapters:
        with _opened(file) as tensors:
            places |= {PREFIX.sub("", name): (file, name) for name in tensors.offset_keys()}
    if "decoder.embed_tokens.weight" in places:  # Whisper's output layer shares it
        places.setdefault("proj_out.weight", places["decoder.embed_tokens.weight"])
    needed = ENCODER if description.purpose == "embedding" else ENCODER + OUTPUT
    return {name: place for name, place in places.items() if name.startswith(needed)}


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        with safe_open(file, "numpy") as tensors:
            yield tensors
    except (SafetensorError, OSError) as error:
        raise InputError(f"is damaged, cut short or only a Git LFS pointer: {error}", file) from None


def _fold_weight_norm(arrays: dict[str, np.ndarray]) -> None:
    """The positional convolution is saved as a length and a direction for each tap."""
    for length, direction in WEIGHT_NORMS:
        if POSITIONS + length in arrays:
            weight = arrays.pop(POSITIONS + direction)
            norm = np.sqrt(np.square(weight).sum(axis=(0, 1), dtype=np.float64)).astype(np.float32)
            arrays[POSITIONS + "weight"] = weight * (arrays.pop(POSITIONS + length) / norm)

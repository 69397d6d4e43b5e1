"""The files of a model that are ever fetched or read. None of them can hold code."""

import json
from pathlib import Path
from typing import Any

from speechgrid_shared.errors import InputError

INDEX = "model.safetensors.index.json"
SETTINGS = (
    "added_tokens.json",
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.json",
)
WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors", INDEX)


def adapter_name(language: str) -> str:
    return f"adapter.{language.lower()}.safetensors"


def model_files(folder: Path, language: str | None) -> list[Path]:
    optional = [*SETTINGS, INDEX, *([adapter_name(language)] if language else [])]
    return [folder / name for name in optional if (folder / name).is_file()] + weight_files(folder)


def weight_files(folder: Path) -> list[Path]:
    if (folder / "model.safetensors").is_file():
        return [folder / "model.safetensors"]
    shards = read_json(folder / INDEX).get("weight_map")
    if not shards:
        raise InputError(
            "has no model.safetensors. Weights in pytorch_model.bin are a pickle, which can run code, and "
            "are never loaded; if you trust them, save them again with transformers' save_pretrained",
            folder,
        )
    return sorted({folder / Path(name).name for name in shards.values()})


def read_json(file: Path) -> dict[str, Any]:
    """An absent file is an empty object."""
    try:
        content = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None
    except ValueError as error:
        raise InputError(f"is not valid JSON: {error}", file) from None
    if not isinstance(content, dict):
        raise InputError("does not hold a JSON object", file)
    return content

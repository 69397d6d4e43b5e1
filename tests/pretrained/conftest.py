import json
from importlib.util import find_spec

import pytest
import soundfile
import soxr

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABCDEFGHIJK"]
SMALL = {
    "conv_dim": [16] * 7,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 4,
    "num_conv_pos_embedding_groups": 4,
    "num_conv_pos_embeddings": 8,
    "num_hidden_layers": 2,
    "vocab_size": len(LETTERS),
}


def _require(extra, *packages):
    if not all(map(find_spec, packages)):
        pytest.skip(f"the extra '{extra}' is not installed")


@pytest.fixture(scope="session")
def pretrained_extra():
    _require("pretrained", "huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")


@pytest.fixture(scope="session")
def transformers(pretrained_extra):
    _require("transformers", "torch", "transformers")
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    return transformers


@pytest.fixture(scope="session")
def random_ctc(transformers, tmp_path_factory):
    """Makes a small CTC model with random weights, and returns its folder and transformers' own model."""
    import torch

    def make(model_type="wav2vec2", front_end=None, **settings):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(model_type, **(SMALL | settings))
        model = transformers.AutoModelForCTC.from_config(config).eval()
        for parameter in model.parameters():  # biases start at 0 and scales at 1, which would hide faults
            parameter += 0.1 * torch.randn_like(parameter)
        folder = tmp_path_factory.mktemp(model_type)
        model.save_pretrained(folder)
        (front_end or transformers.Wav2Vec2FeatureExtractor()).save_pretrained(folder)
        (folder / "vocab.json").write_text(json.dumps({letter: n for n, letter in enumerate(LETTERS)}))
        return folder, model

    return make


@pytest.fixture(scope="session")
def sentences(demo_corpus):
    """Synthetic sentences at 16 kHz."""
    sounds = [soundfile.read(file, dtype="float32") for file in sorted(demo_corpus.glob("f1/*.ogg"))]
    return [soxr.resample(samples, rate, 16000) for samples, rate in sounds]

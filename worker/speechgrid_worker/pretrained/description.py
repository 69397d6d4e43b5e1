"""What a model's JSON files say about it, and whether it suits a purpose."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from speechgrid_shared.errors import InputError, none_of
from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.files import adapter_name, read_json
from speechgrid_worker.pretrained.vocabulary import ctc_tokens, language_token, whisper_tokens

Purpose = Literal["transcription", "embedding"]
Precision = Literal["int8", "float32"]
Family = Literal["wav2vec2", "whisper", "other-ctc"]

WAV2VEC2_TYPES = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
SUPPORTED = "wav2vec2, HuBERT, WavLM, data2vec, UniSpeech"


class Wav2Vec2Config(msgspec.Struct):
    """The keys of transformers' config.json that the weights' names and shapes do not imply."""

    model_type: str
    conv_kernel: list[int]
    conv_stride: list[int]
    num_attention_heads: int
    num_conv_pos_embedding_groups: int
    num_conv_pos_embeddings: int
    num_hidden_layers: int
    do_stable_layer_norm: bool = False
    feat_extract_norm: Literal["group", "layer"] = "group"
    layer_norm_eps: float = 1e-5
    max_bucket_distance: int = 800

    def __post_init__(self) -> None:
        if self.model_type == "data2vec-audio":  # it has one form, whatever these keys say
            self.do_stable_layer_norm, self.feat_extract_norm = False, "layer"


class WhisperConfig(msgspec.Struct):
    d_model: int
    decoder_attention_heads: int
    decoder_layers: int
    encoder_attention_heads: int
    encoder_layers: int
    max_source_positions: int
    max_target_positions: int
    num_mel_bins: int
    vocab_size: int
    activation_function: Literal["gelu"] = "gelu"
    begin_suppress_tokens: list[int] | None = None
    suppress_tokens: list[int] | None = None


class Description(msgspec.Struct):
    family: Family
    purpose: Purpose
    rate: int
    normalise: bool  # whether samples are scaled to zero mean and unit variance
    wav2vec2: Wav2Vec2Config | None = None
    whisper: WhisperConfig | None = None
    adapter: str | None = None  # the language whose adapter and output layer replace the model's own
    tokens: list[str] = []
    size_mb: float = 0.0  # once converted

    @property
    def layers(self) -> int:
        if self.whisper:
            return self.whisper.encoder_layers
        return self.wav2vec2.num_hidden_layers if self.wav2vec2 else 0

    def check_layers(self, layers: Iterable[int]) -> None:
        for layer in layers:
            if not 0 <= layer <= self.layers:
                raise InputError(f"the model has layers 0 to {self.layers}, and no layer {layer}")


def description_in(arrays: Arrays) -> Description:
    return msgspec.json.decode(arrays["description"].tobytes(), type=Description)


def family_of(folder: Path) -> Family:
    config = read_json(folder / "config.json")
    if not config:
        raise InputError("has no config.json, so it is not a model in transformers' format", folder)
    if config.get("auto_map"):
        raise InputError("needs code of its own (auto_map in config.json), which is never run", folder)
    if config.get("quantization_config"):
        raise InputError("is already quantised; name the model that it was made from", folder)
    if config.get("model_type") == "whisper":
        return "whisper"
    activations = {config.get(key, "gelu") for key in ("hidden_act", "feat_extract_activation")}
    unusual = activations != {"gelu"} or config.get("add_adapter") or config.get("conv_pos_batch_norm")
    if config.get("model_type") in WAV2VEC2_TYPES and not unusual:
        return "wav2vec2"
    if _has_ctc_layer(config):
        return "other-ctc"
    raise InputError(
        f"has the architecture '{config.get('model_type')}', which is not supported; "
        f"Whisper, {SUPPORTED} and transformers' other CTC models are",
        folder,
    )


def check(
    folder: Path, purpose: Purpose, *, language: str | None = None, layers: Iterable[int] = ()
) -> Description:
    """Describe the model, or say why it cannot serve. No weights are read."""
    family = family_of(folder)
    if purpose == "embedding" and family == "other-ctc":
        raise InputError(f"cannot give embeddings; Whisper and the usual forms of {SUPPORTED} can", folder)
    try:
        description = _network(folder, family, purpose)
    except msgspec.ValidationError as error:
        raise InputError(str(error), folder / "config.json") from None
    description.check_layers(layers)
    if purpose == "embedding":
        return description
    if description.whisper:
        description.tokens = whisper_tokens(folder)
        if language:
            language_token(description.tokens, language)
    elif _has_ctc_layer(read_json(folder / "config.json")):
        description.adapter = _adapter(folder, language)
        description.tokens = ctc_tokens(folder, description.adapter)
    else:
        raise InputError("has no CTC output layer, so it gives embeddings but cannot transcribe", folder)
    return description


def _network(folder: Path, family: Family, purpose: Purpose) -> Description:
    config = read_json(folder / "config.json")
    processor = read_json(folder / "processor_config.json")
    front_end = (
        processor.get("feature_extractor")
        or processor.get("audio_processor")
        or read_json(folder / "preprocessor_config.json")
    )
    if not front_end and family != "whisper":  # a guess at `do_normalize` would give plausible wrong words
        raise InputError("has no preprocessor_config.json; save the model's processor beside it", folder)
    rate = front_end.get("sampling_rate", 16000)
    description = Description(family, purpose, rate, normalise=front_end.get("do_normalize", True))
    if family == "wav2vec2":
        description.wav2vec2 = msgspec.convert(config, Wav2Vec2Config)
    elif family == "whisper":
        generation = read_json(folder / "generation_config.json")
        description.whisper = msgspec.convert(config | generation, WhisperConfig)
    return description


def _has_ctc_layer(config: dict[str, Any]) -> bool:
    return any(name.endswith("ForCTC") for name in config.get("architectures") or ())


def _adapter(folder: Path, language: str | None) -> str | None:
    """MMS has a vocabulary, an adapter and an output layer for each language."""
    vocabularies = read_json(folder / "vocab.json")
    languages = [name for name, tokens in vocabularies.items() if isinstance(tokens, dict)]
    if not languages or (len(languages) == 1 and not language):
        return None
    if not language:
        raise InputError(f"knows {len(languages)} languages; set `language`, such as {languages[0]}", folder)
    if language.lower() not in languages:
        raise InputError(none_of(language, languages, "language"), folder)
    if (folder / adapter_name(language)).is_file():
        return language.lower()
    if len(languages) > 1:
        raise InputError(f"has no {adapter_name(language)}", folder)
    return None

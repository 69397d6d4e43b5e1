import json
import os
import shutil
import subprocess
import sys

import pytest

from speechgrid_shared.errors import InputError
from speechgrid_worker.pretrained import check, convert, hub, locate

CONFIG = {
    "architectures": ["Wav2Vec2ForCTC"],
    "conv_kernel": [10],
    "conv_stride": [5],
    "model_type": "wav2vec2",
    "num_attention_heads": 1,
    "num_conv_pos_embedding_groups": 1,
    "num_conv_pos_embeddings": 2,
    "num_hidden_layers": 1,
}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "preprocessor_config.json").write_text('{"sampling_rate": 16000}')
    (folder / "vocab.json").write_text('{"<pad>": 0, "|": 1, "a": 2}')
    (folder / "model.safetensors").write_text("not weights")
    return folder


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "vocab.json"])
def test_the_digest_follows_each_file_even_if_its_size_and_time_stay(folder, name, monkeypatch):
    monkeypatch.setattr("speechgrid_shared.remembering.SETTLED_SECONDS", -1)
    before, file = locate(str(folder)).digest, folder / name
    status = file.stat()
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text(file.read_text().replace(" ", "\t"))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert locate(str(folder)).digest != before


def test_the_digest_ignores_the_place_and_other_files(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "trainer_state.json").write_text("{}")
    assert locate("copy", tmp_path) == (copy, locate(str(folder)).digest)


def test_untouched_files_are_not_read_again(folder, monkeypatch):
    monkeypatch.setattr("speechgrid_shared.remembering.SETTLED_SECONDS", -1)
    first = locate(str(folder))
    monkeypatch.delattr(hub.hashlib, "file_digest")
    assert locate(str(folder)) == first


def test_a_pickle_is_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="a pickle, which can run code"):
        locate(str(folder))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"auto_map": {"AutoModel": "mine.Model"}}, "needs code of its own"),
        ({"model_type": "bert", "architectures": ["BertModel"]}, "architecture 'bert'"),
        ({"architectures": ["Wav2Vec2ForPreTraining"]}, "no CTC output layer"),
        ({"conv_kernel": "ten"}, "config.json: .*conv_kernel"),
    ],
)
def test_an_unsuitable_model_is_refused(folder, change, cause):
    (folder / "config.json").write_text(json.dumps(CONFIG | change))
    with pytest.raises(InputError, match=cause):
        check(locate(str(folder)).folder, "transcription")


@pytest.mark.parametrize("name", ["config.json", "preprocessor_config.json", "vocab.json"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"has no {name}"):
        check(folder, "transcription")


def test_a_vocabulary_without_its_blank_is_refused(folder):
    (folder / "vocab.json").write_text('{"|": 0, "a": 1, "[PAD]": 2}')
    with pytest.raises(InputError, match="has no blank"):
        check(folder, "transcription")
    (folder / "tokenizer_config.json").write_text('{"pad_token": {"content": "[PAD]"}}')
    assert check(folder, "transcription").tokens == [" ", "a", ""]


def test_damaged_weights_and_mistyped_folders_are_named(folder, pretrained_extra):
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged"):
        convert(folder, "transcription")
    with pytest.raises(InputError, match="neither a folder nor a Hugging Face name"):
        locate(str(folder / "missing"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="the extra 'pretrained'"):
        locate("openai/whisper-tiny")


def test_locating_a_folder_imports_nothing_heavy(folder):
    program = (
        "import sys; from speechgrid_worker.pretrained import check, locate;"
        "check(locate(sys.argv[1]).folder, 'transcription'); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program, folder], text=True).split()
    assert not {"huggingface_hub", "numpy", "onnx", "onnxruntime", "torch"} & set(imported)

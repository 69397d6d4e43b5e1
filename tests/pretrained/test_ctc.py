import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_shared.errors import InputError
from speechgrid_worker.pretrained import check, convert, load_embedder, load_transcriber, locate
from speechgrid_worker.pretrained.ctc import collapse

STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
ARCHITECTURES = [
    ("wav2vec2", {}),
    ("wav2vec2", STABLE | {"adapter_attn_dim": 4}),
    ("hubert", {"feat_proj_layer_norm": False, "conv_bias": True}),
    ("wavlm", {"num_buckets": 32, "max_bucket_distance": 50}),
    ("wavlm", STABLE),
    ("data2vec-audio", {"num_conv_pos_embeddings": 2, "do_stable_layer_norm": True}),
    ("unispeech", {}),
    ("unispeech-sat", STABLE),
]


@pytest.fixture(scope="module")
def small(random_ctc):
    return random_ctc()[0]


def reference(transformers, folder, model, samples, **tokenizer_settings):
    """transformers' hidden states, and its words with their first and last frames."""
    front_end = transformers.AutoFeatureExtractor.from_pretrained(folder)
    outputs = model(**front_end(samples, sampling_rate=16000, return_tensors="pt"), output_hidden_states=True)
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", **tokenizer_settings)
    path = outputs.logits[0].argmax(-1)
    path[(path == 1) | (path == 2)] = 0  # <s> and </s> are no part of a word
    words = tokenizer.decode(path, output_word_offsets=True).word_offsets
    assert words
    return [state[0].numpy() for state in outputs.hidden_states], words


def assert_same_words(transcript, words, frame_seconds=0.02):
    assert transcript.words == [word["word"] for word in words]
    assert transcript.starts == pytest.approx([frame_seconds * word["start_offset"] for word in words])
    assert transcript.ends == pytest.approx([frame_seconds * word["end_offset"] for word in words])


@pytest.mark.parametrize(("model_type", "settings"), ARCHITECTURES)
def test_layers_and_words_equal_those_of_transformers(
    transformers, random_ctc, sentences, model_type, settings
):
    folder, model = random_ctc(model_type, **settings)
    states, words = reference(transformers, folder, model, sentences[0])

    embedder = load_embedder(convert(folder, "embedding", precision="float32"))
    np.testing.assert_allclose(embedder.embed_layers(sentences[0], [0, 1, 2]), states, atol=1e-3)
    transcriber = load_transcriber(convert(folder, "transcription", precision="float32"))
    assert_same_words(transcriber.transcribe(sentences[:1])[0], words)


def test_other_architectures_run_in_transformers(transformers, random_ctc, sentences):
    front_end = transformers.SeamlessM4TFeatureExtractor()
    folder, model = random_ctc("wav2vec2-bert", front_end, add_adapter=True, output_hidden_size=32)
    _, words = reference(transformers, folder, model, sentences[0])
    transcriber = load_transcriber(convert(folder, "transcription"))
    whole, short = transcriber.transcribe([sentences[0], sentences[0][:500]])
    assert_same_words(whole, words, frame_seconds=0.04)
    assert short.words == []
    with pytest.raises(InputError, match="cannot give embeddings"):
        check(folder, "embedding")


def test_a_language_chooses_its_adapter_and_vocabulary(transformers, random_ctc, sentences):
    from safetensors.torch import save_file

    folder, model = random_ctc(**STABLE, adapter_attn_dim=4)
    english = json.loads((folder / "vocab.json").read_text())
    polish = {letter.lower(): n for letter, n in english.items()}
    (folder / "vocab.json").write_text(json.dumps({"eng": english, "pol": polish}))
    adapter = {name: p.mul_(-1) for name, p in model.named_parameters() if "adapter" in name or "lm_" in name}
    save_file(adapter, folder / "adapter.pol.safetensors")
    _, words = reference(transformers, folder, model, sentences[0], target_lang="pol")

    arrays = convert(folder, "transcription", precision="float32", language="pol")
    assert_same_words(load_transcriber(arrays).transcribe(sentences[:1])[0], words)
    assert locate(str(folder), language="pol").digest != locate(str(folder)).digest
    for language, cause in [(None, "set `language`"), ("poll", "did you mean 'pol'"), ("eng", "adapter.eng")]:
        with pytest.raises(InputError, match=cause):
            check(folder, "transcription", language=language)


def test_sharded_bfloat16_weights_are_read(transformers, random_ctc, sentences, tmp_path):
    folder, model = random_ctc()
    shutil.copytree(folder, tmp_path, ignore=shutil.ignore_patterns("*.safetensors"), dirs_exist_ok=True)
    model.bfloat16().save_pretrained(tmp_path, max_shard_size="20KB")
    states, _ = reference(transformers, folder, model.float(), sentences[0])
    embedder = load_embedder(convert(locate(str(tmp_path)).folder, "embedding", precision="float32"))
    np.testing.assert_allclose(embedder.embed(sentences[0], 2), states[2], atol=1e-3)


def test_conversion_is_deterministic(small):
    first, second = (convert(small, "transcription") for _ in range(2))
    assert {name: a.tobytes() for name, a in first.items()} == {n: a.tobytes() for n, a in second.items()}


def test_a_transcript_does_not_depend_on_the_other_clips(small, sentences):
    model = load_transcriber(convert(small, "transcription"))
    assert model.transcribe(sentences[:3])[1] == model.transcribe(sentences[1:2])[0]


@pytest.mark.parametrize("length", [0, 1, 399, 400, 719, 720, 5200, 5520])
def test_short_clips(small, sentences, length):
    arrays, samples = convert(small, "transcription"), sentences[0][8000 : 8000 + length]
    frames = load_embedder(arrays).embed(samples, 1)
    assert frames.shape == (max((length - 400) // 320 + 1, 1), 32)
    assert np.isfinite(frames).all()
    (transcript,) = load_transcriber(arrays).transcribe([samples])
    assert all(end <= length / 16000 for end in transcript.ends)


def test_a_long_recording_keeps_each_frame_in_its_place(random_ctc, transformers, sentences):
    # Layer 0 of this model sees only nearby samples, so chunks must give what one pass gives.
    folder, model = random_ctc(
        "wav2vec2", transformers.Wav2Vec2FeatureExtractor(do_normalize=False), **STABLE
    )
    samples = np.resize(np.concatenate(sentences), 41 * 16000 + 77)
    states, _ = reference(transformers, folder, model, samples)
    embedder = load_embedder(convert(folder, "embedding", precision="float32"))
    np.testing.assert_allclose(embedder.embed(samples, 0), states[0], atol=1e-3)


def test_no_layer_above_the_one_asked_is_computed(small, sentences):
    arrays = {name: array for name, array in convert(small, "embedding").items() if ".layers.1." not in name}
    embedder = load_embedder(arrays)
    assert len(embedder.embed(sentences[0], 1))
    with pytest.raises(InputError, match=r"weights lack encoder\.layers\.1"):
        embedder.embed(sentences[0], 2)
    with pytest.raises(InputError, match="layers 0 to 2, and no layer 3"):
        embedder.embed(sentences[0], 3)


def test_collapse_merges_repeats_unless_a_blank_parts_them():
    path = np.array([0, 2, 2, 0, 2, 1, 1, 3, 0])
    probabilities = np.array([1, 0.2, 0.9, 1, 0.4, 1, 1, 0.5, 1])
    words, starts, ends, confidences = collapse(path, np.log(probabilities), ["", " ", "a", "b"], 1.0)
    assert (words, starts, ends) == (["aa", "b"], [1, 7], [5, 8])
    assert confidences == pytest.approx([0.6, 0.5])


@given(st.lists(st.integers(0, 4), min_size=1))
def test_collapse_spells_the_path(path):
    tokens = ["", " ", "a", " bc", "d"]
    merged = [token for n, token in enumerate(path) if n == 0 or token != path[n - 1]]
    words, starts, ends, _ = collapse(np.array(path), np.zeros(len(path)), tokens, 1.0)
    assert words == "".join(tokens[token] for token in merged).split()
    times = [time for span in zip(starts, ends, strict=True) for time in span]
    assert times == sorted(times)

import numpy as np
import pytest

from speechgrid_shared.errors import InputError
from speechgrid_worker.pretrained import check, convert, load_embedder, load_transcriber, locate
from speechgrid_worker.pretrained.silence import sounds_empty

NAME = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def folder(pretrained_extra):
    return locate(NAME).folder


@pytest.fixture(scope="module")
def whisper(folder):
    return load_transcriber(convert(folder, "transcription"))


def noise(seconds, level):
    return level * np.random.default_rng(0).standard_normal(round(seconds * 16000), np.float32)


def plain(words):
    return [word.strip(".,?!").lower() for word in words]


def test_layers_and_words_equal_those_of_transformers(transformers, folder, whisper, sentences):
    processor = transformers.AutoProcessor.from_pretrained(folder)
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(folder)
    inputs = processor(sentences[0], sampling_rate=16000, return_tensors="pt")
    encoded = model.model.encoder(inputs.input_features, output_hidden_states=True)
    tokens = model.generate(**inputs, language="en", task="transcribe")
    words = processor.batch_decode(tokens, skip_special_tokens=True)[0].split()
    assert len(words) > 3

    arrays = convert(folder, "transcription", precision="float32")
    frames = load_embedder(arrays).embed(sentences[0], 2)
    np.testing.assert_allclose(frames, encoded.hidden_states[2][0, : len(sentences[0]) // 320], atol=2e-3)
    assert load_transcriber(arrays).transcribe(sentences[:1], "en")[0].words == words
    assert plain(whisper.transcribe(sentences[:1], "en")[0].words) == plain(words)


def test_the_language_is_detected_and_other_clips_change_nothing(whisper, sentences):
    (alone,) = whisper.transcribe(sentences[1:2], "en-GB")
    assert whisper.transcribe(sentences[:2])[1] == alone
    assert len(alone.confidences) == len(alone.words) > 3
    assert all(0 < confidence <= 1 for confidence in alone.confidences)


def test_an_unknown_language_is_refused(folder):
    with pytest.raises(InputError, match="no language 'English'; its codes are af, am"):
        check(folder, "transcription", language="English")


def test_silence_has_no_words(whisper):
    clips = [noise(0, 0), noise(0.001, 0.1), noise(0.5, 1e-4), noise(5, 0), noise(10, 0.01), noise(70, 1e-3)]
    assert [transcript.words for transcript in whisper.transcribe(clips, "en")] == [[]] * len(clips)


def test_speech_is_not_taken_for_silence(sentences):
    for speech in sentences:
        assert not sounds_empty(speech * 1e-4, 16000)
        assert not sounds_empty(speech + noise(len(speech) / 16000, 2 * speech.std()), 16000)
        assert not sounds_empty(np.concatenate([noise(20, 1e-3), speech[:16000]]), 16000)


def test_a_long_recording_loses_and_doubles_no_sentence(whisper, sentences):
    apart = [plain(transcript.words) for transcript in whisper.transcribe(sentences[:4], "en")]
    pause = noise(0.4, 1e-4)
    turn = np.concatenate([part for sentence in sentences[:4] for part in (sentence, pause)])
    turns = 40 * 16000 // len(turn) + 1
    (whole,) = whisper.transcribe([np.tile(turn, turns)], "en")
    # The model mishears this synthetic voice differently each time, so count rather than compare.
    assert abs(len(whole.words) - turns * sum(map(len, apart))) < min(map(len, apart))
    assert plain(whole.words).count("mankind") == turns


def test_a_cached_model_is_found_offline(folder, monkeypatch):
    from huggingface_hub import constants

    online = locate(NAME)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert locate(NAME) == online == locate(str(folder))
    with pytest.raises(
        InputError, match="'openai/whisper-tinny' is not a folder or in the Hugging Face cache"
    ):
        locate("openai/whisper-tinny")

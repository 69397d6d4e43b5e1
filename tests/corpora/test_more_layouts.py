"""Corpora for speech synthesis, JSON manifests, and what Kaldi and Lhotse can say beyond the plain case."""

import json

import pytest

from speechgrid_coordinator.corpora.pipelines import source_of


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize(
    ("audio", "listed"),
    [("wav48_silence_trimmed/{0}/{0}_001_mic{1}.flac", "p225"), ("wav48/{0}/{0}_001.wav", "225")],
)
def test_vctk_in_both_releases(folder, audio, listed):
    for speaker in ("p225", "s5"):
        folder.audio(audio.format(speaker, 1), audio.format(speaker, 2))
        folder.text(f"txt/{speaker}/{speaker}_001.txt", "Please call Stella.\n")
    info = f"ID  AGE  GENDER  ACCENTS  REGION\n{listed}  23  F    English    Southern England (mic2 faint)\n"
    folder.text("speaker-info.txt", info)
    assert folder.said() == {f"{who}_001": (who, "please call stella") for who in ("p225", "s5")}
    first = folder.load().utterances[0]
    assert first.fields == {"age": "23", "sex": "f", "accent": "English", "region": "Southern England"}
    assert "mic2" not in first.audio.path
    assert first.text == "Please call Stella."


def test_libritts_is_read_as_it_was_spoken(folder):
    folder.audio("dev/19/7/19_7_000001_000000.wav", "dev/19/7/19_7_000002_000000.wav")
    folder.text("dev/19/7/19_7_000001_000000.original.txt", "Mr. X")
    folder.text("dev/19/7/19_7_000001_000000.normalized.txt", "mister X")
    folder.text("dev/19/7/19_7.trans.tsv", "19_7_000002_000000\tIn 2.\tIn two.\n19_7_000003_000000\tNo\tNo\n")
    folder.text("speakers.tsv", "READER\tGENDER\tSUBSET NAME\n19\tF\tdev\tSome One\n")
    assert list(folder.said().values()) == [("19", "mister x"), ("19", "in two")]
    assert folder.load().utterances[0].fields == {"chapter": "7", "sex": "f", "subset": "dev"}


@pytest.mark.parametrize("path", [".", "metadata.csv"])
def test_ljspeech(folder, resave, path):
    folder.audio("wavs/LJ001-0001.wav", "wavs/LJ001-0002.wav")
    rows = 'LJ001-0001|"In 1455, a file, he said|"In fourteen fifty-five, a file, he said\n'
    rows += "LJ001-0002|Two columns.|\n||\n"
    resave(folder.text("metadata.csv", rows))
    said = [words for _, words in folder.said(path).values()]
    assert said == ["in fourteen fifty five a file he said", "two columns"]


def test_a_speaker_column_without_a_header_is_not_taken_for_words(folder):
    folder.audio("wavs/a.wav")
    folder.text("metadata.csv", "a|Good day|anna\n")
    assert "name the columns in a first row" in folder.refusal()
    folder.text("metadata.csv", "audio|text|speaker\na|Good day|anna\n")
    assert folder.said() == {"a": ("anna", "good day")}


def test_nemo_manifests(folder, resave):
    folder.audio("a.wav", "b.wav", seconds=3)
    whole = {
        "audio_filepath": "/moved/a.wav",
        "duration": 2.99,
        "text": "Red door",
        "speaker": 0,
        "lang": "en",
    }
    part = {"audio_filepath": "b.wav", "offset": 1, "duration": 0.5, "text": "no", "speaker": 7}
    resave(folder.text("train.json", lines(whole)), folder.text("test.json", lines(part)))
    found = [
        (each.speaker, each.start, each.end, each.words, each.fields) for each in folder.load().utterances
    ]
    assert found == [
        ("0", 0, 3, ("red", "door"), {"part": "train", "lang": "en"}),
        ("7", 1, 1.5, ("no",), {"part": "test"}),
    ]
    assert folder.only("test.json").words == ("no",)
    folder.text("test.json", lines(part, {"text": "lost", "speaker": 7}))
    assert "test.json:2: has no audio" in folder.refusal()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_hugging_face_audio_folders(folder, kind):
    import pandas as pd

    for part, text in (("train", "Red door"), ("test", "Blue door")):
        folder.audio(f"{part}/data/a.wav")
        table = pd.DataFrame([{"file_name": "data/a.wav", "transcription": text, "speaker_id": part[:2]}])
        file = folder.place(f"{part}/metadata.{kind}")
        if kind == "jsonl":
            table.to_json(file, orient="records", lines=True)
        else:
            getattr(table, f"to_{kind}")(file, index=False)
    found = [(each.speaker, each.text, each.fields) for each in folder.load().utterances]
    assert found == [("te", "Blue door", {"part": "test"}), ("tr", "Red door", {"part": "train"})]


def kaldi_folder(folder, name, **files):
    for file, content in files.items():
        folder.text(f"data/{name}/{file.replace('wav_', 'wav.')}", content)


def test_kaldis_tables_of_speakers_and_utterances_become_fields(folder):
    folder.audio("a.wav")
    tables = {"spk2age": "s 31", "spk2gender": "s f", "utt2lang": "u pl", "utt2dur": "u 1", "spk2utt": "s u"}
    kaldi_folder(folder, "train", wav_scp="u a.wav", text="u tak", utt2spk="u s", **tables)
    assert folder.only().fields == {"part": "train", "age": "31", "sex": "f", "lang": "pl"}


def test_what_subsets_list_alike_counts_once(folder):
    folder.audio("a.wav", "b.wav")
    kaldi_folder(folder, "small", wav_scp="a a.wav", text="a one")
    for name in ("train", "train/split2/1"):
        kaldi_folder(folder, name, wav_scp="a a.wav\nb b.wav", text="a one\nb two")
    assert [(each.id, each.fields["part"]) for each in folder.load().utterances] == [
        ("a", "train"),
        ("b", "train"),
    ]
    assert list(folder.said(include={"part": "small"})) == ["a"]
    kaldi_folder(folder, "small", text="a won")
    assert "'a' is listed twice, and differs from data/small/wav.scp:1" in folder.refusal()


def test_rows_that_two_manifests_share_count_once(folder):
    folder.audio("a.wav", "b.wav")
    folder.text("all.csv", "file,text\na.wav,one\nb.wav,two\n")
    folder.text("test.csv", "file,text\nb.wav,two\n")
    assert [(each.id, each.fields["part"]) for each in folder.load().utterances] == [
        ("a", "all"),
        ("b", "test"),
    ]


@pytest.mark.parametrize(
    "pipeline",
    [
        "sox -r 16000 a.wav -t wav - |",
        "sox -r16k a.wav -t wav - |",
        "sox -c 1 a.wav -t wav - |",
        "sox -t raw a.wav -t wav - |",
        "sox -v 0.5 a.wav -t wav - |",
        "sox a.wav -t wav - remix 1,2 |",
        "sox a.wav -t wav - remix 1v0.5 |",
        "sox a.wav -t wav - remix 0 |",
        "sox a.wav -t wav - remix 2 1 |",
        "sox a.wav -b 8 -t wav - |",
        "sox a.wav -e u-law -t wav - |",
        "sox a.wav -t gsm - | sox -t gsm - -t wav - |",
        "sox a.wav -t mp3 - | sox -t mp3 - -t wav - |",
        "sox a.wav -t wav - | sox -r 8000 - -t wav - |",
        "sph2pipe -f wav -t 1:2 a.sph |",
        "sph2pipe -u -f wav a.sph |",
        "ffmpeg -ar 8000 -i a.wav -f wav - |",
        "ffmpeg -i a.wav -acodec pcm_mulaw -f wav - |",
        "ffmpeg -ss 1 -i a.wav -f wav - |",
    ],
)
def test_a_command_that_changes_the_sound_stands_for_no_file(pipeline):
    with pytest.raises(ValueError, match="changes the sound"):
        source_of(pipeline)


@pytest.mark.parametrize(
    ("pipeline", "source"),
    [
        ("sox a.wav -c 1 -b 16 -e signed-integer -t wav - remix 2 |", ("a.wav", 1, None)),
        ("sox -t mp3 a.mp3 -r 16k -c 1 -t wav - |", ("a.mp3", None, 16000)),
        ("sph2pipe -f wav -p -c 2 a.sph | sox -t wav - -t wav - remix 1 rate 8000 |", ("a.sph", 1, 8000)),
        ("ffmpeg -i a.m4a -ac 1 -acodec pcm_s16le -f wav pipe:1 |", ("a.m4a", None, None)),
    ],
)
def test_a_command_that_only_converts(pipeline, source):
    assert source_of(pipeline) == source


def test_a_command_may_not_narrow_the_band_that_is_used(folder):
    folder.audio("a.wav", rate=48000)
    kaldi_folder(folder, "train", wav_scp="u sox a.wav -r 16000 -t wav - |", text="u yes")
    assert folder.load().rate == 16000
    kaldi_folder(folder, "train", wav_scp="u sox a.wav -r 8000 -t wav - |")
    assert "is resampled to 8000 Hz as it is read" in folder.refusal()
    assert folder.load(sample_rate=8000).rate == 8000


def recording(name):
    return {"id": name, "sources": [{"type": "file", "channels": [0], "source": f"{name}.wav"}]}


def supervision(name, of, start):
    return {"id": name, "recording_id": of, "start": start, "duration": 2, "text": name, "speaker": name}


def test_supervisions_that_overlapping_cuts_share_count_once(folder):
    folder.audio("r.wav", seconds=4)
    cuts = [
        {
            "id": str(start),
            "start": start,
            "recording": recording("r"),
            "supervisions": [supervision("go", "r", 0.1 - start), supervision("no", "r", 1.3 - start)],
        }
        for start in (0.1, 1.3)
    ]
    folder.text("cuts.jsonl", lines(*cuts))
    assert [(each.id, each.start) for each in folder.load().utterances] == [("go", 0.1), ("no", 1.3)]


def test_cuts_beside_supervisions_are_read_too(folder):
    folder.audio("r.wav", "q.wav", seconds=2)
    folder.text("recordings_dev.jsonl", lines(recording("r")))
    folder.text("supervisions_dev.jsonl", lines(supervision("go", "r", 0)))
    for part, name, word in (("dev", "r", "go"), ("train", "q", "no")):
        cut = {
            "id": "c",
            "start": 0,
            "recording": recording(name),
            "supervisions": [supervision(word, name, 0)],
        }
        folder.text(f"cuts_{part}.jsonl", lines(cut))
    assert list(folder.said()) == ["go", "no"]


def test_silence_and_unknown_are_classes_among_word_folders(folder):
    words = ("yes", "_silence_", "_unknown_")
    folder.audio(*(f"{word}/{who}_nohash_0.wav" for word in words for who in ("0a", "1b")))
    assert {each.words for each in folder.load().utterances} == {(word,) for word in words}

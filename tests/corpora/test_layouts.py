import gzip
import json
from typing import get_args

import pytest

from speechgrid_coordinator.corpora.layouts import LAYOUTS
from speechgrid_coordinator.corpora.settings import LayoutName


def test_the_settings_name_every_layout():
    assert list(get_args(LayoutName)) == list(LAYOUTS)


def test_librispeech_finds_its_speakers_above_its_path(folder, resave):
    folder.audio("dev/19/7/19-7-0000.flac", "dev/19/7/19-7-0001.ogg")
    readers = folder.text("SPEAKERS.TXT", ";ID |SEX| SUBSET |MINUTES| NAME\n19 | F | dev | 2.0 | |A|B\n")
    resave(readers, folder.text("dev/19/7/19-7.trans.txt", "19-7-0000 IT'S ONE\n19-7-0001 TWO\n"))
    assert folder.said("dev") == {"19-7-0000": ("19", "it's one"), "19-7-0001": ("19", "two")}
    assert folder.load("dev").utterances[0].fields == {"chapter": "7", "sex": "f", "subset": "dev"}


def test_arctic_voices_share_their_file_names(folder):
    for voice in ("bdl", "slt"):
        folder.audio(*(f"cmu_us_{voice}_arctic/{kind}/arctic_a0001.wav" for kind in ("wav", "orig")))
        prompts = '( arctic_a0001 "Say \\"wolf-dog\\"." )\n( arctic_a0002 "Never read." )\n'
        folder.text(f"cmu_us_{voice}_arctic/etc/txt.done.data", prompts)
    assert folder.said() == {f"{voice}/arctic_a0001": (voice, "say wolf dog") for voice in ("bdl", "slt")}
    assert [each.fields["sex"] for each in folder.load().utterances] == ["m", "f"]


@pytest.mark.parametrize("path", [".", "etc"])
def test_sphinx(folder, path):
    folder.audio("wav/set/anna/one.sph", "wav/set/bo/one.sph", format="NIST")
    folder.text("etc/an4_train.fileids", "set/anna/one\nset/bo/one\n")
    folder.text("etc/an4_train.transcription", "<s> GO(2) ++UM++ ON </s> (one)\n<s> STOP </s> (one)\n")
    assert folder.said(path) == {"anna/one": ("anna", "go on"), "bo/one": ("bo", "stop")}
    assert folder.load(path).utterances[0].fields == {"part": "train"}


def kaldi(folder, source, segments=None):
    folder.audio("audio/a b.wav", channels=2, seconds=2)
    files = {
        "wav.scp": f"u1 {source}\n",
        "text": "u1 NO [noise] 007\n",
        "utt2spk": "u1 s\n",
        "spk2gender": "s f\n",
    }
    files |= {"segments": segments} if segments else {}
    return [folder.text(f"data/train/{name}", content) for name, content in files.items()]


def test_a_kaldi_segment_may_end_at_minus_one(folder, resave):
    resave(*kaldi(folder, "audio/a b.wav", "u1 u1 0,5 -1\n"))
    found = folder.only("data/train")
    assert (found.start, found.end, found.words, found.speaker) == (0.5, 2, ("no", "007"), "s")
    assert found.fields == {"part": "train", "sex": "f"}


@pytest.mark.parametrize(
    ("pipeline", "channel"),
    [
        ("/opt/kaldi/sph2pipe -f wav -p -c 2 'audio/a b.wav' |", 1),
        ('flac -c -d -s "audio/a b.wav" |', None),
        ("sox 'audio/a b.wav' -r 16000 -b16 -t wav - remix 1 |", 0),
        ("cat '/moved/away/audio/a b.wav' | sox -t wav - -t wav - rate 8000 |", None),
        ("ffmpeg -v 8 -i 'audio/a b.wav' -f wav -ar 16000 - |", None),
    ],
)
def test_the_file_is_read_out_of_a_pipeline(folder, pipeline, channel):
    kaldi(folder, pipeline)
    assert (folder.only().audio.path, folder.only().channel) == (str(folder.root / "audio/a b.wav"), channel)


@pytest.mark.parametrize(
    "pipeline", ["touch {} |", "sox 'audio/a b.wav' -t wav - speed 0.9 |", "cat a.wav > {} |"]
)
def test_any_other_pipeline_is_refused_and_never_run(folder, tmp_path, pipeline):
    kaldi(folder, pipeline.format(tmp_path / "ran"))
    assert "wav.scp:1: is a command, which is never run" in folder.refusal()
    assert not (tmp_path / "ran").exists()


def test_a_ctm_that_names_kaldi_utterances_counts_from_their_start(folder):
    kaldi(folder, "audio/a b.wav", "u2 u1 1 2\n")
    folder.text("data/train/text", "u2 yes\n")
    folder.text("data/train/utt2spk", "u2 s\n")
    folder.text("ali.ctm", "u2 1 0.25 0.5 yes\n")
    assert folder.only().word_spans == (("yes", 1.25, 1.75),)


RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]}
SUPERVISION = {"id": "s", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 1, "text": "Yes."}


@pytest.mark.parametrize("path", [".", "lists/supervisions.jsonl.gz", "lists/recordings.json"])
def test_lhotse_recordings_and_supervisions(folder, path):
    folder.audio("a.wav", channels=2, seconds=2)
    folder.text("lists/recordings.json", json.dumps([RECORDING], indent=2))
    more = {"speaker": "anna", "gender": "F", "alignment": {"word": [["yes", 0.75, 0.5, None]]}}
    folder.place("lists/supervisions.jsonl.gz").write_bytes(
        gzip.compress(json.dumps(SUPERVISION | more).encode())
    )
    found = folder.only(path)
    assert (found.speaker, found.fields["sex"], found.start, found.end, found.channel) == (
        "anna",
        "f",
        0.5,
        1.5,
        1,
    )
    assert found.word_spans == (("yes", 0.75, 1.25),)


def test_a_supervision_counts_from_the_start_of_its_cut(folder):
    folder.audio("a.wav", channels=2, seconds=3)
    cut = {"id": "c", "start": 1, "recording": RECORDING, "supervisions": [SUPERVISION]}
    folder.text("cuts.jsonl", json.dumps(cut) + "\n" + json.dumps({"id": "mixed", "tracks": []}))
    assert "cuts.jsonl:2: cut 'mixed' has no recording" in folder.refusal()
    assert (folder.only(skip_bad=True).start, folder.only(skip_bad=True).end) == (1.5, 2.5)


def test_common_voice_keeps_rows_after_an_open_quote_and_counts_clips_once(folder):
    folder.audio("clips/a.mp3", "clips/b.mp3", "clips/c.mp3")
    header = "client_id\tpath\tsentence\tgender\n"
    rows = ['x\ta.mp3\t"Well, no\tfemale_feminine\n', "y\tb.mp3\tYes.\t\n", "y\tc.mp3\tMore.\t\n"]
    folder.text("test.tsv", header + "".join(rows[:2]))
    folder.text("validated.tsv", header + "".join(rows))
    assert folder.said() == {"a": ("x", "well no"), "b": ("y", "yes"), "c": ("y", "more")}
    fields = [each.fields for each in folder.load().utterances]
    assert ([each["split"] for each in fields], fields[0]["sex"]) == (["test", "test", "validated"], "f")


@pytest.mark.parametrize(
    "table",
    [
        'path,speaker,text,start,end,Room\nw/a.wav,007,"No, null",0.25,0.75,on\n',
        "File Name;Speaker ID;Text;Start (s);End (s);room;;\n;;;\nw\\A.WAV;007;No, null;0,25;0,75;on;;\n",
        'Clips\n\nAUDIO\tSPK\tSENTENCE\tSTART\tDURATION\tROOM\nw/a\t007\t"No, null"\t0:00.25\t.5\ton\n',
        "file,speaker,text,onset,offset,room\nw/a.wav,007,no null,0.25,0.75,on\n",
        'sep=,\n"wav","speaker","text","start","end","room"\n"a.wav", "007", "No null","0,25","0,75",on\n',
    ],
)
def test_a_manifest_as_spreadsheets_save_it(folder, table, resave):
    folder.audio("w/a.wav")
    resave(folder.text("list.csv", table))
    for found in (folder.only(), folder.only("list.csv")):
        assert (found.id, found.speaker, found.words) == ("a", "007", ("no", "null"))
        assert (found.start, found.end, found.fields) == (0.25, 0.75, {"room": "on"})


def test_every_faulty_row_of_a_manifest_is_named(folder):
    folder.audio("a.wav", "b.wav")
    rows = ["a.wav,s,one,", "gone.wav,s,two,", "b.wav,s,well, then,x", "b.wav,,four,", "b.wav,s,five,soon"]
    folder.text("list.csv", "\n".join(["file,speaker,text,end", *rows]))
    message = folder.refusal()
    for problem in (
        "3: gone.wav does not exist",
        "4: has more cells",
        "5: has no speaker",
        "6: 'soon' is not",
    ):
        assert f"list.csv:{problem}" in message


def test_an_unclosed_quote_swallows_no_rows(folder):
    folder.audio("a.wav", "b.wav")
    folder.text("list.csv", 'file,text\na.wav,"one\nb.wav,two\n')
    assert "list.csv:2: has a stray or unclosed quotation mark" in folder.refusal()


def test_a_folder_named_after_the_word_is_no_speaker(folder):
    folder.audio("yes/1.wav", "no/1.wav")
    assert {speaker for speaker, _ in folder.said(pattern="{word}/{take}.wav").values()} == {"mój korpus"}


def test_word_folders(folder):
    folder.audio(*(f"{word}/{who}_nohash_0.wav" for word in ("yes", "No") for who in ("0a", "1b")))
    folder.audio("_background_noise_/tap.wav")
    folder.text("testing_list.txt", "yes/1b_nohash_0.wav\n")
    found = {(each.speaker, *each.words, each.fields["part"]) for each in folder.load().utterances}
    assert found == {
        ("0a", "yes", "train"),
        ("0a", "no", "train"),
        ("1b", "yes", "test"),
        ("1b", "no", "train"),
    }


def test_folders_of_long_recordings_are_not_taken_for_words(folder):
    folder.audio("anna/1.wav", "bob/1.wav", seconds=6)
    assert "no transcripts, labels or manifest" in folder.refusal()


def test_pattern(folder):
    folder.audio("deep/f/007_Anna_1.WAV", "deep/m/no_bo_x_2.flac")
    corpus = folder.load(pattern="{Sex}/{word}_{speaker}_{take}.wav")
    found = [(each.words, each.speaker, each.fields) for each in corpus.utterances]
    assert found == [
        (("007",), "Anna", {"sex": "f", "take": "1"}),
        (("no",), "bo", {"sex": "m", "take": "x_2"}),
    ]


def test_a_pattern_may_give_only_the_speaker(folder):
    folder.audio("anna_1.wav")
    folder.text("anna_1.txt", "Good day")
    assert folder.said(pattern="{speaker}_*.wav") == {"anna_1": ("anna", "good day")}


def test_names_that_do_not_fit_the_pattern(folder):
    folder.audio("1_a.wav", "odd.wav")
    assert "odd.wav: does not fit the pattern" in folder.refusal(pattern="{word}_{speaker}.wav")
    assert "no audio file, such as 1_a.wav, fits" in folder.refusal(pattern="{word}-{speaker}.wav")
    assert "needs a name between each pair of braces" in folder.refusal(pattern="{word_{speaker}.wav")


@pytest.mark.parametrize("place", ["", "{who}/"])
def test_a_pattern_is_proposed_but_not_assumed(folder, place):
    names = [f"{place}{digit}_{{who}}_{take}.wav" for digit in range(10) for take in (0, 1)]
    folder.audio(*(name.format(who=who) for name in names for who in ("george", "theo")), seconds=0.1)
    assert 'set pattern: "{word}_{speaker}_{take}.wav"' in folder.refusal()

"""A corpus is the same however it is dealt into parts, and what is wrong with it as a whole is found."""

import json
import os

import msgspec
import numpy as np
import pytest
import soundfile

from speechgrid_coordinator.corpora import parts
from speechgrid_coordinator.corpora.listing import Listing, listing
from speechgrid_coordinator.corpora.overview import describe, look_over
from speechgrid_coordinator.corpora.parts import Part, packed, unpacked
from speechgrid_coordinator.corpora.rates import suitable_rate
from speechgrid_coordinator.corpora.reading import read_part
from speechgrid_coordinator.corpora.settings import from_options

PATTERN = {"pattern": "{word}_{speaker}_{take}.wav"}


@pytest.fixture
def tiny_parts(monkeypatch):
    monkeypatch.setattr(parts, "MOST_FILES", 1)


def listed(folder, **settings):
    return listing(from_options(path=folder.root, **settings))


def problems(folder, **settings):
    return [
        str(each).replace(f"{folder.root}/", "") for each in look_over(path=folder.root, **settings).problems
    ]


def test_small_speakers_share_a_part_and_a_large_one_is_mixed_over_several(folder, monkeypatch):
    monkeypatch.setattr(parts, "MOST_FILES", 20)
    takes = {"ann": 4, "bo": 5, "cy": 25, "di": 3}
    names = [f"{word}_{who}_{take}.wav" for who in takes for word in "12" for take in range(takes[who])]
    folder.audio(*names, seconds=0.05)
    found = listed(folder, **PATTERN)
    assert [part.speakers for part in found.parts] == [["ann", "bo"], ["cy"], ["cy"], ["cy"], ["di"]]
    assert sorted(part.size for part in found.parts) == [6, 16, 17, 17, 18]
    for part in found.parts:
        assert {each.words for each in read_part(part, digests=False).utterances} == {("1",), ("2",)}


def test_a_part_is_a_plain_value_that_needs_only_the_files_that_it_names(folder, tiny_parts):
    for who in ("ann", "bo"):
        folder.audio(f"{who}/{who}1.wav", f"{who}/{who}2.wav")
        folder.textgrid(f"{who}/{who}1.TextGrid", {"words": [(0.1, 0.5, who)]})
    folder.text("all.ctm", "ann2 1 0.1 0.4 seven\nbo2 1 0.1 0.4 eleven\nann2 1 0.5 0.4 twelve\n")
    found = listed(folder)
    assert unpacked(packed(found), Listing).parts == found.parts
    readings = [read_part(part, digests=True) for part in found.parts]
    said = {each.id: each.words for reading in readings for each in reading.utterances}
    assert said == {"ann1": ("ann",), "ann2": ("seven", "twelve"), "bo1": ("bo",), "bo2": ("eleven",)}
    for file in folder.root.rglob("*.*"):
        if not any(str(file) in part.files for part in found.parts[:2]):
            file.unlink()
    for part, reading in zip(found.parts[:2], readings, strict=False):
        assert read_part(msgspec.json.decode(msgspec.json.encode(part), type=Part), digests=True) == reading


def test_the_size_of_parts_makes_no_difference(demo_corpus, folder, monkeypatch):
    for voice in ("f1", "m1"):
        folder.place(voice).symlink_to(demo_corpus / voice)
    whole = folder.load()
    monkeypatch.setattr(parts, "MOST_FILES", 4)
    assert folder.load() == whole


def test_the_phone_set_is_the_corpuss_and_not_the_parts(folder, monkeypatch):
    monkeypatch.setattr(parts, "MOST_ENTRIES", 1)
    monkeypatch.setattr("speechgrid_coordinator.corpora.listing.LABEL_SAMPLE", 10)
    for name, phone in (("a", "aa1"), ("b", "m")):
        folder.audio(f"{name}.wav")
        folder.textgrid(f"{name}.TextGrid", {"words": [(0, 1, name)], "phones": [(0, 1, phone)]})
    assert [each.phone_spans[0].label for each in folder.load().utterances] == ["AA", "M"]


def test_speakers_whom_only_the_labels_name_are_filtered_and_spelt_alike(folder, tiny_parts):
    for name, first in (("a", "Ann"), ("b", "ann")):
        folder.audio(f"{name}.wav")
        folder.textgrid(
            f"{name}.TextGrid",
            {f"{first} - words": [(0, 0.4, "yes")], f"{name}{name} - words": [(0.5, 1, "no")]},
        )
    folder.text("speakers.csv", "speaker,sex\nann,f\naa,m\nbb,m\n")
    assert len({speaker for speaker, _ in folder.said(include={"sex": "f"}).values()}) == 1
    assert {speaker for speaker, _ in folder.said(exclude={"speaker": ["ann", "bb"]}).values()} == {"aa"}
    assert "whose speaker is 'anne'; did you mean" in folder.refusal(exclude={"speaker": "anne"})
    assert problems(folder) == []


def test_a_piece_may_not_take_the_id_of_a_recording_in_another_part(folder, tiny_parts):
    folder.audio("talk.wav", "talk-0001.wav")
    folder.textgrid("talk.TextGrid", {"sentences": [(0, 0.4, "good day"), (0.5, 1, "good night")]})
    folder.text("talk-0001.txt", "hello")
    assert "'talk-0001' is listed twice" in folder.refusal()


def test_a_name_that_is_not_utf8_is_a_bad_recording(folder):
    file = folder.audio("1_a_0.wav", "2_a_0.wav")
    os.rename(file, os.fsencode(folder.root) + b"/1_\xe9_0.wav")  # noqa: PTH104
    assert "is not UTF-8; rename it" in folder.refusal(**PATTERN)
    assert len(unpacked(packed(listed(folder, **PATTERN)), Listing).problems) == 1


@pytest.mark.parametrize(
    ("counts", "rate"),
    [
        ({8000: 600, 2000: 1}, 8000),
        ({16000: 12, 8000: 2}, 16000),
        ({16000: 60, 8000: 40}, 8000),
        ({8000: 99, 48000: 1}, 8000),
        ({48000: 99, 22050: 1}, 16000),
        ({8000: 1, 16000: 1}, 8000),
    ],
)
def test_a_few_odd_files_do_not_set_the_rate(counts, rate):
    assert suitable_rate(each for each, count in counts.items() for _ in range(count)) == rate


def test_a_file_far_below_the_rate_is_named(folder):
    folder.audio(*(f"1_a_{take}.wav" for take in range(9)))
    folder.audio("2_a_0.wav", rate=2000)
    assert "2_a_0.wav: is sampled at 2000 Hz, far below the 8000 Hz" in folder.refusal(**PATTERN)
    corpus = folder.load(**PATTERN, skip_bad=True)
    assert (corpus.rate, len(corpus.problems)) == (8000, 1)
    assert len(folder.load(**PATTERN, sample_rate=2000).utterances) == 10
    assert folder.load(**PATTERN, include={"word": "2"}).rate == 2000


def test_silent_recordings_and_those_with_a_nan_are_left_out_and_counted(folder):
    folder.audio("1_a_0.wav")
    soundfile.write(folder.place("1_a_1.wav"), np.zeros(8000), 8000)
    soundfile.write(folder.place("1_a_2.wav"), np.r_[np.linspace(0, 1, 8000), np.nan], 8000, "FLOAT")
    assert "1_a_1.wav: is silent" in folder.refusal(**PATTERN)
    assert "1_a_2.wav: holds samples that are not numbers" in folder.refusal(**PATTERN)
    assert len(folder.load(**PATTERN, skip_bad=True).problems) == 2


def test_a_silent_segment_or_channel_is_a_bad_recording(folder):
    left = np.r_[np.zeros(8000), np.linspace(0, 1, 8000)]
    soundfile.write(folder.place("a.wav"), np.column_stack([left, 0 * left]), 8000)
    rows = ["early,a.wav,one,0,1,0", "late,a.wav,two,1,2,0", "right,a.wav,three,1,2,1"]
    folder.text("list.csv", "\n".join(["id,file,text,start,end,channel", *rows]))
    assert problems(folder) == [
        "list.csv:2: 'early' is silent in a.wav",
        "list.csv:4: 'right' is silent in a.wav",
    ]


def test_a_copy_under_another_name_has_the_same_sound(folder):
    samples, rate = soundfile.read(folder.audio("1_a_0.wav", "1_c_0.wav"), dtype="int16")
    soundfile.write(folder.place("1_b_0.flac"), samples, rate)
    first, copy, other = folder.load(**PATTERN).utterances
    assert first.sound == copy.sound != other.sound


def test_nothing_is_passed_over_in_silence(folder):
    folder.audio("ann/1.wav", "bo/1.wav", "bo/2.wav")
    folder.audio("bo/long.wav", seconds=181, rate=8000)
    for name in ("ann/1", "ann/2", "bo/1", "bo/2", "bo/long", "bo/README"):
        folder.text(f"{name}.txt", "red door")
    folder.text("speakers.csv", "speaker,sex\nanne,f\nbo,m\n")
    folder.text("other.ctm", "cy1 1 0 1 door\n")
    folder.place("cy").symlink_to("unmounted")
    assert problems(folder) == [
        "cy: is a link to unmounted, which does not exist",
        "ann/2.txt: has no audio of the same name",
        "other.ctm: names recordings that the corpus lacks (1), such as 'cy1'",
        "speakers.csv:2: 'anne' is no speaker of the corpus; did you mean 'ann'?",
        "bo/long.wav: 'bo/long' lasts 181 s and has no word timings, "
        "but only 180 s can be aligned; cut it up",
    ]
    assert len(folder.load().problems) == 0


def test_audio_that_no_manifest_lists_is_counted(folder):
    folder.audio("a.wav", "b.wav")
    folder.text("list.jsonl", json.dumps({"audio_filepath": "a.wav", "text": "yes"}))
    assert f"left out by the layout: 1, such as {folder.root}/b.wav" in describe(look_over(path=folder.root))


def test_a_manifest_gives_the_transcripts_when_alignments_are_set(folder):
    folder.audio("speech/a.wav", "speech/b.wav")
    folder.text("speech/list.csv", "file,text\na.wav,Yes.\nb.wav,No.\n")
    folder.textgrid("timings/a.TextGrid", {"words": [(0.1, 0.5, "yes")]})
    found = folder.load("speech", alignments="timings").utterances
    assert [(each.text, bool(each.word_spans)) for each in found] == [("Yes.", True), ("No.", False)]

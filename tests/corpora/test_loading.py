import os

import pytest

from speechgrid_coordinator.corpora import audio
from speechgrid_coordinator.corpora.files import MAX_TEXT_BYTES
from speechgrid_coordinator.corpora.selection import Selection, field_value
from speechgrid_shared.jobs import digest

PATTERN = {"pattern": "{word}_{speaker}_{take}.wav"}


def test_all_bad_recordings_are_named_at_once_and_left_out_only_when_told(folder):
    folder.audio("1_a_0.wav")
    folder.audio("2_a_0.wav", seconds=0)
    folder.text("3_a_0.wav", "")
    folder.text("4_a_0.m4a", "not sound")
    (folder.root / "5_a_0.wav").symlink_to("nowhere")
    message = folder.refusal(**PATTERN)
    for problem in (
        "holds no sound",
        "3_a_0.wav: is empty",
        "4_a_0.m4a: is damaged",
        "5_a_0.wav: does not exist",
    ):
        assert problem in message
    corpus = folder.load(**PATTERN, skip_bad=True)
    assert (len(corpus.utterances), len(corpus.problems)) == (1, 4)
    assert len(folder.load(**PATTERN, include={"word": "1"}).problems) == 0


def test_stray_files_and_links_that_loop_are_passed_over(folder):
    folder.audio("1_a_0.wav")
    for name in (".DS_Store", "._1_a_0.wav", "__MACOSX/2_a_0.wav", ".trash/3_a_0.wav", "Thumbs.db"):
        folder.text(name, "junk")
    folder.place("more/again").symlink_to(folder.root)
    assert list(folder.said(**PATTERN)) == ["1_a_0"]


def test_speakers_come_from_the_folders_that_could_be_speakers(folder):
    for name in ("train/wav/female/anna/day1/a", "test/wav/male/bo/day1/b"):
        folder.audio(f"{name}.wav")
        folder.text(f"{name}.txt", "yes")
    found = [(each.speaker, each.fields) for each in folder.load().utterances]
    assert found == [("anna", {"part": "train", "sex": "f"}), ("bo", {"part": "test", "sex": "m"})]


def test_a_label_file_pairs_across_unicode_forms(folder):
    folder.audio("zo\u0301lw.wav")
    folder.text("z\u00f3lw.txt", "tak")
    assert folder.only().id == "z\u00f3lw"


def test_a_speaker_in_two_letter_cases_is_one_speaker(folder):
    folder.audio("1_Anna_0.wav", "2_anna_0.wav")
    assert {each.speaker for each in folder.load(**PATTERN).utterances} == {"Anna"}


def test_filters(folder):
    folder.audio("1_anna_00.wav", "1_anna_01.wav", "1_bo_00.wav")
    folder.text("speakers.tsv", "ID\tSex\nanna\tF\nbo\tM\n")
    assert list(folder.said(**PATTERN, include={"sex": "female", "take": "0"})) == ["1_anna_00"]
    assert list(folder.said(**PATTERN, exclude={"speaker": "BO", "take": "1"})) == ["1_anna_00"]
    assert "did you mean 'speaker'" in folder.refusal(**PATTERN, exclude={"speakr": "bo"})
    assert "whose speaker is 'ana'; did you mean 'anna'" in folder.refusal(
        **PATTERN, exclude={"speaker": "ana"}
    )
    assert "no recording passes" in folder.refusal(**PATTERN, include={"sex": "m", "take": "1"})


def test_a_word_keeps_its_zeros_where_a_take_does_not(folder):
    folder.audio("007_a_007.wav")
    found = folder.only(**PATTERN)
    assert Selection({"take": ["7"], "Word": ["007"]}).accepts(found)
    assert not Selection({"word": ["7"]}).accepts(found)
    assert (field_value(found, "recording"), field_value(found, "age")) == ("007_a_007", None)


def test_files_past_the_limits_are_refused_unread(folder):
    folder.audio("a.wav", "b.wav")
    os.truncate(folder.text("a.TextGrid", ""), MAX_TEXT_BYTES + 1)
    folder.text("b.txt", "yes")
    os.truncate(folder.root / "b.wav", audio.MAX_BYTES + 1)
    folder.text("c.txt", "yes")
    header = b".snd" + b"".join(number.to_bytes(4) for number in (24, 2**32 - 1, 2, 8000, 1))
    folder.place("c.au").write_bytes(header)
    os.truncate(folder.root / "c.au", 4 * 3600 * 8000)
    message = folder.refusal()
    for problem in (
        "a.TextGrid: is larger than 500 MB",
        "b.wav: is larger than 4 GB",
        "c.au: lasts 4.0 hours",
    ):
        assert problem in message


def test_another_encoding_is_named_with_its_line(folder):
    folder.audio("a.wav")
    folder.text("a.txt", "tak\nżółw", encoding="cp1250")
    assert "a.txt:2: is not UTF-8" in folder.refusal()


@pytest.fixture
def remembering(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("speechgrid_shared.remembering.SETTLED_SECONDS", -1)
    return tmp_path / "cache" / "speechgrid"


def test_a_file_replaced_with_its_size_and_time_kept_is_read_again(folder, remembering):
    file = folder.audio("1_a_0.wav")
    assert folder.only(**PATTERN).audio.digest == digest(file.read_bytes())
    assert any(remembering.iterdir())
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        folder.audio("1_a_0.wav", rate=16000, seconds=0.5)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert (folder.only(**PATTERN).audio.digest, folder.only(**PATTERN).rate) == (
        digest(file.read_bytes()),
        16000,
    )


def test_a_damaged_memory_costs_nothing_but_time(folder, remembering):
    folder.audio("1_a_0.wav")
    first = folder.load(**PATTERN)
    assert folder.load(**PATTERN) == first
    for file in remembering.iterdir():
        file.write_text('{"cut sho')
    assert folder.load(**PATTERN) == first

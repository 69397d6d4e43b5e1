from itertools import pairwise

import pytest
from praatio import textgrid as praat

from speechgrid_coordinator.corpora.corpus import Span
from speechgrid_coordinator.corpora.export import write_alignments

WORDS = [(0, 0.1, ""), (0.1, 0.4, "Hello,"), (0.4, 0.5, "sp"), (0.5, 0.9, "ŻÓŁW")]
SPANS = (Span("hello", 0.1, 0.4), Span("żółw", 0.5, 0.9))


@pytest.fixture(autouse=True)
def _recording(folder):
    folder.audio("a.wav")


@pytest.mark.parametrize("long", [False, True])
def test_both_forms_however_saved(folder, long, resave):
    resave(folder.textgrid("a.TextGrid", {"words": WORDS}, long=long))
    assert folder.only().word_spans == SPANS


def test_big_endian_utf16_as_praat_writes_it(folder):
    file = folder.textgrid("a.TextGrid", {"words": WORDS}, long=True)
    file.write_bytes(("\ufeff" + file.read_text()).encode("utf-16-be"))
    assert folder.only().word_spans == SPANS


def test_negative_zero_decimal_commas_and_exponents(folder):
    folder.textgrid("a.textgrid", {"WORDS": [("-0", "0,25", "one"), ("2.5e-1", 1, "two")]}, long=True)
    assert folder.only().word_spans == (("one", 0, 0.25), ("two", 0.25, 1))


def test_labels_may_hold_newlines_quotes_and_praats_own_words(folder):
    labels = ['"say"\n', "new\nyork", "intervals [3]: xmin = 7", "007", "null"]
    folder.textgrid("a.TextGrid", {"words": [(n / 5, (n + 1) / 5, text) for n, text in enumerate(labels)]})
    assert folder.only().words == ("say", "new_york", "intervals_[3]:_xmin_=_7", "007", "null")


@pytest.mark.parametrize("long", [False, True])
def test_point_tiers_are_passed_over(folder, long):
    folder.textgrid("a.TextGrid", {"phoneme": [(0.2, "x"), (0.3, "y")], "word": WORDS}, long=long)
    assert (folder.only().word_spans, folder.only().phone_spans) == (SPANS, ())


def test_a_tier_pair_for_each_speaker(folder):
    folder.audio("a.wav", seconds=5)
    folder.text("speakers.csv", "Speaker;Gender\nanna;Female\nbo;M\n")
    tiers = {
        "anna - words": [(0, 1, "hi"), (3, 4, "fine")],
        "anna - phones": [(0, 0.5, "HH"), (0.5, 1, "AY1")],
        "bo - words": [(1.5, 2.5, "well")],
        "bo - phones": [(1.5, 2.5, "W")],
    }
    folder.textgrid("a.TextGrid", tiers)
    turns = [(u.speaker, u.fields["sex"], u.start, u.end, u.words) for u in folder.load().utterances]
    assert turns == [
        ("anna", "f", 0, 1.25, ("hi",)),
        ("anna", "f", 2.75, 4.25, ("fine",)),
        ("bo", "m", 1.25, 2.75, ("well",)),
    ]
    assert [span.label for span in folder.load().utterances[0].phone_spans] == ["HH", "AY"]


def test_tiers_of_sentences_are_speakers_to_be_aligned(folder):
    folder.textgrid("a.TextGrid", {"anna": [(0, 0.4, "How are you?")], "bo": [(0.5, 1, "Very well.")]})
    assert folder.said() == {"a-anna": ("anna", "how are you"), "a-bo": ("bo", "very well")}
    assert [(u.start, u.end, u.word_spans) for u in folder.load().utterances] == [(0, 0.4, ()), (0.5, 1, ())]


def test_an_end_before_its_start_is_named_with_its_line(folder):
    folder.textgrid("a.TextGrid", {"words": [(0.1, 0.4, "one"), (0.6, 0.5, "two")]})
    assert "a.TextGrid:17: 'two' ends at 0.5, before its start at 0.6" in folder.refusal()


def test_a_truncated_file_is_refused(folder):
    file = folder.textgrid("a.TextGrid", {"words": WORDS})
    file.write_text(file.read_text()[:-12])
    assert "ends before the 4 items of tier 'words' do" in folder.refusal()


def test_labels_past_the_audio_are_refused(folder):
    folder.textgrid("a.TextGrid", {"words": [(0.5, 2.5, "long")]})
    assert "a.TextGrid: 'long' runs from 0.5 to 2.5 s, but a.wav lasts 1.00 s" in folder.refusal()


def test_unnamed_tiers_side_by_side_need_word_tier(folder):
    folder.textgrid("a.TextGrid", {"english": WORDS, "french": [(0.1, 0.9, "bonjour")]})
    assert "set word_tier to one or more of 'english', 'french'" in folder.refusal()
    assert folder.only(word_tier="French").words == ("bonjour",)


def test_words_and_phones_in_two_files(folder):
    folder.textgrid("a_words.TextGrid", {"word": WORDS})
    folder.textgrid("a_phones.TextGrid", {"phone": [(0.1, 0.2, "hh"), (0.2, 0.4, "ax")]})
    assert folder.only().word_spans == SPANS
    assert folder.only().phone_spans == (("HH", 0.1, 0.2), ("AH", 0.2, 0.4))


def test_an_hour_long_recording_is_cut_at_pauses_and_loses_no_word(folder):
    folder.audio("a.wav", seconds=3600, rate=2000)
    words = [(n * 0.4, n * 0.4 + (0.2 if n % 7 == 0 else 0.4), f"w{n % 50}") for n in range(9000)]
    words = [(round(start, 2), round(end, 2), label) for start, end, label in words]
    folder.textgrid("a.TextGrid", {"words": words, "phones": [(a, b, "AH") for a, b, _ in words]}, long=True)
    pieces = folder.load().utterances
    assert [(a, b, label) for each in pieces for label, a, b in each.word_spans] == words
    assert sum(len(each.phone_spans) for each in pieces) == 9000
    assert all(each.start <= each.word_spans[0].start < each.end < each.start + 31 for each in pieces)
    assert all(one.end <= other.start for one, other in pairwise(pieces))


def test_written_alignments_read_back_here_and_in_praatio(folder, tmp_path):
    (folder.root / "a.wav").unlink()
    for speaker, word in (("an na", 'o"k'), ("bo", "yes")):
        folder.audio(f"{speaker}/take 1.wav")
        tiers = {"words": [(0.1, 0.5, word)], "phones": [(0.1, 0.3, "OW"), (0.3, 0.5, "K")]}
        folder.textgrid(f"{speaker}/take 1.TextGrid", tiers)
    before, out = folder.load().utterances, tmp_path / "out"
    write_alignments(before, out)
    assert folder.load(alignments=out).utterances == before
    theirs = praat.openTextgrid(str(out / "an na" / "take 1.TextGrid"), includeEmptyIntervals=True)
    assert [tuple(each) for each in theirs.getTier("words").entries] == [
        (0, 0.1, ""),
        (0.1, 0.5, 'o"k'),
        (0.5, 1, ""),
    ]
    for file in out.rglob("*.TextGrid"):
        file.unlink()
    assert folder.load(alignments=out).utterances == before  # from the CTM files alone

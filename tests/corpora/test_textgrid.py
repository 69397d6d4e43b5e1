from dataclasses import replace
from itertools import pairwise

import pytest
from praatio import textgrid as praat

from speechgrid_coordinator.corpora.export import write_alignments
from speechgrid_coordinator.corpora.labels.textgrid import Tier, format_textgrid
from speechgrid_shared.cuts import Span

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
    labels = ['"say"\n', "new\nyork", "intervals [3]: xmin = 7", "007", "null", *"abc"]
    folder.textgrid("a.TextGrid", {"words": [(n / 8, (n + 1) / 8, text) for n, text in enumerate(labels)]})
    assert folder.only().words == ("say", "new_york", "intervals_:_xmin_=_7", "007", "null", *"abc")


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
    before = tuple(replace(each, model_timed=True) for each in before)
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


def test_a_pause_mark_is_a_word_if_the_dictionary_or_the_phones_say_so(folder):
    words = [(0, 0.2, "o"), (0.2, 0.6, "pau"), (0.6, 0.7, "<cutoff>"), (0.7, 0.8, "(laughs)"), (0.8, 1, "sp")]
    folder.textgrid("a.TextGrid", {"words": words})
    assert folder.only().words == ("o",)
    folder.textgrid(
        "a.TextGrid", {"words": words, "phones": [(0, 0.2, "u"), (0.2, 0.6, "p"), (0.8, 1, "sp")]}
    )
    assert folder.only().words == ("o", "pau")
    folder.textgrid("a.TextGrid", {"words": words})
    folder.text("dictionary.txt", "o u\npau p a w\nsp sil\n")
    assert folder.only().words == ("o", "pau")


def test_tiers_of_one_name_are_joined_unless_they_overlap(folder):
    first = Tier("words", [SPANS[1]])
    folder.text("a.TextGrid", format_textgrid([first, Tier("words", [SPANS[0]])], 1))
    assert folder.only().word_spans == SPANS
    folder.text("a.TextGrid", format_textgrid([first, Tier("words", [Span("no", 0, 0.7)])], 1))
    assert "two tiers named 'words' that overlap" in folder.refusal()


def test_sentences_in_a_tier_named_words_are_to_be_aligned(folder):
    folder.textgrid("a.TextGrid", {"words": [(0, 0.2, "Yes."), (0.2, 0.4, "No."), (0.5, 1, "Go on.")]})
    found = [(each.words, each.start, each.word_spans) for each in folder.load().utterances]
    assert found == [(("yes",), 0, ()), (("no",), 0.2, ()), (("go", "on"), 0.5, ())]


@pytest.mark.parametrize(
    ("files", "tiers", "speakers"),
    [(("x/a", "x/b"), ("eve", "tom"), ["eve", "tom"]), (("x/a", "y/b"), ("IPU", "IPU"), ["x", "y"])],
)
def test_a_lone_tier_names_its_speaker_if_the_folders_do_not(folder, files, tiers, speakers):
    for file, tier in zip(files, tiers, strict=True):
        folder.audio(f"c/{file}.wav")
        folder.textgrid(f"c/{file}.TextGrid", {tier: [(0, 1, "go on")]})
    assert [each.speaker for each in folder.load("c").utterances] == speakers


def test_a_grid_that_does_not_start_at_zero(folder):
    grid = '"ooTextFile" "TextGrid" 0.5 1.5 <exists> 1 "IntervalTier" "words" 0.5 1.5 1 0.6 0.8 "go"'
    folder.text("a.TextGrid", grid)
    assert folder.only().word_spans == (("go", 0.1, 0.3),)  # the audio is the excerpt
    folder.audio("a.wav", seconds=3)
    assert folder.only().word_spans == (("go", 0.6, 0.8),)  # the audio is the whole
    folder.audio("a.wav", seconds=1.25)
    assert "runs from 0.5 to 1.5 s, but a.wav lasts 1.25 s" in folder.refusal()


def test_speakers_keep_their_channels_through_alignment(folder, tmp_path):
    folder.audio("a.wav", channels=2)
    folder.textgrid("a.TextGrid", {"zoe - text": [(0, 0.7, "go on")], "al - text": [(0.3, 1, "no no")]})
    al, zoe = folder.load().utterances
    assert (zoe.channel, al.channel) == (0, 1)
    zoe = replace(zoe, word_spans=(Span("go", 0.1, 0.3), Span("on", 0.4, 0.6)))
    al = replace(al, word_spans=(Span("no", 0.3, 0.5), Span("no", 0.5, 0.9)))
    write_alignments([al, zoe], tmp_path / "out")
    timed = tuple(replace(each, model_timed=True) for each in (al, zoe))
    assert folder.load(alignments=tmp_path / "out").utterances == timed
    assert folder.load(alignments=tmp_path / "out" / "words.ctm").utterances == timed


def test_a_rejected_recording_stays_rejected(folder, tmp_path):
    folder.audio("b.wav")
    for name in "ab":
        folder.text(f"{name}.lab", "hello żółw")
    timed = [replace(each, word_spans=SPANS) for each in folder.load().utterances]
    write_alignments(timed, tmp_path / "out")  # an earlier run, whose TextGrid of b stays behind
    write_alignments(timed, tmp_path / "out", {"b": "does not fit"})
    found = folder.load(alignments=tmp_path / "out").utterances
    assert [(each.words, each.word_spans, each.model_timed, each.unalignable) for each in found] == [
        (("hello", "żółw"), SPANS, True, ""),
        (("hello", "żółw"), (), False, "does not fit"),
    ]


def test_the_ctm_has_the_corpuss_ids_and_the_confidences(folder, tmp_path):
    folder.audio("x/b.wav", "y/b.wav")
    folder.text("list.csv", "id,file,text,speaker\nb,a.wav,go,s\nu2,x/b.wav,up,s\nu3,y/b.wav,no,s\n")
    timed = [
        replace(each, word_spans=(Span(each.words[0], 0.1, 0.5),), confidences=(0.75,))
        for each in folder.load().utterances
    ]
    write_alignments(timed, tmp_path / "out")
    ctm = tmp_path / "out" / "words.ctm"
    rows = [f"{name} 1 0.100 0.400 {word} 0.750" for name, word in (("b", "go"), ("u2", "up"), ("u3", "no"))]
    assert ctm.read_text().splitlines() == rows
    assert [each.word_spans for each in folder.load(alignments=ctm).utterances] == [
        each.word_spans for each in timed
    ]

import pytest

SPANS = (("no", 0.1, 0.4), ("on", 0.5, 0.9))


@pytest.fixture(autouse=True)
def _recording(folder):
    folder.audio("anna/a.wav")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("anna/a.lab", "0 1000000 sil\n1000000 4000000 NO -310.5\n5000000 9000000 on(2)\n"),
        ("anna/a.txt", "0,100000\t0,400000\tno\n0,500000\t0,900000\ton\n"),
        ("anna/a.lab", "separator ;\nnfields 1\n#\n0.1 125 pau\n0.4 125 no\n0.5 125 pau\n0.9 125 on\n"),
        ("anna/a.txt", 'My labels\nstart\tend\tword\n"1e-01"\t"0.4"\t"no"\n"0.5"\t"0.9"\t"on"\n'),
        ("all.ctm", ";; made by hand\na 1 0.5 0.4 on 0.9\na 1 0.1 0.3 No 0.8\n"),
        ("all.ctm", "A.wav;A;0,1;0,3;no\nA.wav;A;0,5;0,4;on\n"),
        ("all.ctm", "a,1,0.1,0.3,no\na,1,0.5,0.4,on\n"),
        ("all.mlf", '#!MLF!#\n"*/a.lab"\n1000000 4000000 no\n5000000 9000000 on\n.\n'),
    ],
)
def test_every_timed_format_however_saved(folder, name, content, resave):
    resave(folder.text(name, content))
    assert folder.only().word_spans == SPANS


def test_htk_phones_with_the_words_that_start_on_them(folder):
    lines = ["1000000 2000000 n -9.5 NO", "2000000 4000000 ow -8.5", "4000000 5000000 sp"]
    folder.text("anna/a.lab", "\n".join([*lines, "5000000 7000000 aa ON", "7000000 9000000 aa-n+sil"]))
    assert folder.only().word_spans == SPANS
    assert [span.label for span in folder.only().phone_spans] == ["N", "OW", "AA", "N"]


def test_hts_states_join_into_phones_and_need_a_transcript(folder):
    contexts = ["x^x-n+ow=x@1_2/A:0_0", "x^n-ow+x=x@2_1/A:0_0"]
    states = [f"{context}[{state}]" for context in contexts for state in (2, 3)]
    folder.text("anna/a.lab", "".join(f"{n * 500000} {(n + 1) * 500000} {s}\n" for n, s in enumerate(states)))
    assert "a.lab: holds phones but no words" in folder.refusal()
    folder.text("anna/a.txt", "No!")
    assert (folder.only().words, folder.only().phone_spans) == (("no",), (("N", 0, 0.1), ("OW", 0.1, 0.2)))


def test_spoken_digits_are_a_transcript_and_no_times(folder):
    folder.text("anna/a.lab", "4 7 1\n")
    assert (folder.only().words, folder.only().word_spans) == (("4", "7", "1"), ())


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("NaN 0.4 no\n0.5 0.9 on\n", "a.lab:1: 'NaN' is not a time"),
        ("100 400 no\n500 900 on\n", "but a.wav lasts 1.00 s"),
        ("96000 104000 no\n", "neither seconds nor"),
    ],
)
def test_odd_times_are_not_misread(folder, content, problem):
    folder.text("anna/a.lab", content)
    assert problem in folder.refusal()


def test_each_channel_of_a_ctm_is_a_speaker(folder):
    folder.audio("anna/a.wav", channels=2)
    folder.text("call.ctm", "a A 0.1 0.3 hello\na B 0.5 0.4 hi\n")
    found = [(each.speaker, each.channel, each.words) for each in folder.load().utterances]
    assert found == [("a-A", 0, ("hello",)), ("a-B", 1, ("hi",))]


def test_a_recognisers_ctm_in_the_corpus_does_not_replace_the_transcript(folder):
    folder.text("list.csv", "file,speaker,text\nanna/a.wav,anna,no one\n")
    folder.text("decoded.ctm", "a 1 0.1 0.3 no\na 1 0.5 0.4 on\n")
    assert (folder.only().words, folder.only().word_spans) == (("no", "one"), ())
    assert folder.only(alignments="decoded.ctm").word_spans == SPANS


def test_labels_never_go_to_another_speakers_namesake(folder):
    folder.audio("bo/b.wav")
    folder.textgrid("labels/anna/b.TextGrid", {"words": [(0, 1, "annas")]})
    folder.textgrid("labels/bo/a.TextGrid", {"words": [(0, 1, "bos")]})
    assert folder.refusal().count("has no transcript or labels") == 2


def test_a_label_that_could_be_either_namesakes_is_refused(folder):
    folder.audio("bo/a.wav")
    folder.textgrid("labels/a.TextGrid", {"words": [(0, 1, "whose")]})
    assert "shares its name with other recordings" in folder.refusal()


def test_recordings_without_alignments_keep_their_transcripts(folder):
    folder.audio("anna/b.wav")
    folder.text("anna/a.lab", "No on.")
    folder.text("anna/b.txt", "Not timed.")
    folder.textgrid("timings/A.TextGrid", {"words": [(0.1, 0.4, "no"), (0.5, 0.9, "on")]})
    for settings in ({}, {"path": "anna", "alignments": "timings"}):
        found = [(each.words, each.word_spans) for each in folder.load(**settings).utterances]
        assert found == [(("no", "on"), SPANS), (("not", "timed"), ())]


def test_alignments_for_other_recordings_are_refused(folder):
    folder.text("anna/a.lab", "no")
    folder.textgrid("timings/z.TextGrid", {"words": [(0, 1, "no")]})
    assert "timings: holds no labels named after a recording" in folder.refusal("anna", alignments="timings")


def htk(*lines):
    """Times are given in tenths of a second."""
    rows = [line.split(maxsplit=2) for line in lines]
    return "".join(f"{row[0]}000000 {row[1]}000000 {row[2]}\n" if row[1:] else "///\n" for row in rows)


@pytest.mark.parametrize(
    ("content", "phones"),
    [
        (htk("0 1 !ENTER -9.5", "1 4 NO -9.5", "5 9 ON -9.5", "9 10 !EXIT -1.0"), ""),
        (htk("1 4 NO -9.5", "5 9 ON -9.5", "///", "1 9 KNOWN -20.0"), ""),
        (htk("1 2 n+ow -1.0 NO", "2 4 n-ow -1.0", "4 5 sp", "5 7 aa+n ON", "7 9 aa-n"), "N OW AA N"),
        (htk("0 1 sil SILENCE", "1 2 n NO", "2 4 n-ow", "5 7 ow-aa ON", "7 9 aa-n"), "N OW AA N"),
        (htk("1 2 s2 -1.0 n -2.0 NO", "2 3 s2 -1.0 ow -2.0", "3 4 s4 -1.0", "5 9 s2 -1.0 aa ON"), "N OW AA"),
        (htk("1 2 n[2] -1.0 NO", "2 3 ow[2] -1.0", "3 4 ow[3] -1.0", "5 9 aa[2] -1.0 ON"), "N OW AA"),
        (htk("1 2 n[2] n NO", "2 3 ow[2] ow", "3 4 ow[3]", "5 9 aa[2] aa ON"), "N OW AA"),
        (htk("1 2 n NO", "2 4 ax-h", "5 9 aa ON"), "N AH AA"),
    ],
)
def test_whatever_hvite_writes(folder, content, phones):
    folder.text("all.mlf", f'#!MLF!#\n"*/z.rec" -> "elsewhere"\n"*/a.rec"\n{content}.\n')
    from_master_file = folder.only()
    (folder.root / "all.mlf").unlink()
    folder.text("anna/a.rec", content)
    assert folder.only() == from_master_file
    assert from_master_file.word_spans == SPANS
    assert [span.label for span in from_master_file.phone_spans] == phones.split()


def test_htks_escapes_and_quotes(folder):
    folder.text("anna/a.rec", htk(r"0 2 caf\303\251 -1.0", r"2 4 \'em", '4 6 "\'tis" -1.0', "6 9 wolf-dog"))
    assert folder.only().words == ("café", "'em", "'tis", "wolf-dog")


@pytest.mark.parametrize(
    "labels", ["NO -9.5\nON -9.5\n///\nKNOWN -1.0\n", "n NO\now\naa ON\nn\n", "NO\nON\n"]
)
def test_htk_labels_without_times_are_a_transcript(folder, labels):
    folder.text("all.mlf", f'#!MLF!#\n"*/a.rec"\n{labels}.\n')
    assert (folder.only().words, folder.only().word_spans) == (("no", "on"), ())


def test_nists_types_of_row_and_alternatives(folder):
    rows = ["0 0.1 %HESITATION 0.9 fp anna", "0.1 0.3 no 0.9 lex anna", "0.4 0.1 cough NA non-lex anna"]
    rows += [
        "* * <ALT_BEGIN>",
        "0.5 0.4 on 1 lex anna",
        "* * <ALT>",
        "0.5 0.4 in 1 lex anna",
        "* * <ALT_END>",
    ]
    folder.text("all.ctm", "".join(f"a 1 {row}\n" for row in rows))
    assert folder.only().word_spans == SPANS


def test_kaldis_silences_are_no_phones(folder):
    folder.text("words.ctm", "a 1 0 0.1 !SIL\na 1 0.1 0.6 NO\na 1 0.7 0.3 <UNK>\n")
    folder.text("ali.ctm", "a 1 0 0.1 SIL_S\na 1 0.1 0.3 N_B\na 1 0.4 0.3 OW1_E\na 1 0.7 0.3 SPN_S\n")
    assert (folder.only().words, folder.only().phone_spans) == (("no",), (("N", 0.1, 0.4), ("OW", 0.4, 0.7)))


@pytest.mark.parametrize(("channels", "channel"), [(2, 1), (1, None)])
def test_a_ctm_of_the_second_channel_alone(folder, channels, channel):
    folder.audio("anna/a.wav", channels=channels)
    folder.text("call.ctm", "a B 0.1 0.3 no\n")
    assert folder.only().channel == channel


@pytest.mark.parametrize(
    ("head", "timed"),
    [("a A", "left"), ("a B", "right"), ("a 1", "left"), ("a-B 1", "right"), ("right 1", "right")],
)
def test_one_channels_words_never_replace_the_others(folder, head, timed):
    folder.audio("anna/a.wav", channels=2)
    commands = (f"a-{side} sph2pipe -f wav -c {n} anna/a.wav |\n" for n, side in enumerate("AB", 1))
    folder.text("wav.scp", "".join(commands))
    folder.text("segments", "left a-A 0 1\nright a-B 0 1\n")
    folder.text("text", "left hello\nright hello\n")
    folder.text("timings/all.ctm", f"{head} 0.1 0.3 no\n")
    found = {each.id: each.words for each in folder.load(alignments="timings").utterances}
    assert found == {"left": ("hello",), "right": ("hello",), timed: ("no",)}

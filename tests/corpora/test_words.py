import pytest

from speechgrid_coordinator.corpora.dictionary import pronunciations, read_dictionary
from speechgrid_coordinator.corpora.lists import read_recording_list, read_word_table
from speechgrid_coordinator.corpora.text import normalise_word, split_words
from speechgrid_shared.errors import InputError

LEXICON = {"no": (("N", "OW"),), "the": (("DH", "AH"), ("DH", "IY"))}
POLISH = "ŻÓŁW Z u w f\nsad s a t\nszad S a t\nbiało b j a w o\nczerwony tS e r v o n 1\n"


@pytest.mark.parametrize(
    ("transcript", "words"),
    [
        ("“Don’t,” she said—'twice'...", "don't she said twice"),
        ("„ZAŻÓŁĆ ge\u0328s\u0301la\u0328 jaźń!” – rzekł.", "zażółć gęślą jaźń rzekł"),
        ("<s> a wolf-dog [door slams] <unk> {breath} at 3.5,then </s>", "a wolf dog at 3.5 then"),
        ("<b> =1+1 a_b&c null 007", "<b> =1+1 a_b&c null 007"),
    ],
)
def test_transcripts_are_normalised(transcript, words):
    assert split_words(transcript) == tuple(words.split())
    assert [normalise_word(word.upper()) for word in words.split()] == words.split()


@pytest.mark.parametrize(
    "content",
    [
        ";;; CMUdict\nNO  N OW1\nTHE  DH AH0 # weak\nTHE(2)  DH IY0\nTHE(3)  DH AH1\n",
        "; TIMIT\nno  /n ow1/\nthe  /dh ax/\nthe~adj  /dh iy1/\n",
        "no\t0.99\t0,1\tN OW1\nthe\t1\t0.5\tDH AH0\nthe\t0.2\tDH IY0\n<unk>\tspn\n!SIL\tsil\n",
        "NO [no] n ow sp\nTHE [the] dh ah sp\nTHE [the] dh iy sp\nSENT-END [] sil\n",
        'Our words;\nWord;Pronunciation\nno;N OW\n;\n"the";"DH AH"\nthe;DH IY;;\n',
        "Lexicon\nSecond edition\nno,N,OW\nthe,DH,AH\nthe,DH,IY\n",
    ],
)
def test_dictionaries_of_every_toolkit_however_saved(folder, content, resave):
    resave(file := folder.text("words.dict", content))
    assert read_dictionary(file) == LEXICON


@pytest.mark.parametrize(
    ("line", "problem"),
    [("the", "'the' has no pronunciation"), ("the DH AH checked", "'checked' is too long")],
)
def test_a_faulty_entry_is_named_with_its_line(folder, line, problem):
    with pytest.raises(InputError, match=f"words.dict:2: {problem}"):
        read_dictionary(folder.text("words.dict", f"no N OW\n{line}\n"))


def test_the_users_dictionary_then_the_corpuss_then_cmudict(folder):
    folder.audio("a.wav")
    folder.text("a.txt", "no")
    folder.text("doc/timitdic.txt", "no /n aa/\nbutton /b ah1 t en/\n")
    found = pronunciations(["no", "button", "cat", "zzzq"], [folder.load()], folder.text("mine", "no N OW\n"))
    assert found == {
        "no": (("N", "OW"),),
        "button": (("B", "AH", "T", "AH", "N"),),
        "cat": (("K", "AE", "T"),),
    }


def test_numbers_compounds_and_possessives_are_derived():
    found = pronunciations(["7", "42", "owl-cat", "sloth's", "quiche's", "1908"], [], None)
    assert {word: " ".join(ways[0]) for word, ways in found.items()} == {
        "7": "S EH V AH N",
        "42": "F AO R T IY T UW",
        "owl-cat": "AW L K AE T",
        "sloth's": "S L OW TH S",
        "quiche's": "K IY SH IH Z",
    }


def test_a_polish_dictionary_keeps_its_phones_and_borrows_no_english(folder):
    words = ["żółw", "sad", "szad", "biało-czerwony", "to", "7"]
    found = pronunciations(words, [], folder.text("polski.txt", POLISH))
    assert {word: "".join(ways[0]) for word, ways in found.items()} == {
        "żółw": "Zuwf",
        "sad": "sat",
        "szad": "Sat",
        "biało-czerwony": "bjawotServon1",
    }


def test_phone_timings_outside_arpabet_serve_as_the_dictionary(folder):
    folder.audio("a.wav")
    folder.textgrid("a.TextGrid", {"słowa": [(0, 1, "To")], "głoski": [(0, 0.5, "t̪"), (0.5, 1, "ɔ")]})
    assert pronunciations(["to", "cat"], [folder.load()], None) == {"to": (("t̪", "ɔ"),)}


@pytest.fixture
def corpus(folder):
    folder.audio("anna/007.wav", "anna/no.wav", "bo/no.wav")
    return folder.load(pattern="{speaker}/{word}.wav")


def test_a_list_of_recordings(folder, corpus, resave):
    resave(
        file := folder.text("list.txt", "Recording\n# the first\nBO/no\n007\nwav\\anna\\no.wav,\n007.WAV\n")
    )
    assert [each.id for each in read_recording_list(file, corpus)] == ["bo/no", "anna/007", "anna/no"]


@pytest.mark.parametrize(
    ("name", "problem"), [("no", "several recordings are named 'no'"), ("bo/nu", "did you mean 'bo/no'")]
)
def test_a_listed_name_must_be_one_recording(folder, corpus, name, problem):
    with pytest.raises(InputError, match=f"list.txt:2: .*{problem}"):
        read_recording_list(folder.text("list.txt", f"007\n{name}\n"), corpus)


@pytest.mark.parametrize(
    "table",
    [
        "recording\tstart\tend\tword\n007\t0.25\t0.5\tnull\n",
        "Test words\nWord;Recording;Start;End\nNULL;007;0,25;0,5\n;;;\n",
        "recording start  end word\n007   0.25 0.5 null\n",
    ],
)
def test_a_table_of_words(folder, corpus, table, resave):
    resave(file := folder.text("words.tsv", table))
    assert [(each.id, span) for each, span in read_word_table(file, corpus)] == [
        ("anna/007", ("null", 0.25, 0.5))
    ]


def test_a_listed_word_must_lie_in_its_recording(folder, corpus):
    with pytest.raises(InputError, match=r"words.csv:2: 'no' runs from 250 to 500 s"):
        read_word_table(folder.text("words.csv", "recording,start,end,word\n007,250,500,no\n"), corpus)

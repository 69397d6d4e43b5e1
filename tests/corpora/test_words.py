import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_coordinator.corpora.dictionary import lexicon_of, read_dictionary, whole_cmudict
from speechgrid_coordinator.corpora.lists import Recordings, read_recording_list, read_word_table
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import normalise_word, split_words

LEXICON = {"no": (("N", "OW"),), "the": (("DH", "AH"), ("DH", "IY"))}
POLISH = "ŻÓŁW Z u w f\nsad s a t\nszad S a t\nbiało b j a w o\nczerwony tS e r v o n 1\n"


@pytest.mark.parametrize(
    ("transcript", "words"),
    [
        ("“Don’t,” she said—'twice'...", "don't she said twice"),
        ("„ZAŻÓŁĆ ge\u0328s\u0301la\u0328 jaźń!” – rzekł.", "zażółć gęślą jaźń rzekł"),
        ("<s> a wolf-dog [door slams] <unk> {breath} at 3.5,then </s>", "a wolf dog at 3.5 then"),
        ("<b =1+1 a_b&c null 007", "<b =1+1 a_b&c null 007"),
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
    [
        ("the", "'the' has no pronunciation"),
        ("the DH AH, DH IY", "'the' has several pronunciations"),
        ("the DH AH 0.5", "'the' has a number among"),
        ("the DH AH checked", "'checked' is too long"),
    ],
)
def test_a_faulty_entry_is_named_with_its_line(folder, line, problem):
    with pytest.raises(InputError, match=f"words.dict:2: {problem}"):
        read_dictionary(folder.text("words.dict", f"no N OW\n{line}\n"))


def test_a_broken_probability_is_no_phone(folder):
    with pytest.raises(InputError, match=r"words.dict:2: 'NaN' is not a probability"):
        read_dictionary(
            folder.text("words.dict", "no\t0.5\t0.1\tn o\ngo\tNaN\t0.1\tg o\nup\t1.0\t0.1\ta p\n")
        )


def test_the_users_dictionary_then_the_corpuss_then_cmudict(folder):
    folder.audio("a.wav")
    folder.text("a.txt", "no")
    folder.text("doc/timitdic.txt", "no /n aa/\nbutton /b ah1 t en/\n")
    files = folder.text("mine", "no N OW\n"), folder.load().dictionary
    found = lexicon_of(["no", "button", "cat", "zzzq"], [read_dictionary(file) for file in files])
    assert found == {
        "no": (("N", "OW"),),
        "button": (("B", "AH", "T", "AH", "N"),),
        "cat": (("K", "AE", "T"),),
    }


def test_numbers_compounds_and_possessives_are_derived():
    found = lexicon_of(["7", "42", "owl-cat", "sloth's", "quiche's", "1908"], [])
    assert {word: " ".join(ways[0]) for word, ways in found.items()} == {
        "7": "S EH V AH N",
        "42": "F AO R T IY T UW",
        "owl-cat": "AW L K AE T",
        "sloth's": "S L OW TH S",
        "quiche's": "K IY SH IH Z",
    }


def test_a_polish_dictionary_keeps_its_phones_and_borrows_no_english(folder):
    words = ["żółw", "sad", "szad", "biało-czerwony", "to", "7"]
    found = lexicon_of(words, [read_dictionary(folder.text("polski.txt", POLISH))])
    assert {word: "".join(ways[0]) for word, ways in found.items()} == {
        "żółw": "Zuwf",
        "sad": "sat",
        "szad": "Sat",
        "biało-czerwony": "bjawotServon1",
    }


def test_what_was_heard_serves_as_the_dictionary_and_borrows_no_english():
    heard = {"to": (("t̪", "ɔ"),)}
    assert lexicon_of(["to", "cat"], [], heard) == heard


def test_the_whole_of_cmudict_agrees_with_single_look_ups():
    whole = whole_cmudict()
    words = [*list(whole)[::500], "a", "em", "'em", "runnin'", "the"]
    assert len(whole) > 120_000
    assert lexicon_of(words, []) == {word: whole[word] for word in words}


def spelt_out(lexicon):
    return {word: " | ".join(map(" ".join, ways)) for word, ways in lexicon.items()}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("or\t0.9\t0.05\t3.2\t12\tɔ ɹ\na\t1\t0\t2\t1\tə\nit\tɪ t\n", {"or": "ɔ ɹ", "a": "ə", "it": "ɪ t"}),
        ("or 1 0.05 2 1 ɔ ɹ\nit 0.5 0.1 2.5 1.0 ɪ t\n", {"or": "ɔ ɹ", "it": "ɪ t"}),
        ("go 1 G OW1\nup 1 AH1 P\n", {"go": "G OW", "up": "AH P"}),
        ("go 1 G OW1\nup 0.5 AH1 P\nno N OW\n", {"go": "G OW", "up": "AH P", "no": "N OW"}),
        ("a 0.2 EY1\na 1 AH0\na 1e-2 AA\n", {"a": "AH | EY | AA"}),
        ("eux 2\noeuf 9 f\npeu p 2\n", {"eux": "2", "oeuf": "9 f", "peu": "p 2"}),
        ("eux 1.0 2\noeuf 1 9 f\n", {"eux": "2", "oeuf": "9 f"}),
        ("eux\t2\tpronoun\noeuf\t0.5\t9 f\tnoun\n", {"eux": "2", "oeuf": "9 f"}),
        ("yn 1 n\nty t 1\n", {"yn": "1 n", "ty": "t 1"}),
        ("ice age\tAY S EY JH\ngo\tG OW\n", {"ice_age": "AY S EY JH", "go": "G OW"}),
        ("ice age,AY S EY JH\ngo,G OW\n", {"ice_age": "AY S EY JH", "go": "G OW"}),
        ("go\tg o\tmotion\nup\ta p\t12\nno\tn o\n", {"go": "g o", "up": "a p", "no": "n o"}),
        ("count,Phones,Word,note\n7,g o,go,checked\n9,a,a,\n", {"go": "g o", "a": "a"}),
        ("word;ipa;probability\na;e;0,2\na;ə;5\n", {"a": "ə | e"}),
        ("note;word;ipa\n;go;g o\n", {"go": "g o"}),
        ("Wort\tAussprache\nja\tj a\n", {"ja": "j a"}),
        ("My own words\nja\tj\ta\nob\to\tp\n", {"ja": "j a", "ob": "o p"}),
        ("go g o\n[laughter] laugh\n", {"go": "g o"}),
        ("laughter laugh\ngo g o\n", {"laughter": "laugh", "go": "g o"}),
        ("中国 zhong guo\n上 shang\n", {"中国": "zhong guo", "上": "shang"}),
        ("\\'EM [em] ah m\nCAF\\303\\251 [] k ey\n", {"'em": "AH M", "em": "AH M", "café": "K EY"}),
        ("IŞIK ɯ ʃ ɯ k\nİKİ i c i\n", {"ışık": "ɯ ʃ ɯ k", "iki": "i c i"}),
    ],
)
def test_numbers_and_other_columns_never_become_phones(folder, content, expected):
    assert spelt_out(read_dictionary(folder.text("words.dict", content))) == expected


def test_probabilities_change_no_phone(new_folder):
    folder = new_folder()
    phones = st.lists(st.sampled_from(["2", "9", "1", "a", "{", "r\\", "tS"]), min_size=1, max_size=6)
    numbers = st.sampled_from([["1"], ["0.5"], ["1", "0.2", "2", "1"], ["0.99", "0.1", "3.21", "12.0"]])

    @given(st.lists(phones, min_size=1, max_size=5), numbers)
    def check(ways, columns):
        rows = {f"w{at}": " ".join(way) for at, way in enumerate([["a", "a"], *ways])}
        text = "".join("\t".join((word, *columns, way)) + "\n" for word, way in rows.items())
        assert spelt_out(read_dictionary(folder.text("words.dict", text))) == rows

    check()


@pytest.mark.parametrize(
    "content",
    ["tag\t/taːk/\nort\t/ɔʁt/\n", "tag,taːk,noun\n", "ja j a\nhund hʊnt\n", "word,ipa\ntag,[taːk]\n"],
)
def test_unspaced_pronunciations_are_refused_with_that_cause(folder, content):
    with pytest.raises(InputError, match=r"words.dict:\d: .* has no spaces between its phones"):
        read_dictionary(folder.text("words.dict", content))


def test_an_encoding_is_asked_for_and_never_guessed(folder):
    folder.audio("a.wav")
    folder.text("a.lab", "Café", "latin-1")
    file = folder.text("words.dict", ";;; old\nCAFÉ  K AE0 F EY1\n", "latin-1")
    with pytest.raises(InputError, match=r"words.dict:2: is not UTF-8 text.*`encoding`"):
        read_dictionary(file)
    assert spelt_out(read_dictionary(file, "latin-1")) == {"café": "K AE F EY"}
    assert folder.only(encoding="latin-1").words == ("café",)


def test_elided_words_keep_their_entries_and_join_their_hosts(folder):
    entries = "l' l\nl ɛ l\nka k a\nka' k a ʔ\nqu' k\nami a m i\nd' d\n'l l\naujourd'hui o i\n"
    dictionary = read_dictionary(folder.text("words.dict", entries))
    expected = {"l": "ɛ l", "l'": "l", "ka": "k a", "ka'": "k a ʔ", "l'ami": "l a m i", "ami'": "a m i"}
    expected |= {"qu'aujourd'hui": "k o i", "ami'l": "a m i l", "qu'l'ami": "k l a m i"}
    assert spelt_out(lexicon_of([*expected, "l'autre"], [dictionary])) == expected


@pytest.mark.parametrize(
    ("transcript", "dictionary", "words"),
    [
        ("They ain´t runnin’", "", "they ain't runnin'"),
        ("‘Go away’ he said", "", "go away he said"),
        ("'a ka' ka", "'a ʔ a\nka' k a ʔ\n", "'a ka' ka"),
        ("Işık yandı. İki ışık, iki.", "", "ışık yandı iki ışık iki"),
        ("IRMAK ırmak", "", "ırmak ırmak"),
        ("Irmak o", "ırmak ɯ r m a k\n", "ırmak o"),
        ("I saw İzmir", "", "i saw izmir"),
        ("STRASSE Straße ΟΔΟΣ οδος ǅ", "", "strasse strasse οδοσ οδοσ dž"),
        ("sil go sp (clears throat) %HESITATION <cutoff> !ENTER +NOISE+ SENT-END on SIL", "", "go on"),
        ("go (as he said) ((on)) to Pau", "", "go as he said on to pau"),
        ("sil o pau %um", "sil sil\no u\npau p a w\n%um u m\n", "o pau %um"),
    ],
)
def test_a_transcript_is_spelt_with_its_dictionary(folder, transcript, dictionary, words):
    folder.audio("a.wav")
    if dictionary:
        folder.text("words.dict", dictionary)
    folder.text("list.csv", f'file,text\na.wav,"{transcript}"\n')
    assert folder.only().words == tuple(words.split())
    (folder.root / "list.csv").unlink()
    folder.text("a.lab", transcript)
    assert folder.only().words == tuple(words.split())


def test_the_name_of_a_folder_is_a_class_whatever_it_spells(folder):
    names = ["_silence_", "_unknown_", "sil", "silence"]
    folder.audio(*(f"{name}/a.wav" for name in names))
    assert sorted(each.words[0] for each in folder.load(pattern="{word}/*.wav").utterances) == names
    assert list(lexicon_of(names[:2], [])) == []


@pytest.fixture
def corpus(folder):
    folder.audio("anna/007.wav", "anna/no.wav", "bo/no.wav")
    return Recordings("speech", folder.load(pattern="{speaker}/{word}.wav").utterances, "utf-8")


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
    assert [(each.id, (*each.words, each.start, each.end)) for each in read_word_table(file, corpus)] == [
        ("anna/007", ("null", 0.25, 0.5))
    ]


def test_a_listed_word_must_lie_in_its_recording(folder, corpus):
    with pytest.raises(InputError, match=r"words.csv:2: 'no' runs from 250 to 500 s"):
        read_word_table(folder.text("words.csv", "recording,start,end,word\n007,250,500,no\n"), corpus)

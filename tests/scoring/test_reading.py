import pytest

from speechgrid_coordinator.corpora.labels.ctm import format_ctm
from speechgrid_coordinator.transcripts.matching import match
from speechgrid_coordinator.transcripts.reading import read_replacements, read_speakers, read_transcripts
from speechgrid_coordinator.transcripts.records import Stretch
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError

TEXTS = {"a-1": "well, no", "a-2": "", "007": "null"}


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text", "a-1 well, no\na-2\n\n007  null"),
        ("x.tsv", "a-1\twell, no\r\na-2\t\r\n\t\r\n007\tnull\r\n"),
        ("x.csv", 'a-1,"well, no"\na-2,\n007,null\n'),
        ("x.csv", "a-1;well, no\na-2;\n007;null\n"),
        ("x.txt", "a-1|well, no\na-2|\n007|null\n"),
        ("x.csv", "Test set\n\nTranscript;Utt ID;Seconds\nwell, no;a-1;2\n;a-2;1\nnull;007;1\n"),
        ("x.tsv", "path\treference\thypothesis\na-1\tx\twell, no\na-2\tx\n007\tx\tnull\n"),
        ("x.txt", "# test set\nid text\na-1 \x1b[32mwell,\x1b[0m no\na-2\n\ufeff007 null\n"),
        ("x.hyp", ";; comment\nwell, no (a-1)\n(a-2)\nnull (007 -3120)\n"),
        ("x.json", '{"a-1": "well, no", "a-2": "", "007": "null"}'),
        (
            "x.json",
            '[{"id": "a-1",\n"text": "well, no"},\n{"id": "a-2", "text": ""}, {"id": "007", "text": "null"}]',
        ),
        (
            "x",
            "".join(
                f'{{"audio_filepath": "{k}", "text": "x", "pred_text": "{v}"}}\n' for k, v in TEXTS.items()
            ),
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_texts(saved, name, content, encoding):
    texts = read_transcripts(saved(name, content, encoding), "hypothesis").texts
    assert {name: text.strip() for name, text in texts.items()} == TEXTS


def test_a_folder_of_text_files(saved, tmp_path):
    saved("s1/a.txt", "one\ntwo")
    saved("s2/a.TXT", "")
    saved("s2/._a.txt", "not a transcript")
    saved("19/19-1.trans.txt", "19-1-0 three\n")
    assert read_transcripts(tmp_path, "reference").texts == {
        "19-1-0": "three",
        "s1/a": "one\ntwo",
        "s2/a": "",
    }


def test_another_encoding_must_be_named(saved):
    path = saved("text", "a-1 café", "latin-1")
    assert read_transcripts(path, "reference", "latin-1").texts == {"a-1": "café"}
    for encoding, message in (("utf-8", "not UTF-8"), ("klingon", "unknown encoding")):
        with pytest.raises(InputError, match=message):
            read_transcripts(path, "reference", encoding)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("text", "a-1 x\na-2 y\na-1 z\n", ":3: the id 'a-1' is also on line 1"),
        ("text", "\n\n", "holds no transcripts"),
        ("text", "My transcripts\na-1 x\na-2 y\na-3 z\n", ":1: 'My' looks like a title"),
        ("x.tsv", "id\twhisper\na\tx\n", ":1: 'id' looks like a title or a heading"),
        ("x.tsv", "a-1\tann\thello\n", ":1: has more than 2 cells"),
        ("x.tsv", "a-1\tx\na-2 y z\n", ":2: has no"),
        ("x.csv", "a-1,well, no\n", ":1: has more than 2 cells"),
        ("x.csv", "id,text,transcript\na-1,x,y\n", "has both 'text' and 'transcript'"),
        ("x.tsv", "the cat\ta-1\nno\ta-2\nit is\ta-3\n", "ids in the second column"),
        ("x.tsv", 'id\ttext\na-1\t"two\nlines"\n', ":3: has no"),
        ("x.trn", "x (a-1)\ny\n", ":2: expected words and then an id"),
        ("x.trn", "{ x / y (a-1)\n", ":1: has a { with no }"),
        ("x.trn", "{ x / } y (a-1)\n", ":1: has an empty alternative"),
        ("x.ctm", "r 1 0.0 0.1 new york\n", ":1: expected recording"),
        ("x.ctm", "r 1 * * <ALT>\n", ":1: <ALT> is out of place"),
        ("x.stm", "r 1 s 2.0 1.0 x\n", ":1: ends before it starts"),
        ("x.jsonl", '{"id": "a", "text": "x"}\n{"id": "b"}\n', ":2: needs the keys id and text"),
        ("x.jsonl", '{"id": "a", "text": "x"}\n{"id": \n', "is not valid JSON"),
        ("x.jsonl", '{"id": "a", "text": ["x", "y"]}', "its text is not text"),
        ("x.json", '{"a": "x", "a": "y"}', "the key 'a' twice"),
    ],
)
def test_a_faulty_or_ambiguous_file_gets_a_message(saved, name, content, message):
    with pytest.raises(InputError) as raised:
        read_transcripts(saved(name, content), "reference")
    assert message in str(raised.value)


def test_speakers_and_replacements(saved):
    assert read_speakers(saved("utt2spk", "a-1 ann \na-2 bob\n")).speakers == {"a-1": "ann", "a-2": "bob"}
    assert read_speakers(saved("s.csv", "id,speaker\na-1,Ann Lee\n")).speakers == {"a-1": "Ann Lee"}
    assert read_replacements(saved("r.txt", "all right\talright\nuh\n")) == (
        ("all right", "alright"),
        ("uh", ""),
    )
    with pytest.raises(InputError, match="may be a title"):
        read_replacements(saved("r.tsv", "Fillers\nok\tokay\n"))
    for read in (read_speakers, read_replacements):
        with pytest.raises(InputError, match=":1: expected"):
            read(saved("three", "all right alright\n"))


def test_ids_may_differ_in_case_suffix_and_folders(saved):
    hypotheses = read_transcripts(saved("text", "A-1 w\n/data/a-2.WAV x\nb-1 y\nother/c-1 z\n"), "hypothesis")
    matched = match(hypotheses, ["a-1", "a-2", "clips/b-1.flac", "clips/c-1"])
    assert matched == (["w", "x", "y", None], ["other/c-1"])


def test_an_exact_id_wins(saved):
    hypotheses = read_transcripts(saved("text", "a1 x\n"), "hypothesis")
    assert match(hypotheses, ["A1", "a1"]).texts == [None, "x"]


@pytest.mark.parametrize(
    ("content", "ids", "message"),
    [
        ("1 x", ["a/1", "b/1"], "could be the reference's 'a/1' or 'b/1'"),
        ("a1.wav x\nA1 y", ["a1"], "both 'a1.wav' and 'A1'"),
        ("b1 x", ["a1"], r"none of its ids \(b1\) is among the reference's \(a1\)"),
    ],
)
def test_ids_are_never_guessed(saved, content, ids, message):
    with pytest.raises(InputError, match=message):
        match(read_transcripts(saved("text", content), "hypothesis"), ids)


def test_our_own_ctm_is_dealt_to_stretches_or_matched_by_id(saved):
    spans = (Span("one", 0.1, 0.4), Span("two", 1.2, 1.5), Span("three", 2.2, 2.5))
    ctm = read_transcripts(saved("words.ctm", format_ctm("ann/take 1", None, spans)), "hypothesis")
    assert match(ctm, ["ann/take 1"]).texts == ["one two three"]

    stretches = {
        "first": Stretch("ann/take 1", None, 0, 1),
        "last": Stretch("ann/take 1", None, 2, 3),
        "elsewhere": Stretch("bob", None, 0, 1),
    }
    ignored = [Stretch("ann/take 1", None, 1, 2)]
    assert match(ctm, list(stretches), stretches, ignored).texts == ["one", "three", None]


def test_a_channel_matches_by_letter_or_number_and_no_other(saved):
    ctm = read_transcripts(saved("x.ctm", "r 2 0.1 0.1 one 0.9\nr 3 0.1 0.1 two 0.9\n"), "hypothesis")
    stretches = {"a": Stretch("r", "A", 0, 1), "b": Stretch("r", "B", 0, 1)}
    assert match(ctm, ["a", "b"], stretches) == ([None, "one"], ["r channel 3"])


def test_overlapping_segments_are_reported(saved):
    apart = "r A ann 0.0 2.0 x\nr B bob 1.0 3.0 y\nr A ann 2.0 4.0 x\n"
    assert read_transcripts(saved("x.stm", apart), "reference").notes == []
    [note] = read_transcripts(saved("x.stm", apart + "r A cy 3.0 5.0 z\n"), "reference").notes
    assert "1 of the segments overlap" in note

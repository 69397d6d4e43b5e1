"""Whatever a file holds, a reader gives a sound result or the product's own error."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgrid_coordinator.corpora.dictionary import read_dictionary
from speechgrid_coordinator.corpora.labels.textgrid import Tier, format_textgrid, read_tiers
from speechgrid_coordinator.corpora.lists import Recordings, read_recording_list, read_word_table
from speechgrid_shared.cuts import Span
from speechgrid_shared.errors import InputError
from speechgrid_shared.text import normalise_word

TIERS = [Tier("words", [Span("no", 0.1, 0.5)]), Tier("phones", [Span("N", 0.1, 0.3), Span("OW", 0.3, 0.5)])]
CUT = {
    "id": "c",
    "start": 0,
    "recording": {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]},
    "supervisions": [{"id": "s", "start": 0, "duration": 1, "alignment": {"word": [["no", 0.1, 0.4]]}}],
}
CORPORA = {
    "textgrid": {"a.TextGrid": format_textgrid(TIERS, 1)},
    "htk": {"a.lab": "0 1000000 sil\n1000000 5000000 x^y-n+ow=z[2] no\n"},
    "festival": {"a.lab": "#\n0.1 125 pau\n0.5 125 no\n"},
    "ctm": {"all.ctm": "a 1 0.1 0.4 no\na 2 0.5 0.4 on\n"},
    "mlf": {"all.mlf": '#!MLF!#\n"*/a.lab"\n1000000 5000000 no\n.\n'},
    "timit": {"a.wrd": "800 4000 no\n", "a.phn": "800 2000 n\n2000 4000 ow\n", "spkrinfo.txt": "A M 1 TRN\n"},
    "librispeech": {"1-2.trans.txt": "a NO\n", "SPEAKERS.TXT": "a | F | dev\n"},
    "kaldi": {"wav.scp": "r sox a.wav -t wav - |\n", "segments": "u r 0 -1 0\n", "text": "u no\n"},
    "lhotse": {"cuts.jsonl": json.dumps(CUT)},
    "common-voice": {"test.tsv": "client_id\tpath\tsentence\nx\ta.wav\tNo.\n"},
    "arctic": {"txt.done.data": '( a "No." )\n'},
    "sphinx": {"x.fileids": "a\n", "x.transcription": "<s> no </s> (a)\n"},
    "manifest": {
        "list.csv": "file,speaker,text,start,end,channel\na.wav,s,no,0,1,0\n",
        "speakers.csv": "id,sex\n",
    },
}
ODD = [
    *'"\n\t ,;|-#[]{}()/\\\0',
    "",
    "nan",
    "NaN",
    "1e999",
    "-1",
    "0",
    "9" * 400,
    "null",
    "[]",
    "..",
    "\\ud800",
]
edits = st.lists(
    st.tuples(st.integers(0, 200), st.sampled_from(ODD) | st.text(max_size=4)), min_size=1, max_size=3
)


def damaged(text, changes):
    pieces = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for place, new in changes:
        pieces[place % len(pieces)] = new
    return "".join(pieces)


@pytest.mark.parametrize("files", CORPORA.values(), ids=CORPORA)
def test_a_damaged_corpus(new_folder, files):
    folder = new_folder()
    folder.audio("a.wav", channels=2)
    for name, text in files.items():
        folder.text(name, text)
    assert folder.load().utterances[0].words == ("no",)

    @settings(max_examples=100)
    @given(st.sampled_from(list(files)), edits | st.binary(max_size=30))
    def check(name, changes):
        data = changes if isinstance(changes, bytes) else damaged(files[name], changes).encode()
        folder.place(name).write_bytes(data)
        with suppress(InputError):
            for each in folder.load().utterances:
                assert 0 <= each.start < each.end <= 1
                assert all(f"{each.id}{each.speaker}{word}".encode() and word for word in each.words)
                assert len(each.word_spans) in (0, len(each.words))
                assert all(each.start <= a < b <= each.end for _, a, b in each.word_spans + each.phone_spans)
        folder.text(name, files[name])

    check()


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (lambda file, _: read_dictionary(file), "no(2) 0.5 N OW1\nthe /dh ax/\n"),
        (read_recording_list, "recording\na.wav\n"),
        (read_word_table, "recording,start,end,word\na,0.1,0.5,no\n"),
    ],
)
def test_a_damaged_list(new_folder, read, text):
    folder = new_folder()
    folder.audio("a.wav")
    corpus = Recordings("speech", folder.load(pattern="{word}.wav").utterances, "utf-8")

    @given(edits)
    def check(changes):
        with suppress(InputError):
            assert read(folder.text("list", damaged(text, changes)), corpus)

    check()


def test_damaged_audio(new_folder):
    folder = new_folder()
    whole = folder.audio("a.wav", seconds=0.01).read_bytes()

    @given(st.integers(0, 44), st.binary(max_size=4), st.integers(0, len(whole)))
    def check(place, new, length):
        folder.place("a.wav").write_bytes((whole[:place] + new + whole[place + len(new) :])[:length])
        with suppress(InputError):
            assert folder.only(pattern="{word}.wav").seconds > 0

    check()


def test_any_label_survives_a_textgrid(new_folder):
    folder = new_folder()

    @given(st.lists(st.text(min_size=1).filter(lambda text: text == text.strip() and "\r" not in text)))
    def check(labels):
        tiers = [Tier("words", [Span(label, at, at + 0.5) for at, label in enumerate(labels)])]
        assert read_tiers(folder.text("a.TextGrid", format_textgrid(tiers, len(labels) + 1))) == tiers

    check()


@given(st.text())
def test_normalising_twice_changes_nothing(word):
    assert normalise_word(normalise_word(word)) == normalise_word(word)

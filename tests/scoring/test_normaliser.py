import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.normaliser import Normaliser


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello,  World!", "hello world"),
        ("‘Don’t,’ she said — well-known.", "don't she said well known"),
        ("[door slams] yes <unk> (I think)", "yes i think"),
        ("3.5 or 1,000 at 9:30. 7.", "3.5 or 1,000 at 9:30 7"),
        ("a < b and c > d", "a b and c d"),
        ("नमस्ते, दुनिया।", "नमस्ते दुनिया"),
        ("Cafe\u0301 İstanbul ＡＢ", "café istanbul ab"),
        ("soft\u00adware\u00a0two\u200bwords", "software two words"),
        ("我用 iPhone打电话。", "我 用 iphone 打 电 话"),
        ("안녕 하세요", "안녕 하세요"),
        ("...", ""),
    ],
)
def test_basic(text, words):
    assert Normaliser()(text) == words


def test_english_writes_numbers_titles_and_spellings_alike():
    english = Normaliser("english")
    assert english("Mister Smith won’t pay fifty dollars for the colour") == english(
        "Mr. Smith will not pay $50 for the color."
    )


def test_none_only_folds_case_as_sclite_does():
    assert Normaliser("none")(" Hello,\tÉ [x] 你好 ") == "hello, É [x] 你好"
    assert Normaliser("none", case_sensitive=True)("aA Hello,") == "aA Hello,"
    assert Normaliser(case_sensitive=True)("aA Hello,") == "aA Hello"


@pytest.mark.parametrize(
    ("name", "replacements", "text", "words"),
    [
        ("basic", {"ok": "okay", "uh": ""}, "Uh, OK. A book", "okay a book"),
        ("basic", {"can": "may", "t": "tea"}, "can't 'can'", "can't may"),
        ("basic", {"all": "every", "all right": "alright"}, "All  right all", "alright every"),
        ("basic", {"a": "b", "b": "a"}, "a b", "b a"),
        ("basic", {"%": "per cent", "C++": "c plus plus"}, "5% C C++", "5 per cent c c plus plus"),
        ("basic", {"क": "x", "臺": "台"}, "कि क 臺北", "कि x 台 北"),
        ("none", {"ax": "ah", "q": ""}, "ax-h ax q", "ax-h ah"),
    ],
)
def test_replacements_rewrite_whole_words_once(name, replacements, text, words):
    assert Normaliser(name, tuple(replacements.items()))(text) == words


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(["basic", "none"]))
def test_any_text_gives_words_with_single_spaces(text, name):
    words = Normaliser(name, (("x y", "z"),))(text)
    assert words == " ".join(words.split())


def test_it_travels_in_a_job_and_names_itself():
    normaliser = Normaliser("english", (("ok", "okay"),))
    assert msgspec.json.decode(msgspec.json.encode(normaliser), type=Normaliser) == normaliser
    assert str(normaliser) == "english, with 1 replacement"
    with pytest.raises(InputError, match="did you mean 'english'"):
        Normaliser("englsh")

import random

import msgspec
import pytest
from rapidfuzz.distance import Levenshtein

from speechgrid_shared.errors import InputError
from speechgrid_shared.scoring.errors import MOST_WORDS, Reference
from speechgrid_shared.scoring.markup import Alternatives, Deletable, Text
from speechgrid_shared.scoring.normaliser import Normaliser

KINDS = ("substitutions", "deletions", "insertions")


def rows_of(references, hypotheses):
    ids = [str(number) for number in range(len(references))]
    return Reference(ids, ids, references, Normaliser()).errors(hypotheses).to_pylist()


def random_texts(seed, count=400):
    rng = random.Random(seed)
    return [" ".join(rng.choices(["a", "an", "the"], k=rng.choice([0, 1, 3, 9, 40]))) for _ in range(count)]


def test_the_edits_turn_the_reference_into_the_hypothesis():
    for row in rows_of(random_texts(1), random_texts(2)):
        words = row["reference"].split()
        for edit in reversed(row["edits"]):
            place = slice(edit["at"], edit["at"] + bool(edit["said"]))
            assert words[place] == edit["said"].split()
            words[place] = edit["heard"].split()
        assert words == row["hypothesis"].split()
        assert len(row["edits"]) == sum(row[kind] for kind in KINDS)
        characters = sum(row[f"character_{kind}"] for kind in KINDS)
        assert characters == Levenshtein.distance(row["reference"], row["hypothesis"])


def test_the_two_aligners_agree_on_plain_text():
    references, hypotheses = random_texts(3), random_texts(4)
    mixed = [(text,) if at % 2 else text for at, text in enumerate(references)]
    plain, networks = (
        [row | {"edits": len(row["edits"])} for row in rows_of(texts, hypotheses)]
        for texts in (references, mixed)
    )
    assert plain == networks


def test_a_row_does_not_depend_on_its_shard():
    references, hypotheses = random_texts(5, 40), random_texts(6, 40)
    alone = [rows_of([said], [heard])[0]["edits"] for said, heard in zip(references, hypotheses, strict=True)]
    assert alone == [row["edits"] for row in rows_of(references, hypotheses)]


def test_missing_and_empty():
    rows = rows_of(["a b", "a b", "", ""], [None, "", "c", None])
    assert [(row["words"], row["deletions"], row["insertions"], row["no_hypothesis"]) for row in rows] == [
        (2, 2, 0, True),
        (2, 2, 0, False),
        (0, 0, 1, False),
        (0, 0, 0, True),
    ]
    assert rows_of([], []) == []


def test_characters_are_split_by_kind_and_unspaced_scripts_have_no_spaces():
    latin, han = rows_of(["the cat", "你好 世界"], ["he cut", "你好世间"])
    assert [latin["characters"], *(latin[f"character_{kind}"] for kind in KINDS)] == [7, 1, 1, 0]
    assert (han["words"], han["substitutions"], han["characters"], han["character_substitutions"]) == (
        4,
        1,
        4,
        1,
    )


def test_only_digits_against_words_are_errors_of_writing():
    rows = rows_of(["in nineteen ninety he left", "room 5", "go"], ["in 1990 he felt", "room 6", "go 2"])
    assert [row["number_errors"] for row in rows] == [2, 0, 0]


def test_markup_is_normalised_and_travels_in_a_job():
    text = ("Well,", Alternatives((("Uh-huh",), ())), Deletable("The"), "end.")
    assert msgspec.json.decode(msgspec.json.encode(text), type=Text) == text
    rows = rows_of([text] * 2, ["well uh huh the end", "well end"])
    assert [(row["words"], row["edits"], row["character_deletions"]) for row in rows] == [
        (5, [], 0),
        (3, [], 0),
    ]


def test_an_utterance_past_the_limit_is_refused():
    with pytest.raises(InputError, match="more than 50,000 words"):
        rows_of(["a " * (MOST_WORDS + 1)], ["b"])

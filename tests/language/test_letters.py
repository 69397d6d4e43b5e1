"""Letters as units, and the letter-to-sound model."""

import re

import numpy as np
import pytest

from speechgrid_shared.errors import InputError
from speechgrid_worker.language.letter_to_sound import LetterToSound
from speechgrid_worker.language.letters import letters_of


def test_letters_in_several_scripts():
    assert letters_of("Don't") == tuple("dont") and letters_of("&") == ("&",)
    assert letters_of("z\u0307e") == ("ż", "e")
    assert letters_of("की") == ("क", "ी")
    assert len(letters_of("한글")) == 6


def by_rule(word):
    """A made-up spelling with a digraph, a letter of two phones, a softening vowel and a silent ending."""
    for letters, phones in [("ь$", ""), ("сх", "S"), ("к(?=и)", "C"), ("ц", "тс")]:
        word = re.sub(letters, phones, word)
    return tuple(f"/{phone}/" for phone in word)


def test_a_regular_spelling_is_learnt_from_300_entries():
    random = np.random.default_rng(0)
    syllables = [onset + vowel for onset in ("к", "с", "сх", "т", "ц", "м") for vowel in "аио"]
    drawn = (
        "".join(random.choice(syllables, random.integers(2, 5))) + random.choice(["", "ть"])
        for _ in range(500)
    )
    words = list(dict.fromkeys(drawn))
    trained = LetterToSound.train({word: [by_rule(word)] for word in words[:300]})
    model = LetterToSound.from_arrays(trained.to_arrays())
    assert np.mean([model.pronounce(word.upper()) == by_rule(word) for word in words[300:]]) > 0.95


def test_characters_that_stand_for_whole_syllables():
    sounds = {"中": "zh o ng", "国": "g u o", "人": "r e n", "想": "x i a ng"}
    words = ["中国", "国人", "人", "想", "想中", "人人"]
    model = LetterToSound.train({word: [" ".join(map(sounds.get, word)).split()] for word in words})
    assert " ".join(model.pronounce("人想")) == "r e n x i a ng"


def test_unknown_letters_and_tiny_dictionaries():
    model = LetterToSound.train({"bee": [["B", "IY"]], "be": [["B", "IY"]], "": [["X"]], "mute": [[]]})
    assert model.pronounce("bé") == ("B", "IY")
    assert model.pronounce("e") == ("IY",)
    assert model.pronounce("be2") == model.pronounce("") == ()
    with pytest.raises(InputError, match="no entry"):
        LetterToSound.train({})

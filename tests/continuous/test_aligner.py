from dataclasses import replace

import numpy as np
import pytest

from speechgrid_shared.continuous import ALIGNER_SETTINGS
from speechgrid_worker.systems.aligner import Aligner


@pytest.fixture(scope="module")
def align(language):
    aligner = Aligner({**ALIGNER_SETTINGS, "step": 0.01, "window": 0.01}, language.lexicon, "speaker")
    model = language.train(aligner, [language.speak(speaker, 25).clips for speaker in range(2)])
    return lambda clips: aligner.align(model, clips)


@pytest.mark.parametrize("padding", [0, 50])
def test_words_are_found_where_they_were_said(language, align, padded, padding):
    clips, spans = language.speak(10, 20)
    found = align(padded(clips, padding))
    assert not found["failed"].any()
    assert np.mean(np.abs(found["words"][:, 2:] - padding - spans) < 1) > 0.9
    for tier in ("words", "phones"):
        clip, _, start, end = found[tier].T
        assert (end > start).all()
        assert (start[1:] >= end[:-1] - 1e-9)[clip[1:] == clip[:-1]].all()


def test_a_wrong_word_has_the_least_confidence(language, align):
    clips = language.speak(10, 6, words=80).clips
    words = clips.word[3].split("\t")
    at = next(at for at, word in enumerate(words) if word in ("bad", "dab"))
    texts = clips.word.tolist()
    texts[3] = "\t".join([*words[:at], "sue", *words[at + 1 :]])
    found = align(replace(clips, word=np.array(texts)))
    assert found["words"][found["confidences"].argmin(), :2].tolist() == [3, at]


def test_a_clip_that_fails_has_no_rows_and_no_confidence(language, align):
    clips = language.speak(10, 3).clips
    found = align(replace(clips, word=np.array([clips.word[0], "\t".join(["bad"] * 100), clips.word[2]])))
    assert found["failed"].tolist() == [False, True, False]
    assert set(found["words"][:, 0]) == set(found["phones"][:, 0]) == {0, 2}
    assert len(align(replace(clips, word=np.full(3, "\t".join(["bad"] * 100))))["confidences"]) == 0

"""Estimating, reading and editing n-gram models."""

import gzip
from collections import Counter
from itertools import product

import numpy as np
import pytest

from speechgrid_shared.errors import InputError
from speechgrid_worker.language import evaluation
from speechgrid_worker.language.arpa import read_arpa
from speechgrid_worker.language.editing import respelt, restricted
from speechgrid_worker.language.evaluation import contained, evaluate
from speechgrid_worker.language.kneser_ney import estimate
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.language.tables import tables_of

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1.0\t</s>
-2.0\t<unk>
-0.4\tcafé\t-0.25
-0.6\t007

\\2-grams:
-0.2\t<s> café\t-0.125
-0.3\tcafé 007
-0.1\t007 </s>

\\3-grams:
-0.05\t<s> café 007

\\end\\
"""


def read(folder, text, name="model.arpa", **options):
    data = text if isinstance(text, bytes) else text.encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return read_arpa(folder / name, **options)


def log10(model, sentence):
    return model.log_probs(sentence.split()) / np.log(10)


def random_text(seed, words=30, sentences=300):
    random = np.random.default_rng(seed)
    return [[f"w{n % words}" for n in random.zipf(1.5, random.integers(1, 9))] for _ in range(sentences)]


def mass_after(model, history):
    following = [model.log_probs([*history, word])[-2] for word in [*model.index, "<unk>"]]
    return np.exp([*following, model.log_probs(history)[-1]]).sum()


@pytest.mark.parametrize(
    "written",
    [
        ARPA,
        "This file is in the ARPA format, which begins at \\data\\ below.\n\n" + ARPA,
        "\ufeff" + ARPA.replace("\n", "\r\n"),
        ARPA.replace("\t", "  ").replace("ngram 1=", "ngram  1=   "),
        ARPA.upper(),
        ARPA.replace("-99", "-inf").replace("\n\n", "\n").rstrip(),
        ARPA.replace("3=1", "3=1\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
    ],
)
@pytest.mark.parametrize("name", ["model.lm", "model.arpa.gz"])
def test_arpa_files_as_toolkits_write_them(tmp_path, written, name):
    model = LanguageModel.from_arrays(read(tmp_path, written, name, spell=str.lower).to_arrays())
    assert model.counts == [5, 3, 1]
    assert log10(model, "café 007") == pytest.approx([-0.2, -0.05, -0.1])
    assert log10(model, "café café") == pytest.approx([-0.2, -0.125 - 0.25 - 0.4, -0.25 - 1])
    assert log10(model, "007 tea") == pytest.approx([-0.5 - 0.6, -2, -1])


def test_missing_shorter_ngrams_back_off(tmp_path):
    sparse = ARPA.replace("2=3", "2=1").replace("-0.2\t<s> café\t-0.125\n-0.3\tcafé 007\n", "")
    assert log10(read(tmp_path, sparse), "café 007") == pytest.approx([-0.5 - 0.4, -0.05, -0.1])
    no_unigram = ARPA.replace("1=5", "1=4").replace("-0.6\t007\n", "")
    assert log10(read(tmp_path, no_unigram), "café 007") == pytest.approx([-0.2, -0.05, -0.1])


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("just some text\n", "not an ARPA file"),
        (ARPA.replace("ngram 2=3", "ngram two"), ":3: expected 'ngram 2=COUNT'"),
        (ARPA.replace("2=3", "2=4"), ":13: the header promises 4 2-grams, but 3 follow"),
        (ARPA.replace("-0.3", "-0,3"), ":15: expected a log probability"),
        (ARPA.replace("-0.3", "nan"), ":15: expected a log probability"),
        (ARPA.replace("-0.3", "0.3"), ":15: expected a log probability"),
        (ARPA.replace("café 007\n-0.1", "café\n-0.1"), ":15: expected a log probability"),
        (ARPA.replace("\\3-grams", "\\4-grams"), r":18: expected \\3-grams"),
        (ARPA[: ARPA.index("-0.1\t")], "cut short"),
        (ARPA.encode("latin-1"), ":10: this line is not UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(tmp_path, written, message):
    with pytest.raises(InputError, match=f"model.arpa.*{message}"):
        read(tmp_path, written)


def test_a_line_of_junk_is_no_word(tmp_path):
    assert list(read(tmp_path, ARPA.replace("007", "x" * 5000)).index) == ["café"]
    assert list(estimate([["a", "x" * 5000]]).index) == ["a"]


def test_a_broken_archive_is_bad_input(tmp_path):
    (tmp_path / "model.gz").write_bytes(gzip.compress(ARPA.encode())[:-30])
    with pytest.raises(InputError, match="cannot be read"):
        read_arpa(tmp_path / "model.gz")


def test_an_estimated_model_survives_the_arpa_format(tmp_path):
    model = estimate(random_text(0), order=4, most_ngrams=300)
    lines = ["\\data\\", *(f"ngram {order}={count}" for order, count in enumerate(model.counts, 1))]
    for order, table in enumerate(tables_of(model.trie), 1):
        rows = zip(
            table.log_prob / np.log(10), model.words[table.words], table.backoff / np.log(10), strict=True
        )
        lines += [f"\\{order}-grams:", *[f"{p} {' '.join(words)} {b}" for p, words, b in rows][::-1]]
    again = read(tmp_path, "\n".join([*lines, "\\end\\"]))
    for sentence in random_text(1, sentences=30):
        assert again.log_probs(sentence) == pytest.approx(model.log_probs(sentence), abs=1e-5)


def textbook_kneser_ney(text, order):
    padded = [("<s>", *sentence, "</s>") for sentence in text]
    seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    counts = Counter(ngram[1:] for ngram in seen if len(ngram) > 1)
    counts.update({g: c for g, c in seen.items() if len(g) == order or (g[0] == "<s>" and len(g) > 1)})
    words = {word for sentence in text for word in sentence} | {"</s>", "<unk>"}

    def probability(history, word):
        shorter = probability(history[1:], word) if history else 1 / len(words)
        n = Counter(c for g, c in counts.items() if len(g) == len(history) + 1)
        y = n[1] / (n[1] + 2 * n[2])
        discounts = [0, 1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
        own = {each: counts[*history, each] for each in words}
        spared, total = sum(discounts[min(c, 3)] for c in own.values()), sum(own.values())
        return (own[word] - discounts[min(own[word], 3)] + spared * shorter) / total if total else shorter

    return probability


def test_kneser_ney_follows_the_textbook():
    text = random_text(0, words=400, sentences=900)
    model, probability = estimate(text, order=3), textbook_kneser_ney(text, 3)
    for sentence in [*text[:4], *random_text(1, words=5, sentences=4)]:
        padded = ("<s>", *sentence, "</s>")
        expected = [probability(padded[max(i - 2, 0) : i], padded[i]) for i in range(1, len(padded))]
        assert np.exp(model.log_probs(sentence)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "text",
    [[["yes"]], [["yes"], ["no"]] * 500, random_text(2, 10, 10), random_text(3, 4, 2000), random_text(4)],
)
@pytest.mark.parametrize(("order", "most"), [(1, None), (2, 0), (3, None), (5, 40)])
def test_probabilities_add_up_to_one_whatever_the_text(text, order, most):
    model = estimate(text, order, most_ngrams=most)
    assert most is None or sum(model.counts[1:]) <= most
    for history in ([], text[0], text[-1][:2], ["unheard"], text[0] * 2):
        assert mass_after(model, history) == pytest.approx(1, abs=1e-4)
    assert model.log_probs([*text[0], "unheard", *text[-1]]).min() > -30


def test_pruning_keeps_what_matters_most():
    text = [*random_text(5), *[["good", "morning", "all"]] * 30]
    fits = [evaluate(estimate(text, 3, most_ngrams=most), text).perplexity for most in (0, 10, 200, None)]
    assert fits == sorted(fits, reverse=True)
    assert np.exp(estimate(text, 3, most_ngrams=10).log_probs(["good", "morning"])[1]) > 0.9


def test_a_given_vocabulary_and_markers_in_the_text():
    model = estimate([["<s>", "a", "rare", "</s>"], [], ["a", "<unk>"]], 2, vocabulary=["a", "unseen"])
    assert list(model.index) == ["a", "unseen"]
    assert model.counts == [5, 3]
    assert mass_after(model, ["a"]) == pytest.approx(1)
    with pytest.raises(InputError, match="no words"):
        estimate([[], []])


def test_words_spelt_alike_are_merged():
    text = [
        [word.upper() if i % 3 == 0 else word for i, word in enumerate(s, len(s))] for s in random_text(6, 5)
    ]
    model = estimate([*text, ["w1", "?"]], order=3)
    merged = respelt(model, str.lower)
    assert sorted(merged.index) == ["?", "w0", "w1", "w2", "w3", "w4"]
    both = sum(np.exp(model.log_probs([word])[0]) for word in ("w1", "W1"))
    assert np.exp(merged.log_probs(["w1"])[0]) == pytest.approx(both)
    pairs = sum(np.exp(model.log_probs(pair)[:2].sum()) for pair in product(("w1", "W1"), ("w2", "W2")))
    assert np.exp(merged.log_probs(["w1", "w2"])[:2].sum()) == pytest.approx(pairs, rel=1e-5)
    for history in ([], ["w1"], ["w2", "w1"], ["w4", "?"]):
        assert mass_after(merged, history) == pytest.approx(1, abs=1e-4)
    assert "?" not in respelt(model, lambda word: word.strip("?")).index


def test_a_restricted_model_keeps_its_probabilities():
    model = estimate(random_text(7), order=3)
    smaller = restricted(model, {"w1", "w3", "w20", "other"})
    assert list(smaller.index) == ["w1", "w20", "w3"]
    for sentence in product(smaller.index, repeat=3):
        assert smaller.log_probs(sentence) == pytest.approx(model.log_probs(sentence))


def test_perplexity_leaves_out_unknown_words():
    fit = evaluate(LanguageModel.word_loop("abc"), [["a", "z", "b"], [], ["c"]])
    assert (fit.perplexity, fit.out_of_vocabulary_share) == pytest.approx((4, 0.25))


def test_sentences_that_a_text_gives_away(monkeypatch):
    monkeypatch.setattr(evaluation, "BLOCK_WORDS", 3)
    text = [
        list("xxabcde"),
        list("fghijkx"),
        list("no"),
        list("xyesx"),
        *[list("xxxxx")] * 9,
        list("qrstuvwz"),
    ]
    sentences = [list("abcdefghijk"), list("abcdefghijz"), list("no"), list("yes"), [], list("xqrstuvwz")]
    assert contained(sentences, iter(text)) == [0, 2, 5]

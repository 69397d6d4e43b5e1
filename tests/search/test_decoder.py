"""The decoder against exhaustive search, and on lopsided input."""

from itertools import product

import numpy as np
import pytest

from speechgrid_worker.language.kneser_ney import estimate
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.search.decoder import Decoder
from speechgrid_worker.search.graph import PAUSE_PROBABILITY, Graph, Pronunciation
from speechgrid_worker.search.lattice import Lattice
from speechgrid_worker.search.network import EDGE, Hmms
from speechgrid_worker.search.tokens import Settings

WIDE = Settings(lm_weight=1.5, insertion_penalty=0.4, beam=1000, lattice_beam=1000, max_active=2000)
PAUSE = (None, (EDGE,), PAUSE_PROBABILITY)


def small_case(seed):
    """Homophones, words of one unit and words that begin others all arise among these seeds."""
    random = np.random.default_rng(seed)
    bounds = np.cumsum([0, 1, *random.integers(1, 3, 3)])
    tying = random.integers(1, 3, (bounds[-1], 4, 4)) + 2 * np.arange(bounds[-1])[:, None, None]
    hmms = Hmms(tying, bounds, random.uniform(0.2, 0.8, tying.max() + 1), [0, 0], bool(seed % 3))
    lexicon = {
        word: [
            Pronunciation(
                tuple(random.integers(1, 4, random.integers(1, 5)).tolist()), random.uniform(0.2, 1)
            )
            for _ in range(random.integers(1, 3))
        ]
        for word in "abcd"
    }
    text = [random.choice(list("abcde"), random.integers(1, 5)).tolist() for _ in range(12)]
    model = estimate(text, order=1 + seed % 4)
    model.trie.backoff[:] *= random.uniform(-1, 2, len(model.trie.backoff))  # backing off may beat an n-gram
    return hmms, lexicon, model, 3 * random.standard_normal((6, len(hmms.leaving))).astype(np.float32)


def states_of(hmms, spoken):
    for i, (word, units, _) in enumerate(spoken):
        if word is None:
            yield from hmms.pause
            continue
        left = spoken[i - 1][1][-1] if i and hmms.across_words else EDGE
        right = spoken[i + 1][1][0] if i + 1 < len(spoken) and hmms.across_words else EDGE
        for before, unit, after in zip((left, *units), units, (*units[1:], right), strict=False):
            yield from hmms.tying[hmms.bounds[unit] : hmms.bounds[unit + 1], before, after]


def viterbi(hmms, states, log_likelihoods):
    leaving = hmms.leaving[states]
    scores = np.full(len(states), -np.inf)
    for frame, heard in enumerate(log_likelihoods):
        entering = np.append(-np.inf if frame else 0, (scores + np.log(leaving))[:-1])
        scores = np.maximum(scores + np.log(1 - leaving), entering) + heard[states]
    return scores[-1] + np.log(leaving[-1])


def every_path(hmms, lexicon, log_likelihoods, spoken=()):
    """Each sequence of pronunciations and pauses that fits the frames, with its acoustic score."""
    for entry in [PAUSE, *((word, *each) for word in lexicon for each in lexicon[word])]:
        longer = (*spoken, entry)
        states = list(states_of(hmms, longer))
        if len(states) <= len(log_likelihoods):
            yield longer, viterbi(hmms, states, log_likelihoods)
            yield from every_path(hmms, lexicon, log_likelihoods, longer)


def best_of(paths, model, weight, penalty):
    def scored(spoken, acoustic):
        words = [word for word, _, _ in spoken if word]
        prior = model.log_probs(words).sum() + sum(np.log(probability) for _, _, probability in spoken)
        return acoustic / weight + prior - penalty * len(words), words

    return max(scored(*path) for path in paths)


@pytest.mark.parametrize("seed", range(36))
def test_a_wide_beam_equals_exhaustive_search(seed):
    hmms, lexicon, model, log_likelihoods = small_case(seed)
    paths = list(every_path(hmms, lexicon, log_likelihoods))
    score, words = best_of(paths, model, WIDE.lm_weight, WIDE.insertion_penalty)
    for lattice_beam in (1000, 0.01):
        decoder = Decoder(Graph.of(hmms, lexicon, model), WIDE._replace(lattice_beam=lattice_beam))
        found = decoder.decode([log_likelihoods]).best_path(WIDE.lm_weight, WIDE.insertion_penalty)
        assert found.score == pytest.approx(score, abs=1e-4)
        assert model.words[found.words].tolist() == words


@pytest.mark.parametrize("seed", range(6))
def test_no_path_of_a_lattice_scores_more_than_its_words_deserve(seed):
    """Under other weights, and under another model."""
    hmms, lexicon, model, log_likelihoods = small_case(seed)
    paths = list(every_path(hmms, lexicon, log_likelihoods))
    lattice = Decoder(Graph.of(hmms, lexicon, model), WIDE).decode([log_likelihoods])
    other = estimate([list("zdcbaab"), list("bba")], order=3)
    rescored = lattice.rescored(other, 1.0, 1000, other.numbers(model.words))
    for (each, language), weight, penalty in product(
        [(lattice, model), (rescored, other)], (0.5, 4), (-1, 2)
    ):
        found = each.best_path(weight, penalty)
        words = language.words[found.words].tolist()
        same = [path for path in paths if [word for word, _, _ in path[0] if word] == words]
        assert found.score <= best_of(same, language, weight, penalty)[0] + 1e-4


def plain_case(lexicon, model=None):
    """Each of the units 1 to 4 has two states of its own."""
    bounds = np.array([0, 1, 3, 5, 7, 9])
    hmms = Hmms(np.broadcast_to(np.arange(9)[:, None, None], (9, 5, 5)), bounds, np.full(9, 0.5), [0, 0, 0])
    lexicon = {word: [Pronunciation(units)] for word, units in lexicon.items()}
    return Graph.of(hmms, lexicon, model or LanguageModel.word_loop(lexicon))


def clearly(units):
    """Four frames of each unit."""
    states = [state for unit in units for state in ([2 * unit - 1] * 2 + [2 * unit] * 2 if unit else [0] * 4)]
    return np.where(np.arange(9) == np.array(states, int)[:, None], 0, -30).astype(np.float32)


WORDS = {"one": (1,), "two": (2, 3), "three": (4, 1, 2)}


def test_words_have_their_times():
    graph = plain_case(WORDS)
    found = Decoder(graph, Settings()).decode([clearly([0, 2, 3, 1, 0, 0, 4, 1, 2])]).best_path(12)
    assert graph.language_model.words[found.words].tolist() == ["two", "one", "three"]
    assert (found.starts.tolist(), found.ends.tolist()) == ([4, 12, 24], [12, 16, 36])
    assert found.confidences.min() > 0.9


def test_homophones_share_their_confidence_as_the_language_model_does():
    model = estimate([["to"], ["to"], ["to"], ["two"]], order=1)
    graph = plain_case({"to": (2, 3), "two": (2, 3)}, model)
    found = Decoder(graph, Settings(lm_weight=1)).decode([clearly([0, 2, 3, 0])]).best_path(1)
    to, two = (np.exp(model.log_probs([word]).sum()) for word in ("to", "two"))
    assert found.confidences == pytest.approx([to / (to + two)], abs=1e-4)


def test_other_weights_and_models_need_no_new_search():
    likes_to, likes_two = (estimate([["to"], ["two"], *[[word]] * 9], order=2) for word in ("to", "two"))
    graph = plain_case({"to": (2, 3), "two": (2, 3), "one": (1,)}, likes_to)
    lattice = Decoder(graph, Settings()).decode([clearly([0, 2, 3, 0])])
    lattice = Lattice.from_arrays(lattice.to_arrays())
    assert likes_to.words[lattice.best_words(12)].tolist() == ["to"]
    assert likes_two.words[lattice.rescored(likes_two, 12, 10).best_words(12)].tolist() == ["two"]

    noisy = clearly([0, 2, 3, 0]) / 4
    assert len(Decoder(graph, Settings()).decode([noisy]).best_words(1)) == 1
    assert len(Decoder(graph, Settings()).decode([noisy]).best_words(1, insertion_penalty=100)) == 0


@pytest.mark.parametrize("frames", [0, 1, 2, 3, 400])
@pytest.mark.parametrize("lexicon", [WORDS, {"one": (1,)}, {}])
def test_silence_gives_no_words(frames, lexicon):
    found = Decoder(plain_case(lexicon), Settings()).decode([clearly([0] * 100)[:frames] * 9]).best_path(12)
    assert [len(column) for column in found[:4]] == [0] * 4


def test_a_recording_cut_off_in_a_word_keeps_the_words_before():
    graph = plain_case(WORDS)
    found = Decoder(graph, Settings()).decode([clearly([0, 2, 3, 4]) * 100]).best_path(12)
    assert graph.language_model.words[found.words].tolist() == ["two"]
    assert found.ends.tolist() == [12]


def test_a_long_recording_needs_little_room_and_blocks_change_nothing(monkeypatch):
    hmms, lexicon, model, _ = small_case(7)
    graph = Graph.of(hmms, lexicon, model)
    log_likelihoods = np.random.default_rng(0).standard_normal((20_000, len(hmms.leaving))) * 3
    settings = Settings(lm_weight=1, beam=6, lattice_beam=3, min_active=0, max_active=200)
    roomy = Decoder(graph, settings).decode([log_likelihoods]).best_path(1)
    monkeypatch.setattr("speechgrid_worker.search.decoder.LEAST_ROOM", 1)
    monkeypatch.setattr("speechgrid_worker.search.decoder.ARCS", 2)
    monkeypatch.setattr("speechgrid_worker.search.decoder.TRACES", 2)
    cramped = Decoder(graph, settings).decode(np.array_split(log_likelihoods, 77)).best_path(1)
    assert len(roomy.words) > 1000
    assert cramped.words.tolist() == roomy.words.tolist()
    assert cramped.ends.tolist() == roomy.ends.tolist()


def test_impossible_frames_still_give_a_path():
    log_likelihoods = np.where(clearly([0, 2, 3, 0]) < 0, -np.inf, 0)
    log_likelihoods[13] = -np.inf
    graph = plain_case(WORDS)
    assert graph.language_model.words[
        Decoder(graph, Settings()).decode([log_likelihoods]).best_words(12)
    ] == ["two"]


def test_the_fewest_tokens_still_give_a_path():
    hmms, lexicon, model, log_likelihoods = small_case(1)
    decoder = Decoder(Graph.of(hmms, lexicon, model), Settings(lm_weight=0.01, beam=0.1, max_active=1))
    lattice = decoder.decode([log_likelihoods] * 20)
    assert lattice.frames[[0, -1]].tolist() == [0, 120]
    assert lattice.best_path(1).score > -1e4


@pytest.mark.parametrize("block", [np.zeros((9, 4)), np.full((4, 9), np.nan)])
def test_log_likelihoods_that_cannot_be_right_are_refused(block):
    with pytest.raises(ValueError, match="log-likelihoods"):
        Decoder(plain_case(WORDS), Settings()).decode([block])

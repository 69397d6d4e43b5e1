"""Compiling the kernels of the search and of language models, by using each on a tiny case."""

import numpy as np

from speechgrid_worker.language.editing import respelt
from speechgrid_worker.language.evaluation import evaluate
from speechgrid_worker.language.kneser_ney import estimate
from speechgrid_worker.language.letter_to_sound import LetterToSound
from speechgrid_worker.search.decoder import Decoder
from speechgrid_worker.search.graph import Graph, Pronunciation
from speechgrid_worker.search.network import Hmms
from speechgrid_worker.search.tokens import Settings


def warm_up() -> None:
    LetterToSound.train({"a": [["a"]]}).pronounce("a")
    model = respelt(estimate([["a", "A"]]), str.lower)
    evaluate(model, [["a"]])
    hmms = Hmms(np.ones((2, 2, 2), np.int16), np.arange(3), np.full(2, 0.5), [0])
    graph = Graph.of(hmms, {"a": [Pronunciation((1,))]}, model)
    Decoder(graph, Settings()).decode([np.zeros((3, 2))]).best_path(1.0)

"""The jobs that use a trained model on frames."""

from typing import Any

from speechgrid_shared.jobs import Input, Params
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import SystemJob


class Rank(SystemJob, frozen=True):
    """Rank a vocabulary for each of some cuts of one word."""

    kind = "rank"
    version = 6
    handler = "speechgrid_worker.handlers.ranking:rank"

    model: Input
    speech: Speech
    vocabulary: Input  # a lexicon, whose pronunciations may be none
    labelled: Speech | None = None  # of the same speakers, to adapt to
    adapts: bool = False  # also give the rank without adaptation
    costs: bool = False  # also give the columns that set a GMM-HMM beside the pattern recognisers


class Align(SystemJob, frozen=True):
    """The cuts with their words and phones placed in time: as a table, and by frame as arrays."""

    kind = "align"
    version = 5
    handler = "speechgrid_worker.handlers.aligning:align"

    model: Input
    speech: Speech
    into: Input | None = None  # a shard of cuts: the table is that shard, with the timings that it lacked
    anew: bool = False  # replace the timings that the shard has too


class ScoreWords(Params, frozen=True):
    """Each gathered word's log-likelihood per frame under one GMM-HMM."""

    kind = "likelihood"
    version = 3
    handler = "speechgrid_worker.handlers.likelihood:score_words"
    libraries = ("hmmlearn",)

    words: list[Input]
    settings: dict[str, Any]
    model: Input | None = None  # without one, it is trained here on the words whose role is train

"""The jobs of a pattern recogniser: cut patterns, learn their usefulness, search them, and decode."""

import msgspec

from speechgrid_shared.jobs import Input, Params
from speechgrid_shared.kinds.features import Speech


class Decoding(msgspec.Struct, frozen=True):
    """What a decoder needs to rank a dictionary."""

    phones: list[str]
    dictionary: Input  # a lexicon
    mwld: dict[str, float]
    step: float  # seconds between frames


class PatternModel(msgspec.Struct, frozen=True):
    """Some of a search's patterns, by their places among its inputs."""

    sources: list[int]
    ratings: list[tuple[int, int]]  # a rating job, and a model in it
    decoder: str
    pruning: str
    share: float


class CutPatterns(Params, frozen=True):
    """A set's patterns, and the frames of its words that usefulness can be learnt from."""

    kind = "cut"
    version = 2
    handler = "speechgrid_worker.handlers.patterns:cut"

    speech: Speech
    normalise: str
    alignment: Input
    aligned_step: float  # seconds between the alignment's frames
    phones: list[str]
    words: Input | None  # a lexicon of the words to keep


class RatePatterns(Params, frozen=True):
    """Reward, penalty and uses of each model's patterns, from recognising the words of one set."""

    kind = "rate"
    version = 1
    handler = "speechgrid_worker.handlers.patterns:rate"

    decoding: Decoding
    patterns: list[Input]
    support: int  # how many of them, from the first, are the support speakers'
    part: int  # whose words are recognised
    models: list[list[int]]
    decoders: list[str]


class SearchPatterns(Params, frozen=True):
    """Every model's phone hypotheses for a run of the test words. Each distance is computed once."""

    kind = "search"
    version = 2
    handler = "speechgrid_worker.handlers.patterns:search"

    decoding: Decoding
    patterns: list[Input]
    support: int
    ratings: list[Input]
    models: list[PatternModel]
    seed: int
    speech: Speech
    normalise: str
    first: int
    stop: int


class DecodePatterns(Params, frozen=True):
    """One cell of the table: one model's ranking of the dictionary for each test word."""

    kind = "decode"
    version = 2
    handler = "speechgrid_worker.handlers.patterns:decode"

    decoding: Decoding
    decoder: str
    searches: list[Input]
    model: int
    speech: Speech

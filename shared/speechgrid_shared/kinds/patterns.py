"""The jobs of a pattern recogniser: cut patterns, rate and prune them or learn prototypes, and search."""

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
    decoder: str
    pruned: tuple[Input, str] | None = None  # a pruning job of those sources, and one of its masks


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
    version = 2
    handler = "speechgrid_worker.handlers.patterns:rate"

    decoding: Decoding
    patterns: list[Input]
    support: int  # how many of them, from the first, are the support speakers'
    part: int  # whose words are recognised
    models: list[list[int]]
    decoders: list[str]


class PrunePatterns(Params, frozen=True):
    """Which of one model's patterns each rule keeps at each share, and how far the formulae agree."""

    kind = "prune"
    version = 1
    handler = "speechgrid_worker.handlers.pruning:prune"

    patterns: list[Input]
    ratings: list[Input]
    record: str  # the model's, in each rating
    rules: list[str]
    shares: list[float]
    seed: int


class LearnPrototypes(Params, frozen=True):
    """A set of few patterns that stand for a model's many."""

    kind = "prototypes"
    version = 1
    handler = "speechgrid_worker.handlers.pruning:learn_prototypes"

    decoding: Decoding
    patterns: list[Input]
    support: int
    with_support: bool  # without, the support gives only the metric
    share: float  # by which the set is smaller, at least
    seed: int


class SearchPatterns(Params, frozen=True):
    """Every model's rankings for a run of the test words. Each distance is computed once."""

    kind = "search"
    version = 3
    handler = "speechgrid_worker.handlers.patterns:search"

    decoding: Decoding
    patterns: list[Input]
    support: int
    models: list[PatternModel]
    speech: Speech
    normalise: str
    first: int
    stop: int


class CollectRankings(Params, frozen=True):
    """One cell of the table: one model's rankings, from the searches of all the test words."""

    kind = "collect"
    version = 1
    handler = "speechgrid_worker.handlers.patterns:collect"

    searches: list[Input]
    model: int


def record_name(decoder: str, model: int) -> str:
    """Of one of the arrays that a rating job makes."""
    return f"{decoder} {model}"


def mask_name(rule: str, share: float) -> str:
    """Of one of the arrays that a pruning job makes. `negative` takes no share, and has 0."""
    return f"{rule} {share!r}"

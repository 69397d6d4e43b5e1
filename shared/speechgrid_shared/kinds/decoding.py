"""The jobs that decode running speech with a model that was trained here."""

import msgspec

from speechgrid_shared.jobs import Input, Needs, Params
from speechgrid_shared.kinds.features import Speech


class Recogniser(msgspec.Struct, frozen=True):
    """All that a decoding graph is made from."""

    model: Input
    lexicon: Input
    language_model: Input
    normalise: str


class _Decodes(Params, frozen=True):
    recogniser: Recogniser
    speech: Speech

    def needs(self) -> Needs:
        return Needs(memory=1.5)


class TryWeights(_Decodes, frozen=True):
    """Decode once, and count the errors of the lattices' best paths under each weight and penalty."""

    kind = "try-weights"
    version = 4
    handler = "speechgrid_worker.handlers.decoding:try_weights"

    first_weight: float  # of the language model, in the one search whose lattices all weights are tried on


class ChooseWeights(Params, frozen=True):
    kind = "choose-weights"
    version = 1
    handler = "speechgrid_worker.handlers.decoding:choose_weights"

    trials: list[Input]


class Decode(_Decodes, frozen=True):
    kind = "beam-search"
    version = 3
    handler = "speechgrid_worker.handlers.decoding:decode"

    weights: Input  # a result whose summary has the weight and penalty of each pass

"""Every kind of job. Each is one class of typed parameters, which the coordinator and the workers share."""

from speechgrid_shared.jobs import Params
from speechgrid_shared.kinds import (
    corpora,
    drill,
    features,
    patterns,
    pretrained,
    recognition,
    training,
    transcription,
)

KINDS: dict[str, type[Params]] = {
    kind.kind: kind
    for module in (corpora, features, training, recognition, patterns, pretrained, transcription, drill)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Params) and "kind" in vars(kind)
}

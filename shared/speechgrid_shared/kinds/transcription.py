"""The jobs that turn utterances into hypotheses, and hypotheses into errors."""

from speechgrid_shared.effects import Effects
from speechgrid_shared.jobs import AudioList, Input, Needs, Params
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.scoring.normaliser import Normaliser


class Transcribe(Params, frozen=True):
    """The hypotheses of a system that takes audio, for one shard."""

    kind = "transcribe"
    version = 1
    handler = "speechgrid_worker.handlers.transcription:transcribe"
    libraries = ("soundfile", "soxr", "av")

    system: SystemSpec
    model: Input | None
    cuts: Input
    audio: AudioList
    effects: Effects
    wants: Needs

    def needs(self) -> Needs:
        return self.wants


class MatchHypotheses(Params, frozen=True):
    """Read an outside system's output, and give the store a table of hypotheses for each shard."""

    kind = "match"
    version = 1
    handler = "speechgrid_coordinator.transcripts.corpus_matching:match_hypotheses"
    planning = True

    path: str
    encoding: str
    shards: list[tuple[Input, str]]  # each one's cuts, and the key of its audio list
    whole_corpus: bool  # whether these are all the utterances of their recordings
    nonce: str

    def needs(self) -> Needs:
        return Needs(local=True)


class CountErrors(Params, frozen=True):
    """The errors table of some shards."""

    kind = "errors"
    version = 1
    handler = "speechgrid_worker.handlers.transcription:count_errors"
    libraries = ("rapidfuzz", "whisper-normalizer")

    cuts: list[Input]
    hypotheses: Input
    normaliser: Normaliser
    adapted: bool = True  # if not, the hypotheses from before adaptation are scored

"""The jobs that make language models and lexicons."""

import msgspec

from speechgrid_shared.jobs import Input, Needs, Params
from speechgrid_shared.subsets import Subset


class TextFile(msgspec.Struct, frozen=True, tag=True):
    """A sentence on each line, or an ARPA file. It lies on the coordinator's machine."""

    path: str
    digest: str
    encoding: str


class Transcripts(msgspec.Struct, frozen=True, tag=True):
    shards: Input  # a bundle
    subset: Subset


class _ReadsText(Params, frozen=True):
    source: TextFile | Transcripts

    def needs(self) -> Needs:
        return Needs(memory=1.5, local=True) if isinstance(self.source, TextFile) else Needs()


class MakeLanguageModel(_ReadsText, frozen=True):
    kind = "language-model"
    version = 1
    handler = "speechgrid_worker.handlers.language:make_language_model"

    order: int  # 0 for a loop of equally likely words
    most_ngrams: int


class EvaluateLanguageModel(_ReadsText, frozen=True):
    """How well it predicts the test transcripts, and which of them its text contains."""

    kind = "perplexity"
    version = 1
    handler = "speechgrid_worker.handlers.language:evaluate_language_model"

    model: Input
    lexicon: Input
    test: Input  # a bundle


class LookUp(Params, frozen=True):
    """A lexicon from these dictionaries and CMUdict, in which a word that they lack has no pronunciation."""

    kind = "look-up"
    version = 1
    handler = "speechgrid_coordinator.systems.look_up:look_up"
    libraries = ("cmudict",)

    dictionaries: list[Input]
    vocabulary_of: Input | None  # a language model; without one, it has every word that they have


class LearnLetters(Params, frozen=True):
    """A letter-to-sound model."""

    kind = "letter-to-sound"
    version = 1
    handler = "speechgrid_worker.handlers.language:learn_letters"

    lexicon: Input


class CompleteLexicon(Params, frozen=True):
    """A lexicon in which the words that had no pronunciation have one."""

    kind = "lexicon"
    version = 1
    handler = "speechgrid_worker.handlers.language:complete_lexicon"

    lexicon: Input
    letter_to_sound: Input


class SpellOut(Params, frozen=True):
    """A lexicon with no dictionary, of the array `vocabulary` that a language model has."""

    kind = "spell-out"
    version = 1
    handler = "speechgrid_worker.handlers.language:spell_out"

    vocabulary_of: Input
    letters: bool  # if not, each word is its own one unit, as phones are


class AsPhones(Params, frozen=True):
    """A shard whose cuts have phones for words: those of its timings, or else those of a lexicon."""

    kind = "phones"
    version = 1
    handler = "speechgrid_worker.handlers.pronouncing:as_phones"

    cuts: Input
    lexicon: Input | None

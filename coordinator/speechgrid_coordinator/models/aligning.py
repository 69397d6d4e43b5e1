"""Aligning a corpus with an aligner that is trained on the spot, or with one from a file."""

from collections import ChainMap
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.dictionary import lexicon_of
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.cuts.scanning import Scanner
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.models.file import Card, ModelFile
from speechgrid_coordinator.report.record import current_versions
from speechgrid_coordinator.systems.aligner import GivenModel, aligned, system_of, train_aligner
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.lexicons import LEAST_KNOWN, Pronunciations
from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.lexicons import Lexicon, give_lexicon, phones_of, read_lexicon
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store


class Aligned(NamedTuple):
    corpus: CutSet
    aligner: ModelFile


def align_corpus(
    corpora: dict[str, CorpusSettings], dictionary: Path | None, saved: ModelFile | None, store: Store
) -> Plan[Aligned]:
    """The first corpus, with new timings from the saved aligner, or else from a model of them all."""
    read = list((yield from Scanner(store).scan(corpora, dictionary)).values())
    dictionaries = Pronunciations(read, dictionary, store).dictionaries
    if saved:
        first = 1 if dictionary else 0  # only the user's own comes before the aligner's
        sources = [*dictionaries[:first], saved.lexicon, *dictionaries[first:]]
        given, features = _given(saved, read[0], sources, store)
        return Aligned((yield from aligned(read[0], given, features, store, anew=True)), saved)

    model, features = yield from train_aligner(read, dictionary, store)
    corpus = yield from aligned(read[0], model, features, store, anew=True)
    system = system_of(model)
    origin = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "corpora": {name: each.model_dump(mode="json") for name, each in corpora.items()},
        "versions": current_versions(),
    }
    card = Card(
        task="alignment",
        system=system.name,
        features=features.model_dump(),
        settings=system.settings,
        origin=origin,
    )
    # The dictionaries travel whole, since new speech has new words.
    lexicon = dict(ChainMap(*map(dict, [read_lexicon(store, system.lexicon), *dictionaries])))
    return Aligned(corpus, ModelFile(card, lexicon, {"model": dict(store.arrays(model.key))}))


def _given(
    saved: ModelFile, corpus: CutSet, dictionaries: Sequence[Lexicon], store: Store
) -> tuple[GivenModel, Features]:
    features = Features.model_construct(**saved.card.features)
    if corpus.rate < (features.sample_rate or 0):
        cause = f"is sampled at {corpus.rate} Hz, and the aligner listens at {features.sample_rate}"
        raise InputError(f"{cause}; train one on this corpus, with --train-on for more speech", corpus.name)
    phones = set(phones_of(saved.lexicon))
    lexicon = lexicon_of(corpus.words, dictionaries)
    unknown = [word for word in corpus.words if not any(map(phones.issuperset, lexicon.get(word, ())))]
    if sum(corpus.words[word] for word in unknown) > (1 - LEAST_KNOWN) * sum(corpus.words.values()):
        cause = f"most words have no pronunciation in the aligner's phones, such as {', '.join(unknown[:5])}"
        raise InputError(f"{cause}; give a --dictionary in those phones", corpus.name)
    system = SystemSpec(
        saved.card.system, saved.card.settings, features.normalise, give_lexicon(store, lexicon)
    )
    return GivenModel(store.give(Result(saved.parts["model"])).key, system), features

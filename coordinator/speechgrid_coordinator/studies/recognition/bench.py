"""The jobs that try one system on one fold."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec

from speechgrid_coordinator.cuts.cut_set import CutSet, speaker_sets
from speechgrid_coordinator.splits.folds import Fold
from speechgrid_coordinator.studies.recognition.candidates import Candidate
from speechgrid_coordinator.sweeps.conditions import Point
from speechgrid_coordinator.systems.frames import Frames
from speechgrid_coordinator.systems.training import MANY_MODELS, projection_of, trained
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.recognition import Rank
from speechgrid_shared.lexicons import give_lexicon
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import Subset

SET_SECONDS = 120.0  # of test words in one job, unless that would leave the experiment with few jobs


class Test(NamedTuple):
    """A fold's test and adaptation words, and the corpus that they are in."""

    corpus: CutSet
    fold: Fold


class Trial(NamedTuple):
    model: Job
    rankings: list[Job]
    about_model: dict[str, Any]  # what is needed, beside its arrays, to use the model again


class Bench:
    def __init__(self, training: CutSet, vocabulary: Sequence[str], models: int, store: Store):
        """`models` is how many the experiment trains."""
        self._training, self._vocabulary, self._models = training, tuple(vocabulary), models
        self._ranked = give_lexicon(store, dict.fromkeys(vocabulary, ()))
        self._corpora: dict[str, CutSet] = {}
        self._frames = cache(lambda name, *rest: Frames(self._corpora[name], *rest))

    def trial(
        self, candidate: Candidate, train: Subset, lexicon: Input | None, test: Test, point: Point, label: str
    ) -> Trial:
        recogniser, features = candidate.recogniser, candidate.features
        self._corpora |= {corpus.name: corpus for corpus in (self._training, test.corpus)}
        examples = self._words(train) if recogniser.learns_from == "words" else train
        frames = self._frames(self._training.name, features, recogniser.learns_from, point.train)
        projection = projection_of(frames, examples, label, among=self._models)
        model = trained(recogniser, frames.through(projection), lexicon, label, examples, among=self._models)

        words = self._frames(test.corpus.name, features, "words", point.test).through(projection)
        system, fold, rankings = recogniser.spec(features, lexicon), test.fold, []
        tested, adapting = (fold.summary.held_out[role] for role in ("test", "adapt"))
        adapts = bool(adapting or recogniser.unlabelled_uses(features))
        seconds = {shard: sum(speakers.values()) for shard, speakers in tested.items()}
        least = min(SET_SECONDS, sum(seconds.values()) * self._models / MANY_MODELS)
        for shards in speaker_sets(tested, least):
            speakers = {speaker for shard in shards for speaker in tested[shard]}
            theirs = [shard for shard in adapting if speakers.intersection(adapting[shard])]
            labelled = words.speech(theirs, self._words(fold.subset("adapt"))) if theirs else None
            speech = words.speech(shards, self._words(fold.subset("test")))
            cost = recogniser.ranking_cost(sum(seconds[at] for at in shards), len(self._vocabulary))
            rank = Rank(system, model, speech, self._ranked, labelled, adapts)
            rankings.append(Job(rank, label=point.named(label), cost=cost))

        about: dict[str, Any] = {"features": features.model_dump(), "settings": system.settings}
        about |= {"lexicon": system.lexicon and system.lexicon.key, **frames.through(projection).sources()}
        return Trial(model, rankings, about)

    def _words(self, subset: Subset) -> Subset:
        return msgspec.structs.replace(subset, words=self._vocabulary)

"""The jobs that train a recogniser and rank words with it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from speechgrid_coordinator.corpora.corpus import Lexicon
from speechgrid_shared import plugins
from speechgrid_shared.jobs import Job


class Recogniser(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    lexicon: Lexicon

    def training(self, examples: Sequence[Job], label: str) -> Job:
        cost = sum(map(_seconds, examples)) / 1000
        return Job("train", self._params(), {"examples": examples}, stage="train", label=label, cost=cost)

    def ranking(
        self,
        model: Job,
        clips: Job,
        adaptation: Sequence[Job],
        vocabulary: Sequence[str],
        label: str,
        *,
        costs: bool = False,
    ) -> Job:
        params = {**self._params(), "vocabulary": vocabulary, "costs": costs}
        inputs = {"model": [model], "clips": [clips], "adaptation": adaptation}
        cost = _seconds(clips) * (len(vocabulary) / 1000 if self.name == "dtw" else 0.003)
        return Job("rank", params, inputs, stage="rank", label=label, cost=cost)

    def _params(self) -> dict[str, Any]:
        needs = plugins.requirement("recognisers", self.name)
        return {"recogniser": self.name, "settings": self.settings, "lexicon": self.lexicon, "plugins": needs}


def _seconds(gathered: Job) -> float:
    return float(sum(gathered.params["end"]) - sum(gathered.params["start"]))

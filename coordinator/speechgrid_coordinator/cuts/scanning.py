"""Reading corpora as a stage of a plan."""

from collections.abc import Sequence
from pathlib import Path

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.cuts.cut_set import CutSet, from_summary
from speechgrid_coordinator.grid.plans import Failure, Plan
from speechgrid_shared.errors import InputError, InputErrors
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import ListCorpus, ScanPart, SettleCorpus, new_nonce
from speechgrid_shared.store import Store


class Scanner:
    """One for each run, so that experiments that share a corpus read it once."""

    def __init__(self, store: Store):
        self._store, self._nonce = store, new_nonce()
        self._read: dict[str, CutSet] = {}
        self._parts: dict[str, list[Input]] = {}  # by their listing

    def scan(
        self, corpora: dict[str, CorpusSettings], dictionary: Path | None = None
    ) -> Plan[dict[str, CutSet]]:
        """`dictionary` is the experiment's, which stands in for that of a corpus that has none."""
        fallback = str(dictionary) if dictionary else None
        listings = {
            name: Job(
                ListCorpus(each.model_dump(mode="json"), fallback, self._nonce),
                label=name,
            )
            for name, each in corpora.items()
        }
        _raise_any((yield list(listings.values())))
        settling = {name: self._settling(name, listed) for name, listed in listings.items()}
        _raise_any((yield list(settling.values())))
        for job in settling.values():
            if job.key not in self._read:
                self._read[job.key] = from_summary(CutSet, job, self._store)
        return {name: self._read[job.key] for name, job in settling.items()}

    def _settling(self, name: str, listed: Job) -> Job:
        if listed.key not in self._parts:
            listing = self._store.summary(listed.key)
            parts = zip(listing["parts"], listing["stamps"], strict=True)
            self._parts[listed.key] = [self._scanning(name, Input(key), stamp) for key, stamp in parts]
        return Job(SettleCorpus(name, listed, self._parts[listed.key]), label=name, cost=0.1)

    def _scanning(self, name: str, part: Input, stamp: str | None) -> Job:
        """A part whose files are untouched is not read again, unless it had faults, which may have passed."""
        if stamp:
            job = Job(ScanPart(part, stamp), label=name, cost=0.2)
            if not (self._store.has(job.key) and self._store.summary(job.key)["problems"]):
                return job
        return Job(ScanPart(part, "", self._nonce), label=name, cost=0.2, scratch=True)


def _raise_any(failures: Sequence[Failure]) -> None:
    if failures:
        raise InputErrors([InputError(failure.message) for failure in failures])

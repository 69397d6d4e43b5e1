"""A split as a plan sees it: the job that makes it, and a summary of each fold."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import (
    Apart,
    Chosen,
    Holdout,
    LeaveOneOut,
    ListItems,
    Rule,
    Split,
    Values,
)
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING, Role, Side, Subset

Seconds = dict[int, dict[str, float]]  # by the shard's place in the corpus, and then by speaker

SHARDS_PER_JOB = 64


class Splitting(NamedTuple):
    """What a plan asks for."""

    keys: Sequence[str]  # of the setting that a refusal points to
    corpus: CutSet
    rule: Rule | list[CutSet]  # or the other corpora that one fold is tested on
    words: tuple[str, ...] | None = None  # the words that are tested; by default whole utterances are
    within: Subset = EVERYTHING
    train: Values | None = None  # only these may train
    adapt: Values | None = None
    counted: tuple[str, ...] = ()  # other words, of which the summary counts those on the test side

    @property
    def by_word(self) -> bool:
        fields = [*(self.train or ()), *(self.adapt or ())]
        match self.rule:
            case Chosen(test):
                fields += test
            case LeaveOneOut(field) | Holdout(by=field):
                fields.append(field)
        return self.words is not None and (self.within.by_word or "word" in map(str.lower, fields))

    def job(self) -> Job:
        rule = self.rule
        if isinstance(rule, list):
            rule = Apart([job for other in rule for job in self._items(other, other.within(EVERYTHING))])
        items = self._items(self.corpus, self.within, by_word=self.by_word)
        return Job(Split(items, self.by_word, rule, self.train, self.adapt), label="splitting", cost=0.05)

    def _items(self, corpus: CutSet, within: Subset, *, by_word: bool = False) -> list[Input]:
        jobs: list[Input] = []
        for first in range(0, len(corpus.shards), SHARDS_PER_JOB):
            shards = [shard.cuts for shard in corpus.shards[first : first + SHARDS_PER_JOB]]
            items = ListItems(shards, first, within, self.words, self.counted, by_word)
            jobs.append(Job(items, label="splitting", cost=0.1, scratch=True))
        return jobs


class FoldSummary(msgspec.Struct):
    name: str
    held_out: dict[str, Seconds]  # by role
    train_speakers: int
    train_recordings: int
    train_seconds: float
    speakers_apart: bool  # no test speaker is a training speaker
    tested: int  # words
    counted: int
    unheard: int  # tested words that training never says
    duplicates: dict[str, int]  # by speaker: cuts left out because they share audio with held-out ones


class SplitSummary(msgspec.Struct):
    folds: list[FoldSummary] = []
    words: int = 0
    longest: tuple[float, str] = (0.0, "")  # the seconds of the longest word, and its utterance
    refusal: tuple[str, list[str | int]] | None = None  # the message and keys of a SettingError


class Fold(NamedTuple):
    split: Job
    splitting: Splitting
    summary: FoldSummary

    @property
    def name(self) -> str:
        return self.summary.name

    def subset(self, role: Role) -> Subset:
        if isinstance(self.splitting.rule, list) and role == "test":
            return EVERYTHING
        return self.splitting.within.on(Side(self.split, self.name, role, self.splitting.by_word))


class Made(NamedTuple):
    folds: list[Fold]
    summary: SplitSummary


def make_splits(splittings: Sequence[Splitting], store: Store) -> Plan[list[Made]]:
    jobs = [splitting.job() for splitting in splittings]
    if failures := (yield jobs):
        raise Unfinished(f"the corpus could not be split: {failures[0].message}")
    made = []
    for job, splitting in zip(jobs, splittings, strict=True):
        summary = msgspec.convert(store.summary(job.key), SplitSummary, str_keys=True)
        if summary.refusal:
            message, keys = summary.refusal
            raise SettingError(message, *splitting.keys, *keys)
        made.append(Made([Fold(job, splitting, fold) for fold in summary.folds], summary))
    return made


def make_split(splitting: Splitting, store: Store) -> Plan[Made]:
    (made,) = yield from make_splits([splitting], store)
    return made


def duplicate_notes(folds: Sequence[Fold], side: str = "training") -> list[str]:
    if not (count := max(sum(fold.summary.duplicates.values()) for fold in folds)):
        return []
    where = "in a fold, up to " if len(folds) > 1 else ""
    return [f"Left out of {side}, as their audio is also held out under another name: {where}{count} cuts."]

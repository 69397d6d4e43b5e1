"""A split as a plan sees it: the job that makes it, and a summary of each fold."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.kinds.corpora import Apart, Split
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERYTHING, Role, Side, Subset

Seconds = dict[int, dict[str, float]]  # by the shard's place in the corpus, and then by speaker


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
    by_word: bool = False
    longest: tuple[float, str] = (0.0, "")  # the seconds of the longest word, and its utterance
    refusal: tuple[str, list[str | int]] | None = None  # the message and keys of a SettingError


class Fold(NamedTuple):
    split: Job
    within: Subset
    summary: FoldSummary
    by_word: bool
    tested_elsewhere: bool = False  # its test words are all of another corpus's

    @property
    def name(self) -> str:
        return self.summary.name

    def side(self, role: Role) -> Side:
        return Side(self.split, self.name, role, self.by_word)

    def subset(self, role: Role) -> Subset:
        if self.tested_elsewhere and role == "test":
            return EVERYTHING
        return self.within.on(self.side(role))


class Made(NamedTuple):
    folds: list[Fold]
    summary: SplitSummary


def make_splits(splits: Sequence[tuple[Split, Sequence[str]]], store: Store) -> Plan[list[Made]]:
    """Each split comes with the keys of the setting that a refusal points to."""
    jobs = [Job(split, label="splitting", cost=0.05) for split, _ in splits]
    if failures := (yield jobs):
        raise Unfinished(f"the corpus could not be split: {failures[0].message}")
    made = []
    for job, (split, keys) in zip(jobs, splits, strict=True):
        summary = msgspec.convert(store.summary(job.key), SplitSummary, str_keys=True)
        if summary.refusal:
            message, within = summary.refusal
            raise SettingError(message, *keys, *within)
        folds = [
            Fold(job, split.within, fold, summary.by_word, isinstance(split.rule, Apart))
            for fold in summary.folds
        ]
        made.append(Made(folds, summary))
    return made


def make_split(split: Split, store: Store, *keys: str) -> Plan[Made]:
    (made,) = yield from make_splits([(split, keys)], store)
    return made


def duplicate_notes(folds: Sequence[Fold], side: str = "training") -> list[str]:
    if not (count := max(sum(fold.summary.duplicates.values()) for fold in folds)):
        return []
    where = "in a fold, up to " if len(folds) > 1 else ""
    return [f"Left out of {side}, as their audio is also held out under another name: {where}{count} cuts."]

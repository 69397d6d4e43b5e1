"""The job that splits a corpus. Its time and its table grow with the corpus, and not with the folds too."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import pyarrow as pa

from speechgrid_coordinator.corpora.listing import without_garbage_collection
from speechgrid_coordinator.splits import rules
from speechgrid_coordinator.splits.folds import FoldSummary, Seconds, SplitSummary
from speechgrid_coordinator.splits.guard import AudioIndex
from speechgrid_coordinator.splits.items import Item, read_items
from speechgrid_coordinator.splits.rules import ONLY_FOLD, UNUSED, Places
from speechgrid_shared.errors import SettingError
from speechgrid_shared.kinds.corpora import Apart, Chosen, Folds, Holdout, LeaveOneOut, Sample, Split
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_shared.subsets import EVERY_FOLD

MOST_FOLDS = 1000
DUPLICATE = "duplicate"
PRECEDENCE = ("test", "dev", "adapt")  # of two cuts that share audio, the one with the earlier role stays

Roles = dict[Item, str]  # what one fold holds out


@without_garbage_collection()
def split(job: Split, store: Store) -> Result:
    items = read_items(job.items, store)
    try:
        if not any(item.words for item in items):
            raise SettingError("no recording has a word to test whose place is known")
        folds, elsewhere = _assign(job, items, store)
        may_train = rules.selected(items, job.train, "train") if job.train else [True] * len(items)
        barred = {item for item, allowed in zip(items, may_train, strict=True) if not allowed}
        index = AudioIndex(_with_shared_sound(items, elsewhere))
        totals = _Totals(item for item in items if item not in barred)
        for roles in folds.values():
            _guard(roles, elsewhere, index)
        summaries = [_summary(name, roles, elsewhere, barred, totals) for name, roles in folds.items()]
        _check(summaries, job)
    except SettingError as error:
        return Result(summary=msgspec.to_builtins(SplitSummary(refusal=(error.message, list(error.keys)))))
    longest = max((item.longest, item.id) for item in (*items, *elsewhere))
    summary = SplitSummary(summaries, sum(len(item.words) for item in items), longest)
    listed = {**folds, EVERY_FOLD: {item: UNUSED for item in items if item in barred}}
    return Result(table=_table(listed, job.by_word), summary=msgspec.to_builtins(summary, str_keys=True))


def _assign(job: Split, items: Sequence[Item], store: Store) -> tuple[dict[str, Roles], list[Item]]:
    """Each fold's held-out items, and the tested items that are in other shards."""
    places: Places
    match job.rule:
        case Apart(tested):
            return {ONLY_FOLD: {}}, read_items(tested, store)
        case Chosen():
            places = rules.chosen(items, job.rule)
        case LeaveOneOut():
            places = rules.leave_one_out(items, job.rule)
        case Folds():
            places = rules.folds(items, job.rule)
        case Holdout():
            places = rules.holdout(items, job.rule)
        case Sample():
            places = rules.sample(items, job.rule)
    names = sorted({place.fold for place in places if place}, key=_naturally) or [ONLY_FOLD]
    if len(names) > MOST_FOLDS:
        raise SettingError(f"this makes {len(names)} folds, and the limit is {MOST_FOLDS}; use 'folds'")
    folds: dict[str, Roles] = {name: {} for name in names}
    for item, place in zip(items, places, strict=True):
        if place:
            folds[place.fold][item] = place.role
    if job.adapt:
        adapting = rules.selected(items, job.adapt, "adapt")
        _add_adaptation(
            folds.values(), [item for item, adapts in zip(items, adapting, strict=True) if adapts]
        )
    return folds, []


def _add_adaptation(folds: Iterable[Roles], adapting: Sequence[Item]) -> None:
    """These are never tested. They adapt wherever their speaker is tested."""
    by_speaker = defaultdict(list)
    for item in adapting:
        by_speaker[item.speaker].append(item)
    untested = set(adapting)
    for roles in folds:
        roles.update(dict.fromkeys(untested.intersection(roles), UNUSED))
        for speaker in sorted(
            {item.speaker for item, role in roles.items() if role == "test" and item.words}
        ):
            roles.update(dict.fromkeys(by_speaker[speaker], "adapt"))


def _with_shared_sound(items: Sequence[Item], elsewhere: Sequence[Item]) -> list[Item]:
    """Only these could leak, and in most corpora there are none."""
    utterances = Counter(sound for sound, _ in {(item.sound, item.id) for item in items})
    utterances.update(item.sound for item in elsewhere)
    return [item for item in items if utterances[item.sound] > 1]


def _guard(roles: Roles, elsewhere: Sequence[Item], index: AudioIndex[Item]) -> None:
    for item in elsewhere:
        roles.update(dict.fromkeys(index.sharing(item), DUPLICATE))
    for role in PRECEDENCE:
        for item in [item for item, own in roles.items() if own == role]:
            for other in index.sharing(item):
                # The words of one utterance may overlap a little, and are no copies of each other.
                if other.id != item.id and roles.get(other) not in (role, UNUSED):
                    roles[other] = DUPLICATE


class _Totals:
    """Counts of what some items hold. Training's are the corpus's, less those of what a fold holds out."""

    def __init__(self, items: Iterable[Item]):
        tested = [item for item in items if item.words]
        self.speakers = Counter(item.speaker for item in tested)
        self.recordings = Counter(item.id for item in tested)
        self.words = Counter(word for item in tested for word in item.words)
        self.seconds = sum(item.seconds for item in tested)


def _summary(
    name: str, roles: Roles, elsewhere: Sequence[Item], barred: set[Item], whole: _Totals
) -> FoldSummary:
    held_out: dict[str, Seconds] = {role: {} for role in PRECEDENCE}
    for item, role in [*roles.items(), *((item, "test") for item in elsewhere)]:
        if role in held_out and item.words:
            speakers = held_out[role].setdefault(item.shard, {})
            speakers[item.speaker] = speakers.get(item.speaker, 0.0) + item.seconds
    gone = _Totals(item for item in roles if item not in barred)
    tested = _Totals([*(item for item, role in roles.items() if role == "test"), *elsewhere])

    def left(every: Counter[str], taken: Counter[str]) -> int:
        return len(every) - sum(every[key] == count for key, count in taken.items())

    return FoldSummary(
        name,
        held_out,
        train_speakers=left(whole.speakers, gone.speakers),
        train_recordings=left(whole.recordings, gone.recordings),
        train_seconds=whole.seconds - gone.seconds,
        speakers_apart=all(whole.speakers[speaker] == gone.speakers[speaker] for speaker in tested.speakers),
        tested=tested.words.total(),
        counted=sum(item.counted for item, role in roles.items() if role == "test"),
        unheard=sum(count for word, count in tested.words.items() if whole.words[word] == gone.words[word]),
        duplicates=Counter(item.speaker for item, role in roles.items() if role == DUPLICATE),
    )


def _check(folds: Sequence[FoldSummary], job: Split) -> None:
    for fold in folds:
        subject = f"the fold '{fold.name}' is" if len(folds) > 1 else "this is"
        if not fold.tested and not isinstance(job.rule, Sample):
            raise SettingError(f"{subject} left with nothing to test")
        if not fold.train_recordings:
            cause = ", since the same audio is also held out" if fold.duplicates else ""
            raise SettingError(f"{subject} left with nothing to train on{cause}")
        if isinstance(job.rule, Holdout) and not all(fold.held_out[role] for role in job.rule.roles):
            raise SettingError("no development set is left, since its audio is also in the test set")


def _table(folds: dict[str, Roles], by_word: bool) -> pa.Table:
    rows = [(name, role, item) for name, roles in folds.items() for item, role in roles.items()]
    return pa.table(
        {
            "fold": pa.array([name for name, _, _ in rows], pa.string()),
            "role": pa.array([role for _, role, _ in rows], pa.string()),
            "id": pa.array([item.id for *_, item in rows], pa.string()),
            "start": pa.array([item.start if by_word else None for *_, item in rows], pa.float64()),
        }
    )


def _naturally(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 99, name

"""Whose speech does what: the support speakers, and each target's adaptation sets and test words."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.lists import Recordings, read_recording_list, read_word_table
from speechgrid_coordinator.corpora.selection import comparable
from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.splits.folds import Splitting, make_split
from speechgrid_coordinator.splits.guard import AudioIndex
from speechgrid_coordinator.splits.shuffling import shuffled
from speechgrid_coordinator.studies.training_data.settings import Support, Target
from speechgrid_shared.cuts import LONGEST_ALIGNED, Cut
from speechgrid_shared.errors import SettingError, none_of
from speechgrid_shared.store import Store


class Division(NamedTuple):
    """One target speaker's speech."""

    speaker: str
    adaptation: dict[str, list[Cut]]
    listed_words: list[Cut]
    held_out: list[Cut]  # where the test words are to be found, if none are listed


def targets_in(settings: Target, corpus: CutSet) -> list[str]:
    speakers = {comparable("speaker", name): name for name in corpus.speakers}
    if settings.speakers is None and len(speakers) > 1:
        some = ", ".join(corpus.speakers[:5])
        cause = f"the corpus '{corpus.name}' has {len(speakers)} speakers, such as {some}"
        raise SettingError(f"{cause}; name the targets under 'speakers'", "target")
    for name in settings.speakers or ():
        if comparable("speaker", name) not in speakers:
            raise SettingError(none_of(name, speakers.values(), "speaker"), "target", "speakers")
    return list(
        dict.fromkeys(speakers[comparable("speaker", name)] for name in settings.speakers or speakers)
    )


def divide(
    settings: Target, corpus: CutSet, targets: Sequence[str], testable: Collection[str], store: Store
) -> list[Division]:
    """`testable` are the words that may be held out. Only the targets' own words are ever in memory."""
    if "none" in settings.adaptation:
        cause = "'none' is what the tables call no adaptation; choose another name"
        raise SettingError(cause, "target", "adaptation")
    files = any(isinstance(source, Path) for source in (settings.test, *settings.adaptation.values()))
    read = (corpus if files else corpus.of_speakers(targets)).read(store)  # a list may name other speakers
    cuts = [cut if cut.speaker in targets else replace(cut, words=(), word_spans=(), text="") for cut in read]
    cuts.sort(key=lambda cut: (cut.speaker, cut.id))
    if overlong := [
        cut.id for cut in cuts if cut.words and not cut.word_spans and cut.seconds > LONGEST_ALIGNED
    ]:
        cause = f"{', '.join(overlong[:3])} cannot be aligned, being longer than {LONGEST_ALIGNED:.0f} s"
        raise SettingError(f"{cause}; cut such recordings up, or 'exclude' them", "target", "corpus")

    recordings = Recordings(corpus.name, cuts, corpus.encoding)
    lists = {
        name: read_recording_list(source, recordings)
        for name, source in settings.adaptation.items()
        if isinstance(source, Path)
    }
    words = read_word_table(settings.test, recordings) if isinstance(settings.test, Path) else []

    def own(speaker: str, some: Sequence[Cut]) -> list[Cut]:
        return [cut for cut in some if cut.speaker == speaker]

    return [
        _division(
            settings,
            speaker,
            own(speaker, cuts),
            {name: own(speaker, listed) for name, listed in lists.items()},
            own(speaker, words),
            testable,
        )
        for speaker in targets
    ]


def _division(
    settings: Target,
    speaker: str,
    cuts: list[Cut],
    lists: dict[str, list[Cut]],
    words: list[Cut],
    testable: Collection[str],
) -> Division:
    held_out = []
    if isinstance(settings.test, int):
        taken = AudioIndex(cut for listed in lists.values() for cut in listed)
        held_out = _last_with(
            [cut for cut in cuts if not taken.overlaps(cut)], settings.test, testable, speaker
        )
    elif not words:
        raise SettingError(f"{settings.test.name} has no word of the speaker '{speaker}'", "target", "test")
    tested = AudioIndex([*words, *held_out])
    free = [cut for cut in cuts if not tested.overlaps(cut)]
    adaptation = {
        name: _checked(lists[name], tested, name, speaker)
        if isinstance(source, Path)
        else _first(free, source, name, speaker)
        for name, source in settings.adaptation.items()
    }
    return Division(speaker, adaptation, words, held_out)


def support_pool(settings: Support, corpus: CutSet, targets: CutSet, store: Store) -> Plan[list[str]]:
    """The speakers who may be drawn: not a target, under that name or in the same audio."""
    barred = set(targets.speakers)
    if set(corpus.speakers) - barred:
        (fold,), _ = yield from make_split(Splitting(["support"], corpus, [targets]), store)
        barred.update(fold.summary.duplicates)
    pool = [
        name
        for name in corpus.speakers
        if name not in barred and settings.sex in (None, corpus.sexes.get(name))
    ]
    if len(pool) < max(settings.speakers):
        which = f" known to be of sex {settings.sex}" if settings.sex else ""
        cause = f"the corpus '{corpus.name}' has only {len(pool)} speakers{which} besides the targets"
        wanted = f"{max(settings.speakers)} support speakers are wanted"
        raise SettingError(f"{wanted}, but {cause}", "support", "speakers")
    return pool


def drawn(pool: Sequence[str], count: int, seed: int, draw: int) -> set[str]:
    """A draw's smaller groups lie within its larger ones."""
    return set(shuffled(pool, seed, draw)[:count])


def _last_with(utterances: Sequence[Cut], count: int, testable: Collection[str], speaker: str) -> list[Cut]:
    found = 0
    for first in reversed(range(len(utterances))):
        found += sum(word in testable for word in utterances[first].words)
        if found >= count:
            return list(utterances[first:])
    cause = f"'{speaker}' says only {found} dictionary words that are long enough and in no adaptation list"
    raise SettingError(f"{count} test words are wanted, but {cause}", "target", "test")


def _first(utterances: Sequence[Cut], seconds: float, name: str, speaker: str) -> list[Cut]:
    total = 0.0
    for count, utterance in enumerate(utterances, 1):
        total += utterance.seconds
        if total >= seconds:
            return list(utterances[:count])
    cause = f"'{speaker}' has only {total / 60:.1f} outside the test words' recordings"
    raise SettingError(f"{seconds / 60:g} minutes are wanted, but {cause}", "target", "adaptation", name)


def _checked(utterances: list[Cut], tested: AudioIndex[Cut], name: str, speaker: str) -> list[Cut]:
    if not utterances:
        raise SettingError(
            f"the list has no recording of the speaker '{speaker}'", "target", "adaptation", name
        )
    if leaks := [each.id for each in utterances if tested.overlaps(each)]:
        cause = f"{len(leaks)} of its recordings hold test words, such as {', '.join(leaks[:3])}"
        raise SettingError(f"the adaptation set overlaps the test: {cause}", "target", "adaptation", name)
    return utterances

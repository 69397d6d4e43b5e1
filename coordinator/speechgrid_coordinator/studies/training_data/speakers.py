"""Whose speech does what: the support speakers, and each target's adaptation sets and test words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from speechgrid_coordinator.corpora.corpus import Corpus, Utterance
from speechgrid_coordinator.corpora.lists import read_recording_list, read_word_table
from speechgrid_coordinator.corpora.selection import comparable
from speechgrid_coordinator.studies.aligning import too_long
from speechgrid_coordinator.studies.shuffling import shuffled
from speechgrid_coordinator.studies.speech import Clip
from speechgrid_coordinator.studies.training_data.settings import Support, Target
from speechgrid_shared.errors import SettingError, none_of


class Division(NamedTuple):
    """One target speaker's speech."""

    speaker: str
    adaptation: dict[str, list[Utterance]]
    listed_words: list[Clip]
    held_out: list[Utterance]  # where the test words are to be found, if none are listed


class _Stretches:
    """Answers whether a clip shares any audio with some others. Copies of a file count as that file."""

    def __init__(self, clips: Iterable[Clip]):
        self._by_file: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._by_file[clip.utterance.audio.digest].append(clip)

    def overlap(self, utterance: Utterance) -> bool:
        others = self._by_file.get(utterance.audio.digest, ())
        return any(other.start < utterance.end and utterance.start < other.end for other in others)


def divide(settings: Target, corpus: Corpus, testable: Collection[str]) -> list[Division]:
    """`testable` are the words that may be held out."""
    if "none" in settings.adaptation:
        raise SettingError(
            "'none' is what the tables call no adaptation; choose another name", "target", "adaptation"
        )
    if overlong := too_long(each for each in corpus.utterances if not each.word_spans):
        cause = f"{', '.join(list(overlong)[:3])} cannot be aligned, being {next(iter(overlong.values()))}"
        raise SettingError(f"{cause}; cut such recordings up, or 'exclude' them", "target", "corpus")
    lists = {
        name: read_recording_list(source, corpus)
        for name, source in settings.adaptation.items()
        if isinstance(source, Path)
    }
    table = read_word_table(settings.test, corpus) if isinstance(settings.test, Path) else []
    divisions = []
    for speaker in _targets(settings, corpus):
        own = [each for each in corpus.utterances if each.speaker == speaker and each.words]
        listed = {
            name: [each for each in chosen if each.speaker == speaker] for name, chosen in lists.items()
        }
        words = [
            Clip(each, span.start, span.end, (span.label,)) for each, span in table if each.speaker == speaker
        ]
        held_out = []
        if isinstance(settings.test, int):
            taken = _Stretches(Clip.whole(each) for chosen in listed.values() for each in chosen)
            held_out = _last_with(
                [each for each in own if not taken.overlap(each)], settings.test, testable, speaker
            )
        elif not words:
            raise SettingError(
                f"{settings.test.name} has no word of the speaker '{speaker}'", "target", "test"
            )

        tested = _Stretches([*words, *map(Clip.whole, held_out)])
        free = [each for each in own if not tested.overlap(each)]
        adaptation = {
            name: _checked(listed[name], tested, name, speaker)
            if isinstance(source, Path)
            else _first(free, source, name, speaker)
            for name, source in settings.adaptation.items()
        }
        divisions.append(Division(speaker, adaptation, words, held_out))
    return divisions


def support_pool(
    settings: Support, corpus: Corpus, target: Corpus, divisions: Sequence[Division]
) -> list[str]:
    """The speakers who may be drawn: not a target, under that name or in the same audio."""
    targets = {division.speaker for division in divisions}
    theirs = _Stretches(Clip.whole(each) for each in target.utterances if each.speaker in targets)
    barred = targets | {each.speaker for each in corpus.utterances if theirs.overlap(each)}
    suitable = (
        each for each in corpus.utterances if each.words and settings.sex in (None, each.fields.get("sex"))
    )
    pool = sorted({each.speaker for each in suitable} - barred)
    if len(pool) < max(settings.speakers):
        which = f" known to be of sex {settings.sex}" if settings.sex else ""
        cause = f"the corpus '{corpus.name}' has only {len(pool)} speakers{which} besides the targets"
        raise SettingError(
            f"{max(settings.speakers)} support speakers are wanted, but {cause}", "support", "speakers"
        )
    return pool


def drawn(pool: Sequence[str], count: int, seed: int, draw: int) -> set[str]:
    """A draw's smaller groups lie within its larger ones."""
    return set(shuffled(pool, seed, draw)[:count])


def _targets(settings: Target, corpus: Corpus) -> list[str]:
    speakers = {comparable("speaker", each.speaker): each.speaker for each in corpus.utterances}
    if settings.speakers is None and len(speakers) > 1:
        some = ", ".join(list(speakers.values())[:5])
        cause = f"the corpus '{corpus.name}' has {len(speakers)} speakers, such as {some}"
        raise SettingError(f"{cause}; name the targets under 'speakers'", "target")
    for name in settings.speakers or ():
        if comparable("speaker", name) not in speakers:
            raise SettingError(none_of(name, speakers.values(), "speaker"), "target", "speakers")
    return list(
        dict.fromkeys(speakers[comparable("speaker", name)] for name in settings.speakers or speakers)
    )


def _last_with(
    utterances: Sequence[Utterance], count: int, testable: Collection[str], speaker: str
) -> list[Utterance]:
    found = 0
    for first in reversed(range(len(utterances))):
        found += sum(word in testable for word in utterances[first].words)
        if found >= count:
            return list(utterances[first:])
    cause = f"'{speaker}' says only {found} dictionary words that are long enough and in no adaptation list"
    raise SettingError(f"{count} test words are wanted, but {cause}", "target", "test")


def _first(utterances: Sequence[Utterance], seconds: float, name: str, speaker: str) -> list[Utterance]:
    total = 0.0
    for count, utterance in enumerate(utterances, 1):
        total += utterance.seconds
        if total >= seconds:
            return list(utterances[:count])
    cause = f"'{speaker}' has only {total / 60:.1f} outside the test words' recordings"
    raise SettingError(f"{seconds / 60:g} minutes are wanted, but {cause}", "target", "adaptation", name)


def _checked(utterances: list[Utterance], tested: _Stretches, name: str, speaker: str) -> list[Utterance]:
    if not utterances:
        raise SettingError(
            f"the list has no recording of the speaker '{speaker}'", "target", "adaptation", name
        )
    if leaks := [each.id for each in utterances if tested.overlap(each)]:
        cause = f"{len(leaks)} of its recordings hold test words, such as {', '.join(leaks[:3])}"
        raise SettingError(f"the adaptation set overlaps the test: {cause}", "target", "adaptation", name)
    return utterances

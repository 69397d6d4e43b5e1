"""Gałka et al.'s study as jobs: an aligner for each draw of support speakers, then every scenario's cells."""

from collections.abc import Mapping, Sequence
from itertools import product
from statistics import mean

from speechgrid_coordinator.cuts.cut_set import CutSet
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, causes_of
from speechgrid_coordinator.studies.training_data.scenarios import Dictionary, Method, Scenario, Scenarios
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_coordinator.studies.training_data.speakers import (
    Division,
    divide,
    drawn,
    support_pool,
    targets_in,
)
from speechgrid_coordinator.studies.vocabulary import require_pronunciations
from speechgrid_coordinator.sweeps.conditions import condition_notes, points
from speechgrid_coordinator.systems.aligner import aligned, check_enough, failure_notes, unalignable
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.frames import Frames, prepared, with_rate
from speechgrid_coordinator.systems.gmm_hmm import PhoneHmm
from speechgrid_coordinator.systems.lexicons import Pronunciations
from speechgrid_coordinator.systems.training import trained
from speechgrid_shared.cuts import LONGEST_WORD, Cut
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

Groups = dict[tuple[int, int], CutSet]  # of support speakers, by their count and the draw

ALIGNER_NOTE = "All phone timings are model-labelled, by an aligner trained on the support speakers."
PHONE_HMM_NOTE = (
    "With support, phone-hmm adapts to the adaptation set by MAP; without, it is trained on that set. "
    "It also fits fMLLR and MAP to its own guesses of the test words."
)
CMVN_NOTES = {
    "speaker": "The target's mean and variance are estimated from the test words, without their labels.",
    "recording": "Each recording's mean and variance are estimated from its test words, without labels.",
}
MOST_NAMED = 30


def plan(settings: TrainingData, corpora: Mapping[str, CutSet], store: Store) -> Plan[Outcome]:
    support, target = corpora[settings.support.corpus], corpora[settings.target.corpus]
    targets = targets_in(settings.target, target)
    dictionary = yield from _dictionary(settings, support, target, targets, store)
    divisions = divide(settings.target, target, targets, dictionary.long_words, store)
    _check_listed([word for division in divisions for word in division.listed_words], dictionary)
    conditions = yield from points(settings.conditions, support, store)
    front_ends = {}
    for features in settings.features:
        front_ends[features.name(settings.features)] = yield from prepared(features, store, support, target)
    pool = yield from support_pool(settings.support, support, target.of_speakers(targets), store)
    groups = {
        (count, draw): support.of_speakers(drawn(pool, count, settings.seed, draw))
        for count, draw in product(settings.support.speakers, range(settings.support.draws))
    }

    plain, aligners = with_rate(Features.model_validate({}), support, target), {}
    for (count, draw), group in groups.items():
        check_enough(group.seconds, "draw more support speakers", "support", "speakers")
        frames, label = Frames(group, plain, "sentences"), f"aligner of {count} speakers"
        aligners[count, draw] = trained(PhoneHmm(), frames, dictionary.spoken, label, among=len(groups))
    best_aligner = aligners[max(settings.support.speakers), 0]
    tests, failed = yield from _test_words(
        settings, divisions, target, dictionary, best_aligner, plain, store
    )
    adaptation = {
        own.speaker: {name: target.of_cuts(cuts, store) for name, cuts in own.adaptation.items()}
        for own in divisions
    }
    minutes = {
        name: round(mean(own[name].seconds for own in adaptation.values()) / 60, 1)
        for name in settings.target.adaptation
    }
    longest = max(reversed(minutes), key=minutes.__getitem__, default=None)

    cells, jobs, alignments, prunings = [], [], [], {}
    for point, name, (count, draw), speaker in product(conditions, front_ends, groups, targets):
        label = f"{name}, {speaker}: {count}" + (f" (draw {draw + 1})" if settings.support.draws > 1 else "")
        scenarios = Scenarios(
            settings,
            dictionary,
            groups[count, draw],
            adaptation[speaker],
            tests[speaker],
            front_ends[name],
            point,
            aligners[count, draw],
            plain,
            point.named(label),
            Scenario(True, longest) if count == max(settings.support.speakers) else None,
        )
        alignments += scenarios.alignments
        for method, job in scenarios.jobs():
            labels: Labels = _labels(method, count, minutes, name) | {"draw": draw, "target": speaker}
            cells.append(Cell(labels | point.labels, job.key))
            jobs.append(job)
            if method in scenarios.prunings:
                prunings[job.key] = scenarios.prunings[method]
    wave = [*jobs, *alignments, *prunings.values()]
    causes = causes_of(wave, (yield wave))

    for job in alignments:
        failed |= {} if job.key in causes else store.summary(job.key)["unalignable"]
    counts = _counts(groups, minutes, tests, support, target)
    counts |= {"dictionary words": len(dictionary.ranked_words), "sample rate": plain.sample_rate or 0}
    notes = [*failure_notes(dict(sorted(failed.items()))), *_notes(settings, groups)]
    notes += condition_notes(settings.conditions)
    details = {
        "vocabulary": len(dictionary.ranked_words),
        "shares": settings.shares(True),
        "failures": causes,
    }
    details["overlaps"] = {  # by the unpruned model's cell
        cell: store.summary(job.key)["overlaps"] for cell, job in prunings.items() if job.key not in causes
    }
    details["support speakers"] = {
        f"{count}, draw {draw + 1}": own.only for (count, draw), own in groups.items()
    }
    sources = [source for words in tests.values() for source in words.sources()]
    return Outcome(cells, counts, notes, details=details, sources=sources)


def _labels(method: Method, speakers: int, minutes: Mapping[str, float], features: str) -> Labels:
    with_support, adapted = method.scenario
    return {
        "support": speakers if with_support else 0,
        "adaptation": adapted or "none",
        "minutes": minutes[adapted] if adapted else 0.0,
        "aligned_with": speakers if adapted else 0,
        "features": features,
        "recogniser": method.recogniser,
        "pruning": method.pruning,
        "share": method.share,
    }


def _dictionary(
    settings: TrainingData, support: CutSet, target: CutSet, targets: Sequence[str], store: Store
) -> Plan[Dictionary]:
    source = Pronunciations([support, target], settings.dictionary, store)
    words = sorted(source.dictionaries[0] if settings.dictionary else target.words)
    others = support.of_speakers(set(support.speakers).difference(targets))
    lexicon = yield from source.of_all_spoken(others, extra=words)
    return Dictionary.of(
        lexicon, [word for word in words if word in lexicon], settings.target.min_phones, store
    )


def _check_listed(words: Sequence[Cut], dictionary: Dictionary) -> None:
    remedy = "a test word must be among the words to rank"
    require_pronunciations((cut.words[0] for cut in words), dictionary.ranked_words, remedy, "target", "test")
    for word in words:
        if word.seconds > LONGEST_WORD:
            cause = f"'{word.words[0]}' in {word.id} lasts {word.seconds:.0f} s"
            raise SettingError(f"{cause}, and a word may last at most {LONGEST_WORD:.0f}", "target", "test")


def _test_words(
    settings: TrainingData,
    divisions: Sequence[Division],
    target: CutSet,
    dictionary: Dictionary,
    aligner: Job,
    features: Features,
    store: Store,
) -> Plan[tuple[dict[str, CutSet], dict[str, str]]]:
    """Each target's test words, and what did not align. They are cut once, so all scenarios test the same."""
    if not isinstance(count := settings.target.test, int):
        return {own.speaker: target.of_cuts(own.listed_words, store) for own in divisions}, {}
    held_out = target.of_cuts((cut for own in divisions for cut in own.held_out), store)
    if held_out.untimed:
        held_out = yield from aligned(held_out, aligner, features, store)
    tests = {}
    for own in divisions:
        utterances = sorted(held_out.of_speakers([own.speaker]).read(store), key=lambda cut: cut.id)
        words = [word for cut in utterances for word in cut.divided("words")]
        if not (testable := [word for word in words if word.words[0] in dictionary.long_words]):
            raise SettingError(
                f"none of the held-out recordings of '{own.speaker}' aligned", "target", "test"
            )
        tests[own.speaker] = target.of_cuts(testable[-count:], store)
    return tests, unalignable(held_out)


def _counts(
    groups: Groups, minutes: Mapping[str, float], tests: Mapping[str, CutSet], support: CutSet, target: CutSet
) -> dict[str, int | float]:
    """Of the speech that is used, and not of the corpora. Minutes are means over draws and targets."""
    counts: dict[str, int | float] = {}
    for count in dict.fromkeys(count for count, _ in groups):
        seconds = mean(group.seconds for (size, _), group in groups.items() if size == count)
        counts[f"minutes of {count} support speakers"] = round(seconds / 60, 1)
    counts["target speakers"] = len(tests)
    counts |= {f"minutes of the adaptation set {name}": amount for name, amount in minutes.items()}
    counts["test words"] = sum(words.size for words in tests.values())
    counts["bad recordings left out"] = sum({each.name: each.left_out for each in (support, target)}.values())
    return counts


def _notes(settings: TrainingData, groups: Groups) -> list[str]:
    notes = [ALIGNER_NOTE]
    notes += dict.fromkeys(
        CMVN_NOTES[each.normalise] for each in settings.features if each.normalise != "none"
    )
    if "phone-hmm" in settings.recognisers:
        notes.append(PHONE_HMM_NOTE)
    for (count, draw), group in groups.items():
        if not draw:
            names = ", ".join(group.speakers[:MOST_NAMED]) + (" and others" if count > MOST_NAMED else "")
            which = " of the first draw" if settings.support.draws > 1 else ""
            notes.append(f"The {count} support speakers{which} are {names}.")
    return notes

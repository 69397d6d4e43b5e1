"""Gałka et al.'s study as jobs: an aligner for each draw of support speakers, then every scenario's cells."""

from collections.abc import Mapping, Sequence
from itertools import product
from statistics import mean

from speechgrid_coordinator.corpora.corpus import Corpus, Utterance
from speechgrid_coordinator.corpora.dictionary import read_dictionary
from speechgrid_coordinator.outcome import Cell, Labels, Outcome, Plan
from speechgrid_coordinator.studies.aligning import (
    check_enough,
    failure_notes,
    misfits,
    read_alignments,
    spoken_lexicon,
)
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.studies.phones import alignment, phone_model, sentence_clips
from speechgrid_coordinator.studies.speech import (
    Clip,
    Frames,
    audio_of,
    check_lengths,
    data_counts,
    with_rate,
    word_clips,
)
from speechgrid_coordinator.studies.training_data.scenarios import Dictionary, Scenarios
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_coordinator.studies.training_data.speakers import Division, divide, drawn, support_pool
from speechgrid_coordinator.studies.vocabulary import require_pronunciations
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job
from speechgrid_shared.store import Store

NOTES = [
    "All phone timings are model-labelled, by an aligner trained on the scenario's support speakers alone.",
    "Normalising by speaker uses the mean and variance of the target's test words, without their labels.",
]
PHONE_HMM_NOTE = (
    "phone-hmm also fits fMLLR and MAP to its own guesses of the test words. With support, it adapts to "
    "the adaptation set by MAP; without, it is trained on that set."
)


def plan(settings: TrainingData, corpora: Mapping[str, Corpus], store: Store) -> Plan[Outcome]:
    support, target = corpora[settings.support.corpus], corpora[settings.target.corpus]
    dictionary = _dictionary(settings, support, target)
    divisions = divide(settings.target, target, set(dictionary.long_words))
    _check_listed([clip for division in divisions for clip in division.listed_words], dictionary)
    pool = support_pool(settings.support, support, target, divisions)

    spoken = sentence_clips(support.utterances)
    target_speech = sentence_clips(target.utterances) if target is not support else []
    plain = Frames([*spoken, *target_speech], with_rate(Features.model_validate({}), support, target))
    groups = {
        (count, draw): [clip for clip in spoken if clip.utterance.speaker in speakers]
        for count, draw in product(settings.support.speakers, range(settings.support.draws))
        for speakers in [drawn(pool, count, settings.seed, draw)]
    }
    for clips in groups.values():
        check_enough(clips, "draw more support speakers", "support", "speakers")
    aligners = {
        group: phone_model(clips, plain, dictionary.lexicon, f"aligner of {group[0]} speakers")
        for group, clips in groups.items()
    }
    best_aligner = aligners[max(settings.support.speakers), 0]
    tests, failed = yield from _test_words(settings, divisions, dictionary, best_aligner, plain, store)

    minutes = {
        name: round(mean(sum(each.seconds for each in own.adaptation[name]) for own in divisions) / 60, 1)
        for name in settings.target.adaptation
    }
    cells, jobs, alignments = [], [], []
    for features in settings.features:
        name = features.name(settings.features)
        frames = Frames([*spoken, *target_speech], with_rate(features, support, target))
        frames.add([clip for words in tests.values() for clip in words])
        for ((count, draw), clips), division in product(groups.items(), divisions):
            adaptation = {name: sentence_clips(own) for name, own in division.adaptation.items()}
            label = f"{name}, {division.speaker}: {count}" + f" (draw {draw + 1})" * (
                settings.support.draws > 1
            )
            test, aligner = tests[division.speaker], aligners[count, draw]
            scenarios = Scenarios(
                settings, dictionary, clips, adaptation, test, frames, aligner, plain, label
            )
            alignments += scenarios.alignments if set(settings.recognisers) != {"phone-hmm"} else []
            for ((with_support, adapted), recogniser, pruning, share), job in scenarios.jobs():
                labels: Labels = {
                    "support": count * with_support,
                    "adaptation": adapted or "none",
                    "minutes": minutes[adapted] if adapted else 0.0,
                    "aligned_with": count if adapted else 0,
                    "features": name,
                    "recogniser": recogniser,
                    "pruning": pruning,
                    "share": share,
                    "draw": draw,
                    "target": division.speaker,
                }
                cells.append(Cell(labels, job.key))
                jobs.append(job)
    yield [*jobs, *alignments]

    for job in alignments:
        failed |= misfits(job, store) if store.has(job.key) else {}
    tested = [clip for words in tests.values() for clip in words]
    counts = {f"support {name}": value for name, value in data_counts(support).items()}
    counts |= {f"target {name}": value for name, value in data_counts(target).items()}
    counts |= {"test words": len(tested), "dictionary words": len(dictionary.vocabulary)}
    notes = [*failure_notes(failed), *NOTES, *[PHONE_HMM_NOTE] * ("phone-hmm" in settings.recognisers)]
    details = {"vocabulary": len(dictionary.vocabulary), "shares": settings.share}
    return Outcome(cells, counts, notes, audio_of(tested), details)


def _dictionary(settings: TrainingData, support: Corpus, target: Corpus) -> Dictionary:
    said = (word for utterance in target.utterances for word in utterance.words)
    words = sorted(read_dictionary(settings.dictionary) if settings.dictionary else set(said))
    lexicon = spoken_lexicon([support, target], settings.dictionary, words)
    vocabulary = [word for word in words if word in lexicon]
    long_words = [word for word in vocabulary if len(lexicon[word][0]) >= settings.target.min_phones]
    return Dictionary(lexicon, vocabulary, long_words)


def _check_listed(words: Sequence[Clip], dictionary: Dictionary) -> None:
    ranked = {word: dictionary.lexicon[word] for word in dictionary.vocabulary}
    remedy = "a test word must be among the words to rank"
    require_pronunciations((clip.words[0] for clip in words), ranked, remedy, "target", "test")
    check_lengths(words, "target", "test")


def _test_words(
    settings: TrainingData,
    divisions: Sequence[Division],
    dictionary: Dictionary,
    aligner: Job,
    frames: Frames,
    store: Store,
) -> Plan[tuple[dict[str, list[Clip]], dict[str, str]]]:
    """Each target's test words. Those with no timings are cut once, so all scenarios test the same."""
    if not isinstance(count := settings.target.test, int):
        return {division.speaker: division.listed_words for division in divisions}, {}
    untimed = ([each for each in division.held_out if not word_clips([each])] for division in divisions)
    shards = [clips for utterances in untimed if (clips := sentence_clips(utterances))]
    jobs = [alignment(aligner, shard, frames, dictionary.lexicon) for shard in shards]
    if jobs:
        yield jobs
    aligned = read_alignments(shards, jobs, frames.front_end, store)
    timed: dict[str, Utterance] = {utterance.id: utterance for utterance in aligned.utterances}
    long_words, tests = set(dictionary.long_words), {}
    for division in divisions:
        words = word_clips(timed.get(each.id, each) for each in division.held_out)
        tests[division.speaker] = [clip for clip in words if clip.words[0] in long_words][-count:]
        if not tests[division.speaker]:
            raise SettingError(
                f"none of the held-out recordings of '{division.speaker}' aligned", "target", "test"
            )
    return tests, aligned.failed

"""What the plans decide before any job runs, on corpora that exist only as manifests."""

from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechgrid_coordinator.corpora.corpus import Corpus, Span, Utterance
from speechgrid_coordinator.studies.aligning import align
from speechgrid_coordinator.studies.gibberish.plan import plan as plan_gibberish
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.phones import sentence_clips
from speechgrid_coordinator.studies.recognition.folds import inner_folds, outer_folds
from speechgrid_coordinator.studies.recognition.plan import plan as plan_recognition
from speechgrid_coordinator.studies.recognition.settings import Recognition, Split
from speechgrid_coordinator.studies.speech import SET_SECONDS, Clip, speaker_sets, word_clips
from speechgrid_coordinator.studies.training_data.plan import plan as plan_training_data
from speechgrid_coordinator.studies.training_data.settings import Support, Target, TrainingData
from speechgrid_coordinator.studies.training_data.speakers import divide, drawn, support_pool
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import AudioFile, digest

SENTENCE = ("the", "cat", "and", "the", "rabbit", "of", "a", "zzyzq", "and", "the", "garden")


def utterance(speaker, take, words=SENTENCE):
    name = f"{speaker}-{take}"
    spans = tuple(Span(word, place, place + 1) for place, word in enumerate(words))
    fields = {"take": str(take), "sex": "fm"[int(speaker[1:]) % 2]}
    return Utterance(
        name, speaker, AudioFile(name, f"/{name}.wav"), 16000, 0, len(words), words, spans, fields=fields
    )


def corpus(speakers=10, takes=6):
    return Corpus(
        "c", "labelled", tuple(utterance(f"s{s}", take) for s in range(speakers) for take in range(takes))
    )


def below(*jobs):
    found, waiting = {}, list(jobs)
    while waiting:
        if (job := waiting.pop()).key not in found:
            found[job.key] = job
            waiting += [source for sources in job.inputs.values() for source in sources]
    return list(found.values())


def heard(job, column):
    return {value for each in below(job) if each.kind == "gather" for value in each.params[column]}


def gibberish(on=None, **settings):
    given = {"kind": "gibberish", "corpus": "c", "tasks": {"t": ["the", "a"]}, "mixtures": 1, **settings}
    return next(plan_gibberish(Gibberish.model_validate(given), {"c": on or corpus()}, None))


def by_role(job, column):
    found = defaultdict(set)
    for role, value in zip(job.params["roles"], job.inputs["words"][0].params[column], strict=True):
        found[role].add(value)
    return found


def test_states_and_gibberish_are_derived_as_in_the_paper():
    (job,) = gibberish()
    assert job.params["states"] == 6
    assert by_role(job, "word")["gibberish"] == {"and", "cat"}


def test_a_task_may_be_the_most_frequent_words():
    (job,) = gibberish(tasks={"t": {"most_frequent": 2, "states": 4, "gibberish": "Of"}})
    assert (by_role(job, "word")["train"], by_role(job, "word")["gibberish"]) == ({"the", "and"}, {"of"})


@pytest.mark.parametrize(("speakers", "apart"), [(10, "speaker"), (2, "recording")])
def test_the_default_protocol_keeps_roles_apart(speakers, apart):
    train, dev, test, other = map(
        by_role(*gibberish(corpus(speakers)), apart).get, ("train", "dev", "test", "gibberish")
    )
    assert dev and test and not (train & dev or train & test or dev & test)
    assert other == test


def test_the_papers_protocol_splits_words_80_to_20():
    roles = gibberish(protocol="paper")[0].params["roles"]
    assert (roles.count("train"), roles.count("test"), roles.count("dev")) == (192, 48, 0)


def test_a_new_mixture_count_adds_only_its_own_job():
    before, after = (
        {job.key for job in below(*gibberish(mixtures=counts))} for counts in ([1, 2], [1, 2, 3])
    )
    assert before < after and len(after - before) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": {"t": ["rabit"]}}, "never says 'rabit'; did you mean 'rabbit'"),
        ({"tasks": {"t": ["zzyzq"]}}, "no pronunciation of 'zzyzq'"),
        ({"tasks": {"t": {"words": "the", "gibberish": "the"}}}, "both a task word and gibberish"),
        ({"engine": "hmmlearn", "topology": "left-to-right"}, "no final state"),
    ],
)
def test_gibberish_refusals_name_the_cause(settings, message):
    with pytest.raises(SettingError, match=message):
        gibberish(**settings)


@pytest.mark.parametrize(
    ("split", "count", "apart"),
    [
        ("leave-one-speaker-out", 10, True),
        ({"folds": 3}, 3, True),
        ({}, 5, True),
        ({"leave_one_out": "take"}, 6, False),
    ],
)
def test_folds_test_every_word_once_and_never_train_on_it(split, count, apart):
    words = word_clips(corpus().utterances)
    folds = outer_folds(words, Split.model_validate(split), seed=0)
    assert len(folds) == count
    assert sorted(word.place for fold in folds for word in fold.test) == sorted(word.place for word in words)
    for fold in folds:
        training = {word.place for word in fold.train}
        assert fold.speakers_apart == apart and not training & {word.place for word in fold.test}
        for inner in inner_folds(fold, 3, seed=0):
            assert {word.place for word in inner.train + inner.test} == training
            assert inner.speakers_apart == apart


def test_adaptation_words_are_neither_tested_nor_trained_on():
    split = Split.model_validate({"test": {"speaker": "S3"}, "adapt": {"take": ["00", "1"]}})
    (fold,) = outer_folds(word_clips(corpus().utterances), split, seed=0)
    assert {word.utterance.id for word in fold.adapt} == {"s3-0", "s3-1"}
    assert {word.utterance.id for word in fold.test} == {"s3-2", "s3-3", "s3-4", "s3-5"}
    assert fold.speakers_apart


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"test": {"tkae": "1"}}, "did you mean 'take'"),
        ({"test": {"take": "9"}}, "unknown take '9'"),
        ({"test": {"sex": ["f", "m"]}}, "nothing to train on"),
    ],
)
def test_a_split_that_does_not_suit_the_corpus_is_refused(split, message):
    with pytest.raises(SettingError, match=message):
        outer_folds(word_clips(corpus().utterances), Split.model_validate(split), seed=0)


@pytest.mark.parametrize(
    ("settings", "seconds", "message"),
    [
        ({"recogniser": "dtw", "states": [4, 8]}, 1, "'states' does not apply to dtw"),
        ({}, 40, "'cat' in s0-0 lasts 40 s"),
    ],
)
def test_recognition_refusals_name_the_cause(settings, seconds, message):
    said = [
        replace(utterance("s0", take, (word,)), word_spans=(), end=seconds)
        for take, word in enumerate(["cat", "dog"])
    ]
    given = Recognition.model_validate({"kind": "recognition", "corpus": "c", **settings})
    with pytest.raises(SettingError, match=message):
        next(plan_recognition(given, {"c": Corpus("c", "pattern", tuple(said))}, None))


def test_no_model_hears_its_test_recordings():
    given = {"recogniser": ["word-hmm", "phone-hmm", "dtw"], "mixtures": [1, 2], "words": ["cat", "the"]}
    settings = Recognition.model_validate(
        {"kind": "recognition", "corpus": "c", "split": {"folds": 2}, **given}
    )
    rankings = [
        job for job in next(plan_recognition(settings, {"c": corpus(takes=30)}, None)) if job.kind == "rank"
    ]
    assert {job.inputs["model"][0].kind for job in rankings} == {"train", "update"}
    for job in rankings:
        assert not heard(job.inputs["model"][0], "speaker") & heard(job.inputs["clips"][0], "speaker")


def test_every_part_of_a_long_speaker_is_normalised_over_all_the_words():
    words = ("no", "stop", "yes")
    said = (
        replace(utterance("s0", take, (words[take // 2000],)), audio=AudioFile(digest(b"%d" % take), ""))
        for take in range(6000)
    )
    settings = Recognition.model_validate({"kind": "recognition", "corpus": "c", "split": {"folds": 2}})
    jobs = below(*next(plan_recognition(settings, {"c": Corpus("c", "word-folders", tuple(said))}, None)))
    sets = [job for job in jobs if job.kind == "gather"]
    assert len(sets) > 2
    assert all(set(job.params["word"]) == set(words) for job in sets)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 400)), min_size=1, max_size=40))
def test_sets_hold_every_clip_once_and_stay_small(lengths):
    clips = [
        Clip(utterance(f"s{speaker}", take), 0, seconds, ())
        for take, (speaker, seconds) in enumerate(lengths)
    ]
    sets = speaker_sets(clips, 300)
    assert sorted(clip.place for part in sets for clip in part) == sorted(clip.place for clip in clips)
    assert all(part and sum(clip.seconds for clip in part) < 3 * SET_SECONDS for part in sets)


def test_a_long_timed_recording_trains_in_pieces_that_keep_its_words():
    long = utterance("s0", 0, SENTENCE * 40)
    pieces = sentence_clips([long])
    assert max(piece.seconds for piece in pieces) < 30
    assert tuple(word for piece in pieces for word in piece.words) == long.words


def test_an_aligner_is_not_trained_on_seconds_of_speech_or_in_the_wrong_language():
    with pytest.raises(SettingError, match="too little"):
        next(align(corpus(1, 1).utterances, [corpus(1, 1)], None, None))
    polish = replace(corpus(), utterances=(utterance("s0", 0, ("żółw", "źdźbło", "the")),))
    with pytest.raises(SettingError, match="no pronunciation, such as żółw"):
        next(align(polish.utterances, [polish], None, None))


def target(**settings):
    return Target.model_validate({"corpus": "c", "speakers": "s0", "test": 3, **settings})


def test_derived_sets_nest_and_keep_clear_of_the_test_words():
    (division,) = divide(target(adaptation={"small": "10s", "large": "40s"}), corpus(), {"rabbit", "garden"})
    ids = {
        name: [each.id for each in own]
        for name, own in {**division.adaptation, "test": division.held_out}.items()
    }
    assert ids == {"small": ["s0-0"], "large": ["s0-0", "s0-1", "s0-2", "s0-3"], "test": ["s0-4", "s0-5"]}
    with pytest.raises(SettingError, match="outside the test words' recordings"):
        divide(target(adaptation={"all": "50s"}), corpus(), {"rabbit", "garden"})


def test_overlapping_lists_are_refused(tmp_path):
    (tmp_path / "list.txt").write_text("s0-0\ns0-1\n")
    (tmp_path / "words.tsv").write_text("recording\tstart\tend\tword\ns0-1\t4\t5\trabbit\n")
    with pytest.raises(SettingError, match=r"overlaps the test.*s0-1"):
        divide(target(adaptation={"a": tmp_path / "list.txt"}, test=tmp_path / "words.tsv"), corpus(), ())


def test_support_is_drawn_by_seed_and_sex_and_never_holds_a_target():
    divisions = divide(target(), corpus(), {"rabbit"})
    pool = support_pool(
        Support.model_validate({"corpus": "c", "speakers": 2, "sex": "f"}), corpus(), corpus(), divisions
    )
    assert pool == ["s2", "s4", "s6", "s8"]
    assert drawn(pool, 2, seed=0, draw=0) < drawn(pool, 3, seed=0, draw=0)
    assert len({frozenset(drawn(pool, 2, seed=0, draw=draw)) for draw in range(6)}) > 1


def test_all_ten_scenarios_share_their_searches_and_never_learn_from_the_test():
    given = {
        "support": {"corpus": "c", "speakers": [2, 4]},
        "pruning": ["none", "R-P", "random"],
        "recognisers": ["dtw", "mwld"],
    }
    settings = TrainingData.model_validate(
        {"kind": "training-data", "target": target(adaptation={"small": "10s", "large": "40s"}), **given}
    )
    cells = next(plan_training_data(settings, {"c": corpus()}, None))
    jobs = below(*cells)
    assert sum(job.kind == "decode" for job in cells) == 2 * (2 + 8 * 3)
    assert sum(job.kind == "search" for job in jobs) == 2
    learners = [job for job in jobs if job.kind in ("cut", "rate")]
    assert learners and not any(heard(job, "recording") & {"s0-4", "s0-5"} for job in learners)

"""The splitter and its guard, on cuts whose audio does not exist."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechgrid_coordinator.cuts.cut_set import speaker_sets
from speechgrid_coordinator.splits.folds import Splitting, make_split
from speechgrid_coordinator.splits.guard import AudioIndex
from speechgrid_shared.cut_table import as_table, cuts_of
from speechgrid_shared.cuts import SPEAKER_SECONDS, seconds_by_speaker, shards_of
from speechgrid_shared.errors import SettingError
from speechgrid_shared.kinds.corpora import Chosen, Folds, Holdout, LeaveOneOut, Sample
from speechgrid_shared.store import Store
from tests.studies.in_process import SENTENCE, cut_set, finish, utterance, utterances

WORDS = ("cat", "the")


def folds_of(cuts, rule, store, words=WORDS, **more):
    splitting = Splitting(["split"], cut_set(cuts, store), rule, words, **more)
    return finish(make_split(splitting, store), store)[0].folds


def on(fold, role, cuts, store, unit="words"):
    parts = [part for cut in cuts for part in cut.divided(unit) if unit != "words" or part.words[0] in WORDS]
    return [parts[row] for row in fold.subset(role).rows(as_table(parts), store, words=unit == "words")]


def places(cuts):
    return [(cut.id, cut.start) for cut in cuts]


@pytest.mark.parametrize(
    ("rule", "count", "apart"),
    [(LeaveOneOut("speaker"), 10, True), (Folds("speaker", 3, 0), 3, True), (LeaveOneOut("take"), 6, False)],
)
def test_folds_test_every_word_once_and_never_train_on_it(store, rule, count, apart):
    cuts, tested = utterances(), []
    folds = folds_of(cuts, rule, store)
    assert len(folds) == count
    for fold in folds:
        train, test = (places(on(fold, role, cuts, store)) for role in ("train", "test"))
        assert not set(train) & set(test) and len(train) + len(test) == 240
        assert (fold.summary.speakers_apart, fold.summary.tested) == (apart, len(test))
        assert fold.summary.train_seconds == len(train)
        tested += test
    assert len(tested) == len(set(tested)) == 240


def test_inner_folds_divide_the_training_words_alone(store):
    cuts = utterances()
    outer = folds_of(cuts, Folds("speaker", 3, 0), store)[0]
    for inner in folds_of(cuts, Folds("speaker", 3, 0), store, within=outer.subset("train")):
        words = [*on(inner, "train", cuts, store), *on(inner, "test", cuts, store)]
        assert sorted(places(words)) == sorted(places(on(outer, "train", cuts, store)))


def test_adaptation_words_are_neither_tested_nor_trained_on(store):
    cuts = utterances()
    (fold,) = folds_of(cuts, Chosen({"speaker": ["S3"]}), store, adapt={"take": ["00", "1"]})
    assert {cut.id for cut in on(fold, "adapt", cuts, store)} == {"s3-0", "s3-1"}
    assert {cut.id for cut in on(fold, "test", cuts, store)} == {"s3-2", "s3-3", "s3-4", "s3-5"}
    assert "s3" not in {cut.speaker for cut in on(fold, "train", cuts, store)}


def test_sentences_without_a_tested_word_train_unless_their_speaker_is_tested(store):
    cuts = [
        utterance(f"s{s}", take, SENTENCE if take == 0 else ("of", "a"))
        for s in range(3)
        for take in range(4)
    ]
    (fold,) = folds_of(cuts, Chosen({"speaker": ["s0"]}), store)
    assert [cut.id for cut in on(fold, "train", cuts, store, "sentences")] == [cut.id for cut in cuts[4:]]


def test_a_sentence_that_holds_a_tested_word_does_not_train(store):
    cuts = [utterance("s0", 0, ("cat", "the")), utterance("s0", 1, ("the", "the"))]
    (fold,) = folds_of(cuts, Chosen({"word": ["cat"]}), store)
    assert len(on(fold, "train", cuts, store)) == 3 and fold.summary.unheard == 1
    assert [cut.id for cut in on(fold, "train", cuts, store, "sentences")] == ["s0-1"]


RULES = [
    LeaveOneOut("speaker"),
    Folds("speaker", 3, 0),
    Folds("recording", 3, 1),
    Holdout("recording", ("test", "dev"), 0.1, 0),
    Holdout("word", ("test",), 0.2, 0),
]


@settings(max_examples=15)
@given(st.lists(st.integers(0, 59), min_size=30, max_size=30), st.sampled_from(RULES))
def test_the_same_audio_is_never_on_two_sides(tmp_path_factory, sounds, rule):
    store = Store(tmp_path_factory.mktemp("store"))
    cuts = [replace(cut, sound=str(sound)) for cut, sound in zip(utterances(6, 5), sounds, strict=True)]
    try:
        folds = folds_of(cuts, rule, store)
    except SettingError as error:
        assert "audio is also" in error.message
        return
    for fold in folds:
        train, dev, test = (
            {(cut.sound, cut.start) for cut in on(fold, role, cuts, store)}
            for role in ("train", "dev", "test")
        )
        assert not (train & test or train & dev or dev & test)


def test_copies_in_another_corpus_are_left_out_of_training(store):
    tested = cut_set([utterance("s9", 0, sound="s1-2")], store)
    cuts = utterances(2, 3)
    (fold,) = folds_of(cuts, [tested], store, words=None)
    assert fold.summary.duplicates == {"s1": 1}
    assert [cut.id for cut in on(fold, "train", cuts, store, "sentences")] == [cut.id for cut in cuts[:-1]]


@pytest.mark.parametrize("rule", [Folds("speaker", 3, 0), Holdout("word", ("test",), 0.2, 0)])
def test_a_split_is_the_same_however_many_jobs_list_its_items(store, monkeypatch, rule):
    cuts = [*utterances(), utterance("s9", 9, sound="s0-0")]
    whole = folds_of(cuts, rule, store)
    monkeypatch.setattr("speechgrid_coordinator.splits.folds.SHARDS_PER_JOB", 2)
    parted = folds_of(cuts, rule, store)
    assert len(parted[0].split.inputs) > 1 and any(fold.summary.duplicates for fold in parted)
    assert [fold.summary for fold in parted] == [fold.summary for fold in whole]
    assert store.table(parted[0].split.key) == store.table(whole[0].split.key)


def test_channels_and_neighbouring_segments_are_different_audio():
    first = replace(utterance("s0", 0), start=0, end=5, channel=0)
    index = AudioIndex([first])
    assert index.overlaps(replace(first, channel=None)) and index.overlaps(replace(first, start=4, end=9))
    assert not index.overlaps(replace(first, channel=1))
    assert not index.overlaps(replace(first, start=4.9, end=9))


@pytest.mark.parametrize(("unit", "sizes"), [("speakers", (2, 5)), ("minutes", (1, 3))])
def test_a_draws_samples_nest(store, unit, sizes):
    cuts = utterances()
    small, large = (
        {cut.id for cut in on(fold, "train", cuts, store, "sentences")}
        for size in sizes
        for fold in folds_of(cuts, Sample(unit, size, 0, 0), store, words=None)
    )
    assert small < large and len(small) == {"speakers": 12, "minutes": 6}[unit]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Chosen({"tkae": ["1"]}), "did you mean 'take'"),
        (Chosen({"take": ["9"]}), "unknown take '9'"),
        (Chosen({"sex": ["f", "m"]}), "nothing to train on"),
        (Folds("speaker", 11, 0, exactly=True), "there are 10 speakers"),
        (Sample("speakers", 11, 0, 0), "training has only 10"),
    ],
)
def test_a_split_that_does_not_suit_the_corpus_is_refused(store, rule, message):
    with pytest.raises(SettingError, match=message):
        folds_of(utterances(), rule, store)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 170)), min_size=1, max_size=60))
def test_shards_and_sets_hold_every_cut_once_and_stay_small(lengths):
    cuts = [replace(utterance(f"s{s}", take), end=seconds) for take, (s, seconds) in enumerate(lengths)]
    shards = list(shards_of(cuts))
    seconds = dict(enumerate(map(seconds_by_speaker, shards)))
    sets = speaker_sets(seconds, 300)
    assert sorted(cut.id for own in sets for at in own for cut in shards[at]) == sorted(
        cut.id for cut in cuts
    )
    assert all(sum(cut.seconds for at in own for cut in shards[at]) < 2 * SPEAKER_SECONDS for own in sets)


def test_every_shard_of_a_long_speaker_has_all_the_words():
    words = ("no", "stop", "yes")
    shards = list(shards_of(utterance("s0", take, (words[take // 500],)) for take in range(1500)))
    assert len(shards) > 2
    assert all({cut.words[0] for cut in shard} == set(words) for shard in shards)


def test_cuts_survive_their_table():
    cuts = [
        replace(utterance("s0", 0, ("no", "007", "null")), channel=1, text="No: 007!"),
        utterance("s1", 1),
    ]
    cuts[0] = replace(cuts[0], phone_spans=cuts[0].word_spans, fields={"age": "06"})
    assert list(cuts_of(as_table(cuts), {cut.audio.digest: cut.audio for cut in cuts}, phones=True)) == cuts


def test_a_long_timed_recording_trains_in_sentences_that_keep_its_words():
    long = utterance("s0", 0, SENTENCE * 40)
    sentences = long.divided("sentences")
    assert max(sentence.seconds for sentence in sentences) < 30
    assert tuple(word for sentence in sentences for word in sentence.words) == long.words

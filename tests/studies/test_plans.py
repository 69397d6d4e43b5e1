"""What the plans decide before any work, on cuts whose audio does not exist."""

from dataclasses import replace

import pytest

from speechgrid_coordinator.studies.gibberish.plan import plan as plan_gibberish
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.recognition.plan import plan as plan_recognition
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.studies.training_data.plan import plan as plan_training_data
from speechgrid_coordinator.studies.training_data.settings import Support, Target, TrainingData
from speechgrid_coordinator.studies.training_data.speakers import divide, drawn, support_pool
from speechgrid_coordinator.systems.aligner import train_aligner
from speechgrid_coordinator.systems.plugin import named_files
from speechgrid_shared.cut_table import as_table
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import encoded
from tests.studies.in_process import below, cut_set, finish, first_work, utterance, utterances


def gibberish(store, cuts=None, **settings):
    given = {"kind": "gibberish", "corpus": "c", "tasks": {"t": ["the", "a"]}, "mixtures": 1, **settings}
    corpora = {"c": cut_set(cuts or utterances(), store)}
    return list(
        dict.fromkeys(first_work(plan_gibberish(Gibberish.model_validate(given), corpora, store), store))
    )


def recognition(store, cuts, **settings):
    given = Recognition.model_validate({"kind": "recognition", "corpus": "c", **settings})
    return first_work(plan_recognition(given, {"c": cut_set(cuts, store)}, store), store)


def by_role(job, cuts, store):
    """The word cuts that a gibberish job would gather."""
    gather, words = job.params.words[0].params, [word for cut in cuts for word in cut.divided("words")]
    table = as_table(words)
    return {
        role: [words[row] for row in own.rows(table, store, words=True)] for role, own in gather.roles.items()
    }


def test_states_and_gibberish_are_derived_as_in_the_paper(store):
    (job,) = gibberish(store)
    assert (job.params.settings["states"], job.params.words[0].params.roles["gibberish"].words) == (
        6,
        ("and", "cat"),
    )


def test_a_task_may_be_the_most_frequent_words(store):
    (job,) = gibberish(store, tasks={"t": {"most_frequent": 2, "states": 4, "gibberish": "Of"}})
    assert (
        job.params.words[0].params.roles["train"].words,
        job.params.words[0].params.roles["gibberish"].words,
    ) == (("the", "and"), ("of",))


@pytest.mark.parametrize(("speakers", "apart"), [(10, "speaker"), (2, "id")])
def test_the_default_protocol_keeps_roles_apart(store, speakers, apart):
    cuts = [*utterances(speakers), utterance("s1", 9, ("and", "cat"))]
    if apart == "speaker":
        cuts.append(utterance("s11", 0, ("and", "cat")))  # who says no task word, and so is no test speaker
    roles = by_role(*gibberish(store, cuts), cuts, store)
    train, dev, test, other = ({getattr(word, apart) for word in own} for own in roles.values())
    assert dev and test and not (train & dev or train & test or dev & test)
    assert other == test


def test_the_papers_protocol_splits_words_80_to_20(store):
    roles = by_role(*gibberish(store, protocol="paper"), utterances(), store)
    assert [len(roles[role]) for role in ("train", "test", "dev")] == [192, 48, 0]


def test_a_new_mixture_count_adds_only_its_own_job(store):
    before, after = (
        {job.key for job in below(*gibberish(store, mixtures=own))} for own in ([1, 2], [1, 2, 3])
    )
    assert before < after and len(after - before) == 1


def test_a_large_model_adds_its_statistics_up_in_a_tree_of_small_messages(store):
    jobs = below(*gibberish(store, utterances(250, 25), iterations=2, mixtures=55))
    assert {"accumulate", "combine", "update"} <= {job.kind for job in jobs}
    assert max(len(job.inputs) for job in jobs if job.kind in ("combine", "update")) <= 9
    assert max(len(encoded(job.params)) for job in jobs if not job.params.planning) < 4000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": {"t": ["rabit"]}}, "never says 'rabit'; did you mean 'rabbit'"),
        ({"tasks": {"t": ["zzyzq"]}}, "no pronunciation of 'zzyzq'"),
        ({"tasks": {"t": {"words": "the", "gibberish": "the"}}}, "both a task word and gibberish"),
        ({"engine": "hmmlearn", "topology": "left-to-right"}, "no final state"),
    ],
)
def test_gibberish_refusals_name_the_cause(store, settings, message):
    with pytest.raises(SettingError, match=message):
        gibberish(store, **settings)


@pytest.mark.parametrize(
    ("settings", "seconds", "message"),
    [
        ({"recogniser": "dtw", "states": [4, 8]}, 1, "'states' does not apply to dtw"),
        ({}, 40, "a word in s0-1 lasts 40 s"),
    ],
)
def test_recognition_refusals_name_the_cause(store, settings, seconds, message):
    said = [
        replace(utterance("s0", take, (word,)), word_spans=(), end=seconds)
        for take, word in enumerate(["cat", "dog"])
    ]
    with pytest.raises(SettingError, match=message):
        recognition(store, said, **settings)


def test_a_bad_split_is_refused_before_the_corpus_is_aligned(store):
    untimed = [replace(cut, word_spans=()) for cut in utterances()]
    with pytest.raises(SettingError, match="unknown field 'age'"):
        recognition(store, untimed, split={"test": {"age": "6"}})


def test_leaving_one_speaker_out_is_planned_in_linear_size(store):
    def size(speakers):
        wave = recognition(
            store, utterances(speakers, 12), split="leave-one-speaker-out", words=["cat", "the"]
        )
        return sum(len(encoded(job.params)) for job in below(*wave))

    assert size(280) < 4.2 * size(70)


def test_a_file_that_a_plugins_option_names_is_part_of_its_key(tmp_path):
    file = tmp_path / "weights" / "w.txt"
    file.parent.mkdir()
    versions = []
    for content in ("1", "2"):
        file.write_text(content)
        versions.append(named_files([str(file), str(file.parent), "5", "a\0b"]))
    assert all(versions[0][name] != versions[1][name] for name in (str(file), str(file.parent)))
    assert len(versions[0]) == 2


def test_an_aligner_is_not_trained_on_seconds_of_speech_or_in_the_wrong_language(store):
    with pytest.raises(SettingError, match="too little"):
        finish(train_aligner([cut_set(utterances(1, 1), store)], None, store), store)
    polish = cut_set([utterance("s0", 0, ("żółw", "źdźbło", "the"))], store)
    with pytest.raises(SettingError, match="no pronunciation, such as żółw"):
        finish(train_aligner([polish], None, store), store)


def target(**settings):
    return Target.model_validate({"corpus": "c", "speakers": "s0", "test": 3, **settings})


def divided(store, testable=("rabbit", "garden"), **settings):
    return divide(target(**settings), cut_set(utterances(), store), ["s0"], testable, store)


def test_derived_sets_nest_and_keep_clear_of_the_test_words(store):
    (division,) = divided(store, adaptation={"small": "10s", "large": "40s"})
    sets = {**division.adaptation, "test": division.held_out}
    ids = {name: [cut.id for cut in own] for name, own in sets.items()}
    assert ids == {"small": ["s0-0"], "large": ["s0-0", "s0-1", "s0-2", "s0-3"], "test": ["s0-4", "s0-5"]}
    with pytest.raises(SettingError, match="outside the test words' recordings"):
        divided(store, adaptation={"all": "50s"})


def test_overlapping_lists_are_refused(store, tmp_path):
    (tmp_path / "list.txt").write_text("s0-0\ns0-1\n")
    (tmp_path / "words.tsv").write_text("recording\tstart\tend\tword\ns0-1\t4\t5\trabbit\n")
    with pytest.raises(SettingError, match=r"overlaps the test.*s0-1"):
        divided(store, adaptation={"a": tmp_path / "list.txt"}, test=tmp_path / "words.tsv")


def test_support_is_drawn_by_seed_and_sex_and_never_holds_a_target_under_any_name(store):
    corpus = cut_set([*utterances(), utterance("s12", 0, sound="s0-3")], store)
    settings = Support.model_validate({"corpus": "c", "speakers": 2, "sex": "f"})
    pool, _ = finish(support_pool(settings, corpus, corpus.of_speakers(["s0"]), store), store)
    assert pool == ["s2", "s4", "s6", "s8"]
    assert drawn(pool, 2, seed=0, draw=0) < drawn(pool, 3, seed=0, draw=0)
    assert len({frozenset(drawn(pool, 2, seed=0, draw=draw)) for draw in range(6)}) > 1


def test_all_ten_scenarios_share_their_searches(store):
    given = {
        "support": {"corpus": "c", "speakers": [2, 4]},
        "target": target(adaptation={"small": "10s", "large": "40s"}),
        "pruning": ["none", "R-P", "random"],
        "recognisers": ["dtw", "mwld"],
        "share": 0.3,
    }
    settings = TrainingData.model_validate({"kind": "training-data", **given})
    wave = first_work(plan_training_data(settings, {"c": cut_set(utterances(), store)}, store), store)
    assert sum(job.kind == "collect" for job in wave) == 2 * (2 + 8 * 3)
    assert sum(job.kind == "search" for job in below(*wave)) == 2

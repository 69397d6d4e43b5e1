from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from speechgrid_shared.continuous import SETTINGS, continuous_passes
from speechgrid_shared.errors import InputError
from speechgrid_worker.continuous import pronunciations
from speechgrid_worker.continuous.model import ContinuousModel
from speechgrid_worker.continuous.transcriber import Transcriber
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.continuous import ContinuousHmm


def trainer(language, step=0.01, **changes):
    return ContinuousHmm({**SETTINGS, "mixtures": 4, "step": step, **changes}, language.lexicon, "speaker")


def transcriber(language, model):
    return Transcriber(model, language.lexicon, LanguageModel.word_loop(language.lexicon), "speaker")


def error_rate(language, lattices, clips):
    words = LanguageModel.word_loop(language.lexicon).words
    said = [text.split("\t") for text in clips.word.tolist()]
    heard = [words[lattice.best_words(12)].tolist() for lattice in lattices]
    return sum(map(Levenshtein.distance, said, heard)) / sum(map(len, said))


@pytest.fixture(scope="module")
def sets(language):
    return [language.speak(speaker, 25, distortion=0.3).clips for speaker in range(3)]


@pytest.fixture(scope="module")
def model(language, sets):
    return language.train(trainer(language), sets)


def test_a_new_speaker_is_transcribed(language, model):
    clips = language.speak(10, 20).clips
    for lattices in transcriber(language, model).transcribe(clips.unlabelled()):
        assert error_rate(language, lattices, clips) < 0.05


def test_adaptation_fits_an_unusual_speaker_better(language, model):
    clips = language.speak(11, 30, distortion=0.7).clips
    first, second = transcriber(language, model).transcribe(clips.unlabelled())
    assert sum(each.best_path(12).score for each in second) > sum(each.best_path(12).score for each in first)
    assert error_rate(language, second, clips) <= error_rate(language, first, clips)


def test_a_speaker_of_one_short_clip_is_not_adapted(language, model):
    [first], [second] = transcriber(language, model).transcribe(language.speak(12, 1).clips)
    assert first.best_path(12).score == second.best_path(12).score


def test_word_times_count_digital_silence(language, model, padded):
    clips, spans = language.speak(13, 10)
    _, lattices = transcriber(language, model).transcribe(padded(clips, 50))
    starts = np.concatenate([lattice.best_path(12).starts for lattice in lattices])
    assert np.median(np.abs(starts - 50 - spans[:, 0])) <= 4


def test_statistics_add_up_however_speakers_are_grouped(language, sets, model):
    together = language.train(trainer(language), [Clips.from_arrays(*(each.to_arrays() for each in sets))])
    assert pronunciations.from_arrays(together).keys() == pronunciations.from_arrays(model).keys()
    clips = language.speak(10, 20).clips
    scores = [
        sum(each.best_path(12).score for each in transcriber(language, own).transcribe(clips).adapted)
        for own in (together, model)
    ]
    assert scores[0] == pytest.approx(scores[1], rel=0.02)


def test_pronunciations_and_pauses_get_their_probabilities(language, model):
    counts, inventory = (
        pronunciations.from_arrays(model),
        ContinuousModel.from_arrays(model).acoustic.inventory,
    )
    said, unsaid = pronunciations.weighted(inventory, language.lexicon, counts)["is"]
    assert said.probability == 1
    assert unsaid.probability < 0.1
    assert pronunciations.pause_probability(counts) == pytest.approx(0.25, abs=0.08)


def test_a_score_is_the_mean_of_the_levels(language, model):
    trained = ContinuousModel.from_arrays(model)
    frames = trained.features(language.speak(10, 1).clips, "speaker")[0].sequences.frames[:20]
    each = [level.mixtures.log_densities(frames)[level.tying] for level in trained.levels]
    assert len({level.mixtures.states for level in trained.levels}) > 1
    assert np.allclose(next(trained.scores(frames)).T[trained.levels[-1].tying], np.mean(each, axis=0))


def test_wide_frames_at_long_steps(wide_language):
    sets = [wide_language.speak(speaker, 25).clips for speaker in range(2)]
    model = wide_language.train(trainer(wide_language, step=0.02, fmllr=False), sets)
    clips = wide_language.speak(10, 10).clips
    assert error_rate(wide_language, transcriber(wide_language, model).transcribe(clips).adapted, clips) < 0.1


def test_one_short_clip_trains_a_model_that_runs(language):
    clips = language.speak(0, 1, words=2).clips
    [lattice] = transcriber(language, language.train(trainer(language), [clips])).transcribe(clips).adapted
    assert np.isfinite(lattice.best_path(12).score)


def test_clips_too_short_for_their_transcripts_are_counted_or_refused(language, sets):
    wordy = replace(sets[0], word=np.full(len(sets[0]), "\t".join(["bad"] * 100)))
    system = trainer(language, mixtures=1)
    language.train(system, [wordy, sets[1]])
    assert "25 of 50 training clips" in system.remarks[0]
    assert len(system.schedule) == continuous_passes(system.settings)
    with pytest.raises(InputError, match="no training clip aligns"):
        language.train(trainer(language), [wordy])

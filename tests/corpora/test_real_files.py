"""Real corpora, and the sample files of other projects."""

import shutil

import pytest
from praatio import textgrid as praat
from praatio.utilities.errors import PraatioException

from speechgrid_coordinator.corpora.audio import read_headers
from speechgrid_coordinator.corpora.dictionary import read_dictionary
from speechgrid_coordinator.corpora.labels.ctm import ctm_recordings, ctm_tracks
from speechgrid_coordinator.corpora.labels.htk import read_label_file
from speechgrid_coordinator.corpora.labels.textgrid import read_tiers
from speechgrid_coordinator.corpora.phones import ARPABET
from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES, Tree
from speechgrid_shared.cuts import between


@pytest.fixture(scope="module")
def formats(speech_data):
    return Tree(speech_data / "formats")


def test_the_demo_corpus_matches_its_dictionary(folder, demo_corpus):
    corpus = folder.load(demo_corpus)
    lexicon = read_dictionary(corpus.dictionary)
    assert len({(each.speaker, each.fields["sex"]) for each in corpus.utterances}) == 12
    for each in corpus.utterances:
        for word, start, end in each.word_spans:
            assert tuple(span.label for span in between(each.phone_spans, start, end)) in lexicon[word]
    assert sum(file.stat().st_size for file in demo_corpus.rglob("*")) < 6_000_000


@pytest.mark.parametrize(
    ("name", "settings", "counts"),
    [
        ("librispeech", {}, (28, 564, 564)),
        ("arctic", {}, (1, 1132, 1098)),
        ("timit-sample", {"sa_sentences": True}, (16, 160, 160)),
        ("fsdd", {"pattern": "{word}_{speaker}_{take}.wav"}, (6, 3000, 0)),
    ],
)
def test_real_corpora_from_their_top_folders(folder, speech_data, name, settings, counts):
    found = folder.load(speech_data / name, **settings).utterances
    assert (
        len({each.speaker for each in found}),
        len(found),
        sum(bool(u.word_spans) for u in found),
    ) == counts
    assert {span.label for each in found for span in each.phone_spans} <= ARPABET


def test_every_textgrid_reads_as_in_praatio(formats):
    compared = 0
    for file in formats.ending(".textgrid"):
        ours = [[(a, b, label) for label, a, b in tier.spans] for tier in read_tiers(file)]
        try:
            theirs = praat.openTextgrid(str(file), False, "silence", "rename").tiers
        except PraatioException:  # it refuses overlapping intervals
            continue
        assert ours == [
            list(map(tuple, tier.entries)) for tier in theirs if tier.tierType == "IntervalTier"
        ], file
        compared += 1
    assert compared >= 35


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("mary_longfile_with_negative_zero", "mary rolled the barrel"),
        ("bobby_words", "bobby ripped the ledger"),
        ("H_short_UTF16", "já ti řeknu"),
        ("damon_set_test", "damon fried the omelet"),
    ],
)
def test_the_word_tier_is_found(folder, formats, name, start):
    shutil.copy(formats.named(f"{name.lower()}.textgrid")[0], folder.place("a.TextGrid"))
    folder.audio("a.wav", seconds=4)
    assert " ".join(folder.only().words).startswith(start)


def test_every_audio_file_has_a_header(formats):
    headers = read_headers(formats.ending(*AUDIO_SUFFIXES), formats.root)
    assert len(headers) > 25
    assert all(header.seconds > 0 for header in headers.values())


def test_hts_states_add_up_to_the_phones(formats):
    (phones,), (states,) = (
        read_label_file(formats.named(f"arctic_a0009_{kind}.lab")[0]) for kind in ("phone", "state")
    )
    assert phones.phones == states.phones
    assert phones.phones[0] == ("hh", 0.13, 0.205)
    assert all(read_label_file(file)[0].phones for file in formats.ending(".lab"))


def test_ctm_with_and_without_scores(formats):
    plain, scored = (
        [
            track.words
            for _, lines in ctm_recordings(file)
            for track in ctm_tracks(lines, file, of_phones=False)
        ]
        for file in formats.ending(".ctm")
    )
    assert plain == scored
    assert plain[0][0] == ("transcript", 0.1, 0.18)


def test_common_voice_with_its_textgrids(folder, formats):
    found = folder.load(formats.root / "howl").utterances
    assert (len(found), sum(bool(each.word_spans) for each in found)) == (7, 3)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("audiomate", "segments:3: 'utt-3' runs from 0 to 15 s, but wav_3.wav lasts 11.04 s"),
        ("lhotse/test/fixtures/mini_librispeech", "wav.scp:38: is a command, which is never run"),
        ("lhotse/test/fixtures/mini_librispeech2/lhotse", "is a command, which is never run"),
        ("lhotse/test/fixtures/libri/cuts_no_recording.json", "has no recording"),
        ("lhotse/test/fixtures/libri/cuts_multi.json", "_8ch.wav: does not exist"),
        ("nnmnkwii", "arctic_a0009_phone.lab: holds phones but no words"),
        ("rPraat", "has labels but no audio"),
        ("sphinxbase", "no transcripts, labels or manifest"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(folder, formats, path, cause):
    assert cause in folder.refusal(formats.root / path)

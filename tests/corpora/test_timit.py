import pytest

WRD = "800 4000 water\n3600 7200 dark\n"  # the two overlap, as where words share a phone
PHN = "0 800 h#\n800 2000 w\n2000 2400 dx\n2400 3600 axr\n"
PHN += "3600 4000 dcl\n4000 4400 d\n4400 4800 q\n4800 7200 kcl\n"


def sentence(folder, name, audio=".wav"):
    upper = str.upper if audio.startswith(".WAV") else str
    folder.audio(name + audio, format="NIST")
    folder.text(name + upper(".txt"), "0 8000 Water, dark.\n")
    return folder.text(name + upper(".wrd"), WRD), folder.text(name + upper(".phn"), PHN)


@pytest.mark.parametrize(
    ("name", "audio"),
    [
        ("TIMIT/TEST/DR2/FAKS0/SX13", ".WAV"),
        ("data/TEST/DR2/FAKS0/SX13", ".WAV.wav"),
        ("test/dr2/faks0/sx13", ".wav"),
        ("test/dr2-faks0/sx13", ".wav"),
        ("TEST_DR2_FAKS0_SX13", ".sph"),
    ],
)
def test_every_arrangement_reads_alike(folder, name, audio):
    sentence(folder, name, audio)
    found = folder.only()
    assert (folder.load().layout, found.id, found.speaker) == ("timit", "faks0_sx13", "faks0")
    assert found.fields == {"sex": "f", "dialect": "dr2", "part": "test", "sentence": "sx13", "type": "sx"}


def test_overlapping_words_stay_and_phones_fold_onto_arpabet(folder, resave):
    resave(*sentence(folder, "dr1/mabc0/si1"))
    assert folder.only().word_spans == (("water", 0.1, 0.5), ("dark", 0.45, 0.9))
    assert folder.only().phone_spans == (
        *(("W", 0.1, 0.25), ("T", 0.25, 0.3), ("ER", 0.3, 0.45)),
        *(("D", 0.45, 0.55), ("K", 0.6, 0.9)),
    )


def test_converted_copies_count_once(folder):
    sentence(folder, "TRAIN/DR1/MABC0/SI1", ".WAV")
    folder.audio("TRAIN/DR1/MABC0/SI1.WAV.wav", "TRAIN/DR1/MABC0/SI1_riff.wav")
    assert folder.only().audio.path.endswith("SI1.WAV.wav")


def test_sa_sentences_are_left_out_unless_asked_for(folder):
    for name in ("sa1", "sa2", "sx3"):
        sentence(folder, f"mabc0/{name}")
    assert list(folder.said()) == ["mabc0_sx3"]
    assert len(folder.said(sa_sentences=True)) == 3


def test_the_speaker_table_gives_what_the_folders_do_not(folder):
    sentence(folder, "mabc0/sx3")
    folder.text("DOC/SPKRINFO.TXT", ";ID Sex DR Use\nABC0  M  6  TST  03/03/86\n")
    assert (folder.only().fields["dialect"], folder.only().fields["part"]) == ("dr6", "test")


def test_shorten_is_named_as_the_cause(folder):
    sentence(folder, "mabc0/sx3")
    header = (
        "NIST_1A\n   1024\nsample_rate -i 16000\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    folder.text("mabc0/sx3.wav", header.ljust(2048))
    assert "sx3.wav: is SPHERE compressed with shorten" in folder.refusal()

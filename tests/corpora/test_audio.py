import io
import os
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr

from speechgrid_shared import audio, decoders
from speechgrid_shared.audio import probe, read_stretches
from speechgrid_shared.errors import InputError

RATE = 16000


def sweep(seconds, seed=0):
    """Never the same twice, and on the grid of 16-bit samples."""
    time = np.arange(int(seconds * RATE)) / RATE
    wave = np.sin(2 * np.pi * (300 + seed + 3 * time) * time) * (0.3 + 0.1 * np.sin(7 * time))
    return (np.round(wave * 32768) / 32768).astype(np.float32)


def written(samples, kind="WAV", subtype=None, rate=RATE):
    file = io.BytesIO()
    with soundfile.SoundFile(file, "w", rate, samples[0].size, subtype, format=kind) as sound:
        for start in range(0, len(samples), RATE):
            sound.write(samples[start : start + RATE])
    return file


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def encoded(samples, container, codec, *, piped=False, **options):
    file = Pipe() if piped else io.BytesIO()
    with av.open(file, "w", container, options=options) as output:
        stream = output.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray((samples[None] * 32768).astype(np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return io.BytesIO(file.getvalue())


FORMATS = {
    "wav": written,
    "flac": lambda samples: written(samples, "FLAC"),
    "vorbis": lambda samples: written(samples, "OGG"),
    "mp3": lambda samples: written(samples, "MP3"),
    "m4a": lambda samples: encoded(samples, "mp4", "aac"),
    "webm": lambda samples: encoded(samples, "webm", "libopus"),
    "piped webm": lambda samples: encoded(samples, "webm", "libopus", piped=True),
    "piped flac": lambda samples: encoded(samples, "flac", "flac", piped=True),
}


def whole(file, rate=RATE):
    (samples,) = read_stretches(file, [(None, 0, 1000)], rate)
    return samples / 32768


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_its_length_and_the_same_samples_wherever_reading_starts(name, monkeypatch):
    monkeypatch.setattr(decoders, "NEAR", 5)
    samples = sweep(16)
    file = FORMATS[name](samples)
    found = probe(file)
    assert found.seconds == pytest.approx(16, abs=0.064)  # AAC pads its last frame
    assert np.corrcoef(whole(file)[: 15 * RATE], samples[: 15 * RATE])[0, 1] > 0.95
    decoded = whole(file, found.rate)
    starts = [15.7, 9, 9.1, 0, 8, 1, 14, 2.5]
    cuts = read_stretches(file, [(None, start, start + 0.25) for start in starts], found.rate)
    slack = found.rate // 1000 if "webm" in name else 0  # WebM counts time in milliseconds
    for start, cut in zip(starts, cuts, strict=True):
        first = round(start * found.rate)
        places = range(max(first - slack, 0), first + slack + 1)
        assert min(np.abs(cut / 32768 - decoded[at : at + len(cut)]).max() for at in places) < 0.01, start


@pytest.mark.parametrize("quiet_first", [True, False])
def test_an_mp3_without_a_length_header_is_not_measured_by_its_first_bit_rate(quiet_first):
    halves = [np.zeros(2 * RATE), np.random.default_rng(0).uniform(-0.5, 0.5, 2 * RATE)]
    content = written(np.concatenate(halves[:: 1 if quiet_first else -1]), "MP3").getvalue()
    file = io.BytesIO(content[content.index(content[:2], content.index(b"Xing")) :])
    assert 4 <= probe(file).seconds < 4.15  # the encoder's delay and padding are now part of it
    assert len(whole(file)) == probe(file).seconds * RATE


@pytest.mark.parametrize(
    "kind", ["WAV", "AIFF", "AU", "W64", "RF64", "NIST", "FLAC", "OGG", "MP3", "m4a", "webm"]
)
def test_audio_shorter_than_its_header_says_is_refused(kind):
    samples = sweep(8)
    if kind == "m4a":  # with its index first, in a file that can be opened again to move it there
        file = encoded(samples, "mp4", "aac", movflags="frag_keyframe+empty_moov")
    else:
        file = FORMATS[kind](samples) if kind in FORMATS else written(samples, kind)
    probe(file)
    file.truncate(len(file.getvalue()) * 3 // 4)
    with pytest.raises(InputError, match="cut short"):
        probe(file)


@pytest.mark.parametrize("size", [0x7FFF_F000, 0xFFFF_FFFF])
def test_a_wav_file_written_to_a_pipe_is_whole(size):
    content = written(sweep(1)).getvalue()
    assert probe(io.BytesIO(content[:40] + size.to_bytes(4, "little") + content[44:])).seconds == 1


def test_a_playlist_is_not_followed(tmp_path):
    (tmp_path / "a.mp3").write_bytes(written(sweep(1), "MP3").getvalue())
    (tmp_path / "b.m4a").write_text("ffconcat version 1.0\nfile a.mp3\n")
    with (tmp_path / "b.m4a").open("rb") as file, pytest.raises(InputError, match="cannot be read"):
        probe(file)


@pytest.mark.parametrize(
    ("samples", "subtype"),
    [
        (np.zeros(9000), None),
        (np.zeros(9000), "ALAW"),
        (np.full((9000, 2), 0.2), None),
        (np.random.default_rng(0).integers(-1, 2, 9000) / 32768, None),
    ],
)
def test_silence_is_refused_with_an_offset_or_dither_too(samples, subtype):
    with pytest.raises(InputError, match="is silent"):
        probe(written(samples, subtype=subtype))


def test_a_silent_channel_or_stretch_is_told_from_the_rest():
    late = np.concatenate([np.zeros(2 * RATE), sweep(1) / 500])
    file = written(np.column_stack([late, 0 * late]))
    assert probe(file, [(None, 0, 1), (0, 0, 3), (1, 0, np.inf), (None, 1, 2.5), (5, 0, 1)]).silent == [0, 2]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_one_sample_that_is_no_number_is_found_anywhere(value):
    samples = sweep(5)
    samples[12345] = value
    with pytest.raises(InputError, match="not numbers"):
        probe(written(samples, subtype="FLOAT"))


@pytest.mark.parametrize(("gain", "kept"), [(-1, 1), (-0.8, 1), (1, 1), (0, 0.5), (0.5, 0.75)])
def test_channels_are_mixed_down_unless_they_cancel(gain, kept):
    samples = sweep(1)
    file = written(np.column_stack([samples, gain * samples]), subtype="FLOAT")
    probe(file)
    np.testing.assert_allclose(whole(file), kept * samples, atol=1e-6)


def test_copies_share_a_fingerprint_and_other_recordings_do_not():
    samples = sweep(3)
    copies = [
        written(samples, subtype="FLOAT"),
        written((samples * 32768).astype(np.int16)),
        written((samples * 32768).astype(np.int16), "FLAC", "PCM_24"),
        written((samples * 32768).astype(np.int16), "NIST"),
        written(np.column_stack([samples, samples]), subtype="FLOAT"),
        FORMATS["piped flac"](samples),
        encoded(samples, "ipod", "alac"),
    ]
    assert len({probe(file).sound for file in copies}) == 1
    for opening in (np.zeros(2 * RATE), sweep(2)):
        for kind in ("WAV", "OGG"):
            others = [written(np.concatenate([opening, sweep(1, seed)]), kind) for seed in range(1, 5)]
            assert len({probe(file).sound for file in others}) == 4


def test_a_stretch_of_many_blocks_is_resampled_as_one(monkeypatch):
    monkeypatch.setattr(audio, "BLOCK", 5000)
    samples = sweep(2)
    expected = soxr.resample(samples, RATE, 11025)
    np.testing.assert_allclose(whole(written(samples, subtype="FLOAT"), 11025), expected, atol=1e-5)


def test_only_the_stretches_of_a_long_recording_are_read(tmp_path):
    header = b".snd" + b"".join(number.to_bytes(4) for number in (24, 2**32 - 1, 3, 48000, 2))
    (tmp_path / "long.au").write_bytes(header)
    os.truncate(tmp_path / "long.au", 3 * 3600 * 48000 * 4)
    tracemalloc.start()
    with (tmp_path / "long.au").open("rb") as file:
        cuts = read_stretches(file, [(None, start, start + 2) for start in range(0, 10000, 500)], RATE)
        assert [len(cut) for cut in cuts] == [2 * RATE] * 20
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6

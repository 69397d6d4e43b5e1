"""Speech through a telephone line or a codec and back, with the codec's delay taken off."""

from io import BytesIO

import numpy as np
import soundfile
import soxr

from speechgrid_shared.audio import INT16_SCALE, read_stretches
from speechgrid_shared.effects import Codec

TELEPHONE_RATE, TELEPHONE_BAND = 8000, (300, 3400)
# Each one's container, encoder and default bits per second.
FFMPEG = {"opus": ("ogg", "libopus", 16_000), "mp3": ("mp3", "libmp3lame", 32_000)}
OPUS_RATE = 48_000


def transcoded(samples: np.ndarray, rate: int, codec: Codec) -> np.ndarray:
    scale = max(INT16_SCALE, np.abs(samples).max())  # added noise may have passed full scale
    if codec.name in FFMPEG:
        encoded = _by_ffmpeg(samples / scale, rate, codec)
    else:
        encoded = _by_telephone(soxr.resample(samples / scale, rate, TELEPHONE_RATE), codec)
    encoded.seek(0)
    (decoded,) = read_stretches(encoded, [(None, 0, len(samples) / rate + 1)], rate)
    if codec.name == "mp3":  # its header records where the sound ends, but not all of the delay before it
        decoded = decoded[-len(samples) :]
    return np.pad(decoded[: len(samples)], (0, max(0, len(samples) - len(decoded)))) * (scale / INT16_SCALE)


def _by_telephone(samples: np.ndarray, codec: Codec) -> BytesIO:
    """Both pass the telephone band. A plain line then has G.711's μ-law, and a mobile one GSM 06.10."""
    from scipy.signal import butter, sosfiltfilt

    band = butter(4, TELEPHONE_BAND, "bandpass", fs=TELEPHONE_RATE, output="sos")
    passed = sosfiltfilt(band, samples, padlen=min(len(samples) - 1, 100)).clip(-1, 1)
    file, subtype = _named(BytesIO(), codec), "GSM610" if codec.name == "gsm" else "ULAW"
    soundfile.write(file, passed, TELEPHONE_RATE, subtype, format="WAV")
    return file


def _by_ffmpeg(samples: np.ndarray, rate: int, codec: Codec) -> BytesIO:
    import av

    container, encoder, usual_bitrate = FFMPEG[codec.name]
    bitrate = codec.bitrate or usual_bitrate
    own_rate = OPUS_RATE if codec.name == "opus" else _mp3_rate(rate, bitrate)
    frame = av.AudioFrame.from_ndarray(
        soxr.resample(samples, rate, own_rate)[None], format="flt", layout="mono"
    )
    frame.sample_rate, frame.pts = own_rate, 0  # with a time, the container records the encoder's delay
    file = _named(BytesIO(), codec)
    with av.open(file, "w", container) as output:
        stream = output.add_stream(encoder, own_rate, layout="mono", bit_rate=bitrate)
        assert isinstance(stream, av.AudioStream)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file


def _mp3_rate(rate: int, bitrate: int) -> int:
    """MP3 has bitrates under 32 kbit/s only at low sample rates, and over 160 only at high ones."""
    return (
        44_100
        if bitrate > 160_000 or (rate > 24_000 and bitrate >= 32_000)
        else 16_000
        if rate <= 16_000
        else 24_000
    )


def _named(file: BytesIO, codec: Codec) -> BytesIO:
    file.name = codec.name  # for messages
    return file

"""Noise: how fast and how exactly it is mixed, and what training with it gains.

audiomentations needs an older soxr than speechgrid is tested with, so the extra `benchmark` leaves it out.
"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr
from praatio import textgrid

from benchmarks.experiments import digits, submit
from benchmarks.measure import best_time, show, speech_data
from speechgrid_coordinator.sweeps.sound_files import list_sounds
from speechgrid_shared.audio import INT16_SCALE
from speechgrid_shared.cuts import Cut
from speechgrid_shared.effects import Effects, RecordedNoise, Sounds
from speechgrid_shared.jobs import AudioFile, AudioList, Input
from speechgrid_shared.kinds.corpora import ListSounds
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.sound import under

RATE, SNR = 16000, 10


def utterances():
    """Every tenth of LibriSpeech's, with the samples that lie in its words."""
    folder = speech_data() / "librispeech"
    labels = {file.stem: file for file in folder.glob("alignments/**/*.TextGrid")}
    for file in sorted(file for file in folder.glob("audio/**/*.ogg") if file.stem in labels)[::10]:
        samples, _ = soundfile.read(file, dtype="float32")
        spoken = np.zeros(len(samples), bool)
        for start, end, _ in textgrid.openTextgrid(str(labels[file.stem]), False).getTier("words").entries:
            spoken[int(start * RATE) : int(end * RATE)] = True
        yield samples, spoken


def mix_all(mix, speech, length):
    for number, samples in enumerate(speech):
        mix(number, samples[:length])


def mixing(folder):
    for file in speech_data().glob("noise/rain/*.ogg"):  # as WAV at the speech's rate, the peer's best case
        samples, rate = soundfile.read(file)
        soundfile.write(folder / f"{file.stem}.wav", soxr.resample(samples, rate, RATE), RATE)
    store = Store(folder / "store")
    clips = list_sounds(ListSounds(str(folder), "noise", False, ""), store).summary["test"]
    effects = Effects((RecordedNoise(Sounds(Input(clips["cuts"]), AudioList(clips["audio"])), SNR),))

    def ours(number, samples):
        cut = Cut("", "", AudioFile("", ""), RATE, 0, len(samples) / RATE, (), sound=str(number))
        return under(effects, samples, cut, RATE, store)

    speech, spoken = zip(*utterances(), strict=True)
    scaled = [samples * INT16_SCALE for samples in speech]
    errors = [
        10 * np.log10(np.mean(clean[words] ** 2) / np.mean((ours(number, clean) - clean)[words] ** 2)) - SNR
        for number, (clean, words) in enumerate(zip(scaled, spoken, strict=True))
    ]
    show("dB between the ratio over the words and the one asked, on average", np.abs(errors).mean(), most=0.5)
    show("  at worst", np.abs(errors).max())

    if find_spec("audiomentations"):
        from audiomentations import AddBackgroundNoise

        theirs = partial(AddBackgroundNoise(folder, SNR, SNR, p=1), sample_rate=RATE)
        for what, length in ("sentences", None), ("one-second clips", RATE):
            peer = best_time(partial(mix_all, lambda _, samples: theirs(samples), speech, length))
            own = best_time(partial(mix_all, ours, scaled, length))
            show(f"mixing noise into {what}: audiomentations / speechgrid", peer / own, least=2)


def training():
    content = digits("leave-one-speaker-out")
    rain = {"noise": str(speech_data() / "noise/rain"), "snr": 0}
    content["experiments"]["digits"]["conditions"] = {
        "clean": {},
        "rain": rain,
        "both": rain | {"train": True},
    }
    table = submit(content).tables["table"]
    clean, rain, both = table[table.fold == "all"].set_index("condition").accuracy[["clean", "rain", "both"]]
    show(f"digits in rain at 0 dB, in % ({100 * clean:.1f} clean)", 100 * rain)
    show("  trained with other rain", 100 * both)
    show("  share of the added errors that is left", (clean - both) / (clean - rain), most=0.5)


def main():
    with TemporaryDirectory() as folder:
        mixing(Path(folder))
    training()

"""Speech from the espeak-ng library, with the times of its words and phonemes."""

import ctypes
import ctypes.util
from typing import Any, NamedTuple

import numpy as np

# From espeak-ng's speak_lib.h.
SYNCHRONOUS, WITH_PHONEME_EVENTS, UTF8_SSML = 2, 1, 0x11
END_OF_LIST, MARK, PHONEME = 0, 3, 7
RATE, PITCH = 1, 3

GLIDES = (b";", b"r-")  # these only join a vowel to the next, and count as part of it


class Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("message", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("milliseconds", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


class Phoneme(NamedTuple):
    name: str
    word: int  # its place in the text
    start: float


Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(Event))


class Espeak:
    def __init__(self) -> None:
        library = ctypes.util.find_library("espeak-ng")
        if library is None:
            raise SystemExit("espeak-ng is not installed")
        self._library = ctypes.CDLL(library)
        self.rate: int = self._library.espeak_Initialize(SYNCHRONOUS, 0, None, WITH_PHONEME_EVENTS)

    def say(self, text: str, variant: str, speed: int, pitch: int) -> tuple[np.ndarray, list[Phoneme]]:
        """Pauses are phonemes too, with names that start with an underscore."""
        samples, phonemes = self._synthesise(text, variant, speed, pitch)
        # espeak-ng says phrases such as "of the" as one word, so the second gets back its own phonemes.
        for place, word in enumerate(text.split()):
            if all(phoneme.word != place for phoneme in phonemes):
                alone = self._synthesise(word, variant, speed, pitch)[1]
                count = sum(not phoneme.name.startswith("_") for phoneme in alone)
                phrase = [at for at, each in enumerate(phonemes) if each.word < place and each.name[0] != "_"]
                for at in phrase[-count:]:
                    phonemes[at] = phonemes[at]._replace(word=place)
        return samples, phonemes

    def _synthesise(
        self, text: str, variant: str, speed: int, pitch: int
    ) -> tuple[np.ndarray, list[Phoneme]]:
        blocks, phonemes = [], []
        word = -1

        @Callback
        def receive(samples: Any, count: int, events: Any) -> int:
            nonlocal word
            if count:
                blocks.append(np.array(samples[:count]) / 32768)
            for event in events:
                if event.type == END_OF_LIST:
                    break
                if event.type == MARK:
                    word += 1
                elif event.type == PHONEME and event.name not in GLIDES:
                    phonemes.append(Phoneme(event.name.decode(), word, event.milliseconds / 1000))
            return 0

        marked = " ".join(f'<mark name="{at}"/>{each}' for at, each in enumerate(text.split())).encode()
        self._library.espeak_SetSynthCallback(receive)
        if self._library.espeak_SetVoiceByName(f"en-us+{variant}".encode()):
            raise SystemExit(f"espeak-ng has no voice en-us+{variant}")
        self._library.espeak_SetParameter(RATE, speed, 0)
        self._library.espeak_SetParameter(PITCH, pitch, 0)
        self._library.espeak_Synth(marked, ctypes.c_size_t(len(marked) + 1), 0, 1, 0, UTF8_SSML, None, None)
        return np.concatenate(blocks), phonemes

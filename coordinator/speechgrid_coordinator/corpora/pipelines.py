"""The audio file behind a shell pipeline, as Kaldi and Lhotse list them. No pipeline is ever run."""

import re
import shlex
from typing import NamedTuple

from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES

# For each program that only converts: its options that leave time alone, without a value and with one.
CONVERTERS = {
    "cat": ("", ""),
    "flac": (r"-[cdsf]+|--(decode|stdout|silent|totally-silent|force)", ""),
    "sph2pipe": (r"-[pua]", r"-[fc]"),
    "sox": (
        r"-[qRDG]|-V\d?|-[bcr]\d+|--ignore-length",
        r"-[tbecr]|--(type|bits|encoding|channels|rate)|rate|remix",
    ),
    "ffmpeg": (r"-(i|y|vn|nostdin|hide_banner)|pipe:1?", r"-(f|ar|ac|ab|acodec|c:a|v|loglevel)"),
}
PICKS_CHANNEL = {("sph2pipe", "-c"), ("sox", "remix")}


class Source(NamedTuple):
    file: str
    channel: int | None = None


def source_of(pipeline: str) -> Source:
    """Raises ValueError if the pipeline's output is anything but one file's sound."""
    files, channel = [], None
    for stage in filter(str.strip, pipeline.split("|")):
        words = iter(shlex.split(stage))
        program = next(words, "").rpartition("/")[2]
        if program not in CONVERTERS:
            raise ValueError(f"it runs '{program}'")
        flags, options = CONVERTERS[program]
        for word in words:
            if word.lower().endswith(AUDIO_SUFFIXES):
                files.append(word)
            elif re.fullmatch(options, word):
                value = next(words, "")
                if (program, word) in PICKS_CHANNEL and value.isdecimal():
                    channel = int(value) - 1
            elif word != "-" and not re.fullmatch(flags, word):
                raise ValueError(f"{program}'s '{word}' makes or changes the sound")
    if len(files) != 1:
        raise ValueError(f"it names {len(files)} audio files")
    return Source(files[0], channel)


def refusal(reason: ValueError) -> str:
    return f"is a command, which is never run, and no plain file can stand for it: {reason}"

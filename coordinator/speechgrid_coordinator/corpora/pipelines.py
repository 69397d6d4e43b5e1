"""The audio file behind a shell pipeline, as Kaldi and Lhotse list them. No pipeline is ever run."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from speechgrid_coordinator.corpora.tree import AUDIO_SUFFIXES


class Converter(NamedTuple):
    """Patterns of the arguments, each with its value, that leave the sound alone. All others are refused."""

    valued: str = ""  # the arguments that take a value
    anywhere: str = ""
    of_output: str = ""  # before the input, the same would overrule its header
    rate: str = ""
    channel: str = ""  # counted from 1
    mixdown: str = ""


CONVERTERS = {
    "cat": Converter(),
    "flac": Converter(anywhere=r"-[cdsf]+|--(decode|stdout|silent|totally-silent|force)"),
    "sph2pipe": Converter(valued=r"-[fc]", anywhere=r"-p|-f (wav|rif|sph|au|aif|mac)", channel=r"-c ([12])"),
    "sox": Converter(
        valued=r"-[tbecr]|--(type|bits|encoding|channels|rate)|rate|remix|channels",
        anywhere=r"-[qRDG]|-V\d?|--ignore-length|(-t|--type) \.?(wav|flac|sph|aiff?|au|sox)",
        of_output=r"(-b|--bits) ?(16|24|32)|(-e|--encoding) (signed|float)\S*|(-c|--channels) ?2",
        rate=r"(?:-r|--rate|rate) ?(\d+(?:\.\d+)?k?)",
        channel=r"remix ([1-9]\d*)",
        mixdown=r"(-c|--channels|channels) ?1|remix -",
    ),
    "ffmpeg": Converter(
        valued=r"-(f|ar|ac|ab|acodec|c:a|v|loglevel)",
        anywhere=r"-(i|y|vn|nostdin|hide_banner)|-(v|loglevel) \S+|-f (wav|flac)",
        of_output=r"-(acodec|c:a) (pcm_(s16|s24|s32|f32)le|flac)|-ab \S+|-ac 2",
        rate=r"-ar (\d+(?:\.\d+)?k?)",
        mixdown=r"-ac 1",
    ),
}
COMPRESSED_INPUT = re.compile(r"(-t|--type|-f) \.?(mp3|ogg|vorbis|opus)")
STREAMS = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdout")


class Source(NamedTuple):
    file: str
    channel: int | None = None
    resampled: int | None = None  # the lowest rate that the sound passes through


def source_of(pipeline: str) -> Source:
    """Raises ValueError if the pipeline's output is anything but one file's sound."""
    files, rates = [], []
    channels: list[int | None] = []  # each choice in turn; None mixes them down
    for stage in filter(str.strip, pipeline.split("|")):
        program, *words = shlex.split(stage)
        program = program.rpartition("/")[2]
        if program not in CONVERTERS:
            raise ValueError(f"it runs '{program}'")
        converter, after_input = CONVERTERS[program], False
        for argument in _arguments(words, converter):
            if argument in STREAMS:
                after_input = True
            elif argument.lower().endswith(AUDIO_SUFFIXES) and not argument.startswith("-"):
                files.append(argument)
                after_input = True
            elif picked := re.fullmatch(converter.channel, argument):
                channels.append(int(picked[1]) - 1)
            elif after_input and re.fullmatch(converter.mixdown, argument):
                channels.append(None)
            elif after_input and (rate := re.fullmatch(converter.rate, argument)):
                rates.append(round(float(rate[1].replace("k", "e3"))))
            elif not _is_harmless(argument, converter, after_input):
                raise ValueError(f"{program}'s '{argument}' makes or changes the sound")
    if len(files) != 1:
        raise ValueError(f"it names {len(files)} audio files")
    if any(channels[1:]):
        raise ValueError("it picks a channel twice")
    return Source(files[0], channels[0] if channels else None, min(rates, default=None))


def _arguments(words: list[str], converter: Converter) -> Iterator[str]:
    """Sox runs its effects before it mixes down to the output's channels, so `-c` is moved to the end."""
    rest, last = filter(None, words), []
    seen_input = False
    for word in rest:
        argument = f"{word} {next(rest, '')}" if re.fullmatch(converter.valued, word) else word
        seen_input = seen_input or argument in STREAMS or not argument.startswith("-")
        if seen_input and argument.startswith("-") and re.fullmatch(converter.mixdown, argument):
            last.append(argument)
        else:
            yield argument
    yield from last


def _is_harmless(argument: str, converter: Converter, after_input: bool) -> bool:
    here = converter.of_output if after_input else COMPRESSED_INPUT
    return bool(re.fullmatch(converter.anywhere, argument) or re.fullmatch(here, argument))


def refusal(reason: ValueError) -> str:
    return f"is a command, which is never run, and no plain file can stand for it: {reason}"

"""The HTML report: one file, with its figures and audio inside."""

import io
import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechgrid_coordinator.exhibits.findings import Findings, Mistake

if TYPE_CHECKING:
    import numpy as np

REPORT = "report.html"
LONGEST_WORD, CONTEXT = 5.0, 0.6  # seconds


@dataclass(frozen=True)
class Section:
    """One experiment's part of the report."""

    name: str
    kind: str
    findings: Findings
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # each figure's PNG, by its name
    audio: Mapping[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    facts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # lists to look up, by title


def as_html(title: str, subtitle: str, sections: Sequence[Section], facts: Mapping[str, Any]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "flat": flattened,
        "clips": _clips,
    }
    template = environment.get_template("report.html.jinja")
    return template.render(title=title, subtitle=subtitle, sections=sections, facts=facts)


def flattened(value: Any, path: str = "") -> dict[str, str]:
    """Nested settings as one line each, under names such as `features.window`."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = value[0] if len(value) == 1 else dict(enumerate(value, start=1))
    if isinstance(value, Mapping):
        inner = (flattened(item, f"{path}.{key}" if path else str(key)) for key, item in value.items())
        return {name: text for lines in inner for name, text in lines.items()}
    items = value if isinstance(value, list) else [value]
    return {} if value is None else {path: ", ".join(map(_shown, items))}


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _clips(mistake: Mistake, files: Mapping[str, str]) -> list[bytes]:
    """The word alone and, if more is said around it, in its context. Nothing if the recording has gone."""
    import soundfile

    try:
        with soundfile.SoundFile(os.fsencode(files[mistake.recording])) as sound:
            rate = sound.samplerate
            start, end = (
                round(rate * at) for at in (mistake.start, min(mistake.end, mistake.start + LONGEST_WORD))
            )
            first = sound.seek(max(0, start - round(rate * CONTEXT)))
            around = sound.read(end - first + round(rate * CONTEXT), always_2d=True).mean(axis=1)
    except (KeyError, soundfile.SoundFileError):
        return []
    word = around[start - first : end - first]
    return [_wav(samples, rate) for samples in ([word, around] if len(around) > len(word) else [word])]


def _wav(samples: "np.ndarray", rate: int) -> bytes:
    import soundfile

    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()

"""The HTML report: one file, with its figures and audio inside."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechgrid_coordinator.exhibits.findings import Alignment, Findings, Mistake
from speechgrid_shared.errors import InputError

if TYPE_CHECKING:
    import jinja2
    import numpy as np

REPORT = "report.html"
LONGEST_WORD, CONTEXT, LONGEST_UTTERANCE = 5.0, 0.6, 30.0  # seconds
HIGHEST_RATE = 16_000


@dataclass(frozen=True)
class Section:
    """One experiment's part of the report."""

    name: str
    kind: str
    findings: Findings
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # each figure's PNG, by its name
    audio: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # lists to look up, by title


def as_html(title: str, subtitle: str, sections: Sequence[Section], facts: Mapping[str, Any]) -> str:
    return _template("report").render(title=title, subtitle=subtitle, sections=sections, facts=facts)


def as_notebook_html(section: Section) -> str:
    """The headline, main tables and figures, for a page that has a style of its own."""
    return _template("notebook").render(section=section)


def _template(name: str) -> "jinja2.Template":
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
        "clips": _word_clips,
        "utterance": _utterance_clip,
    }
    return environment.get_template(f"{name}.html.jinja")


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


def _word_clips(mistake: Mistake, files: Mapping[str, str]) -> list[bytes]:
    """The word alone and, if more is said around it, in its context."""
    start, end = mistake.start, min(mistake.end, mistake.start + LONGEST_WORD)
    clips = _clips(files.get(mistake.recording), [(start, end), (max(0, start - CONTEXT), end + CONTEXT)])
    return list(dict.fromkeys(clips))


def _utterance_clip(alignment: Alignment, files: Mapping[str, str]) -> list[bytes]:
    start = alignment.start or 0.0
    end = min(alignment.end or start + LONGEST_UTTERANCE, start + LONGEST_UTTERANCE)
    return _clips(files.get(alignment.recording), [(start, end)])


def _clips(path: str | None, stretches: Sequence[tuple[float, float]]) -> list[bytes]:
    """As WAV files. There are none if the recording has gone."""
    if path is None:
        return []
    from speechgrid_shared.audio import read_stretches, sample_rate

    try:
        with Path(path).open("rb") as file:
            rate = min(sample_rate(file), HIGHEST_RATE)
            file.seek(0)
            return [
                _wav(samples, rate)
                for samples in read_stretches(file, [(None, *each) for each in stretches], rate)
            ]
    except (OSError, InputError):
        return []


def _wav(samples: "np.ndarray", rate: int) -> bytes:
    import soundfile

    buffer = io.BytesIO()
    soundfile.write(
        buffer, samples.round().clip(-32768, 32767).astype("int16"), rate, format="WAV", subtype="PCM_16"
    )
    return buffer.getvalue()

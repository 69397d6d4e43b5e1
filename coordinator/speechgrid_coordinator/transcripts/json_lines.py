"""JSON lines, a JSON list of the same objects, or one object from ids to texts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from speechgrid_coordinator.transcripts.columns import IDS, SPEAKERS, text_name
from speechgrid_coordinator.transcripts.records import Line, Role, Transcripts, collect
from speechgrid_shared.errors import InputError

BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(path: Path, text: str, role: Role) -> Transcripts:
    objects = list(_objects(path, text))
    if len(objects) == 1 and not any(key.lower() in (*IDS, "text") for key in objects[0][1]):
        number, texts = objects[0]
        objects = [(number, {"id": name, "text": words}) for name, words in texts.items()]
    lines = (_utterance(path, number, fields, role) for number, fields in objects)
    return collect(path, filter(None, lines))


def _objects(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in pairs:
            if key in fields:
                raise InputError(f"has the key '{key[:80]}' twice in one object", path, number)
            fields[key] = value
        return fields

    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=unique)  # 007 stays text
    number, start, end = 1, 0, 0
    while (gap := BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"is not valid JSON: {error.msg}", path, error.lineno) from None
        except RecursionError:
            raise InputError("is nested too deeply", path, number) from None
        if not isinstance(value, dict):
            raise InputError('expected an object such as {"id": "a-1", "text": "hello"}', path, number)
        yield number, value


def _utterance(path: Path, number: int, fields: dict[str, Any], role: Role) -> Line | None:
    """Nothing for a hypothesis of null, which is a missing one."""
    fields = {key.strip().lower(): value for key, value in fields.items()}
    name = next((fields[key] for key in IDS if key in fields), None)
    speaker = next((fields[key] for key in SPEAKERS if key in fields), None) or ""
    # Beside a text, `words` lists their times.
    key = text_name([key for key in fields if key != "words"], role, path, number) or "words"
    if name is None or key not in fields:
        raise InputError(
            f"needs the keys id and text, and has {', '.join(fields)[:200] or 'none'}", path, number
        )
    text = fields[key]
    if text is None and role == "hypothesis":
        return None
    if isinstance(text, list) and key == "words" and all(isinstance(word, str) for word in text):
        text = " ".join(text)
    for what, value in (("id", name), (key, text), ("speaker", speaker)):
        if not isinstance(value, str) or LONE_SURROGATE.search(value):
            raise InputError(f"its {what} is not text", path, number)
    return number, name.strip(), text, speaker.strip()

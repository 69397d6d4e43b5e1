"""Write the tables of docs/experiments.md from the settings' classes and the commands' options."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from typer.main import get_command

from speechgrid.cli import COMMANDS
from speechgrid_coordinator.cli import application
from speechgrid_coordinator.experiment_file.schema import json_schema
from speechgrid_coordinator.studies.registry import STUDIES

PAGE = Path(__file__).parent.parent / "docs" / "experiments.md"
MARK = "<!-- scripts/reference.py writes everything below. -->\n"
LOWER = {"minimum": "≥", "exclusiveMinimum": ">"}
UPPER = {"maximum": "≤", "exclusiveMaximum": "<"}
NOUNS = {"integer": "whole number", "number": "number", "string": "text"}

Schema = dict[str, Any]


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + "\n".join([MARK, *keys(), *commands()])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def keys() -> Iterator[str]:
    definitions = json_schema()["$defs"]
    titles = {"CorpusSettings": "A corpus"}
    titles |= {study.settings.__name__: f"`kind: {kind}`" for kind, study in STUDIES.items()}
    yield "## Keys\n"
    for name in dict.fromkeys([*titles, *definitions]):
        block = definitions[name].get("anyOf", [definitions[name]])[0]
        yield f"### {titles.get(name, name)}\n\n{block['description']}\n"
        rows = [
            (
                f"`{key}`",
                takes(setting),
                default(key, block),
                " ".join(setting.get("description", "").split()),
            )
            for key, setting in block["properties"].items()
            if "const" not in setting
        ]
        yield table(("key", "takes", "default", "meaning"), rows)


def takes(setting: Schema) -> str:
    if "$ref" in setting:
        name = setting["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in setting:
        if any(option.get("type") == "array" for option in setting["anyOf"]):
            return f"one or a list: {takes(setting['anyOf'][0])}"
        return " or ".join(takes(option) for option in setting["anyOf"] if option.get("type") != "null")
    if "enum" in setting:
        return "yes or no" if True in setting["enum"] else ", ".join(f"`{word}`" for word in setting["enum"])
    if setting.get("additionalProperties") is True:
        return "names, each with a value"
    if setting["type"] == "object":
        return f"names, each with {takes(setting['additionalProperties'])}"
    kind = setting["type"][0] if isinstance(setting["type"], list) else setting["type"]
    lower = sorted((setting[key], sign) for key, sign in LOWER.items() if key in setting)
    upper = sorted((setting[key], sign) for key, sign in UPPER.items() if key in setting)
    bounds = " and ".join(f"{sign} {bound:g}" for bound, sign in lower[-1:] + upper[:1])
    return f"{setting.get('format', NOUNS[kind])} {bounds}".strip()


def default(key: str, block: Schema) -> str:
    if key in block.get("required", ()):
        return "required"
    value = block["properties"][key].get("default")
    return "" if value in (None, {}) else "`" + json.dumps(value).replace('"', "") + "`"


def commands() -> Iterator[str]:
    group: Any = get_command(application(COMMANDS))
    yield "## Commands\n"
    for name, command in group.commands.items():
        yield f"### `coordinator {name}`\n\n{command.help}\n"
        if command.params:
            yield table(("argument", "default", "meaning"), map(argument, command.params))


def argument(parameter: Any) -> tuple[str, str, str]:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        value = parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {value}"
    defaults = [parameter.envvar and f"${parameter.envvar}", parameter.default]
    return f"`{value}`", ", else ".join(f"`{each}`" for each in defaults if each), parameter.help or ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

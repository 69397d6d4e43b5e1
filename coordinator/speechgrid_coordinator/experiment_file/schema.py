"""The JSON Schema of experiment files, for editors."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.experiment_file import Sections
from speechgrid_coordinator.settings import Settings
from speechgrid_coordinator.studies.registry import STUDIES


class _AsEditorsRead(GenerateJsonSchema):
    """An editor gives scalars YAML's own types: to it `007` is a number, and `yes` is text."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean", "null"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"enum": [True, False, "yes", "no", "on", "off"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        block = super().model_schema(schema)
        if (shorthand := getattr(schema["cls"], "shorthand", None)) is None:
            return block
        return {"anyOf": [block, self.generate_inner(TypeAdapter(shorthand).core_schema)]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> JsonSchemaValue:
    models: list[type[Settings]] = [CorpusSettings, *(study.settings for study in STUDIES.values())]
    found, definitions = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsEditorsRead
    )
    # With `if` and not `oneOf`, an editor reports only the faults under the kind that was given.
    experiment = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": list(STUDIES)}},
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": found[study.settings, "validation"],
            }
            for kind, study in STUDIES.items()
        ],
    }
    top = Sections.model_json_schema(schema_generator=_AsEditorsRead)
    top["properties"]["corpora"]["additionalProperties"] = found[CorpusSettings, "validation"]
    top["properties"]["experiments"]["additionalProperties"] = experiment
    about = {"title": "speechgrid experiment file", "description": "Corpora, and the experiments on them."}
    return {"$schema": _AsEditorsRead.schema_dialect} | top | about | definitions

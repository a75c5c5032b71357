"""Writes the JSON Schemas of both wire formats: python docs/schemas/generate.py"""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from streamterm import Document, Update, limits
from streamterm.models import updates
from streamterm.models.documents import OVERALL


def document_schema() -> dict[str, Any]:
    """`Document` is a record as it has been read. What may be sent is looser."""
    name = {"type": ["string", "number"], "maxLength": limits.MAX_DOMAIN, "not": {"const": OVERALL}}
    names = {"type": "array", "items": name, "maxItems": limits.MAX_DOMAINS_PER_RECORD}
    label = ["string", "number", "null"]
    accepted = {
        "id": {
            "description": "With `source`, the document's identity. Else `url` is, else its text.",
            "type": label,
            "maxLength": limits.MAX_ID,
        },
        "domain": {
            "description": "Required, unless a Kafka header, --domain or a folder gives it.",
            "anyOf": [name, names, {"type": "null"}],
        },
        "title": {"type": ["string", "null"], "maxLength": limits.MAX_TITLE},
        "text": {"type": ["string", "array", "null"], "items": {"type": "string"}},
        "time": {
            "description": 'ISO 8601, a Unix time, another spelling in sources.md, or "undated".',
            "type": label,
        },
        "url": {"type": ["string", "null"], "maxLength": limits.MAX_URL},
        "source": {"type": label, "maxLength": limits.MAX_SOURCE},
        "language": {"description": "A language's code or name. Anything else is ignored."},
    }
    schema = Document.model_json_schema()
    del schema["required"]
    some_text = {"type": ["string", "array"], "pattern": r"\S", "minItems": 1}
    return schema | {
        "properties": {field: accepted[field] for field in schema["properties"]},
        "anyOf": [
            {"required": [field], "properties": {field: some_text}} for field in ("text", "title")
        ],
    }


def update_schema() -> dict[str, Any]:
    """Describe each field by the string below it. pydantic can, but it would at every import."""
    schema = Update.model_json_schema(mode="serialization")
    models = {"Update": schema, **schema["$defs"]}
    for model in ast.parse(inspect.getsource(updates)).body:
        for field, text in pairwise(model.body) if getattr(model, "name", "") in models else ():
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                described = models[model.name]["properties"][field.target.id]
                described["description"] = inspect.cleandoc(text.value.value)
    return schema


def schemas() -> dict[str, str]:
    """Each file's name and content."""
    made = {"document": document_schema(), "update": update_schema()}
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    return {
        f"{name}.json": json.dumps(dialect | one, indent=2) + "\n" for name, one in made.items()
    }


if __name__ == "__main__":
    for file, content in schemas().items():
        Path(__file__).with_name(file).write_text(content, encoding="utf-8")

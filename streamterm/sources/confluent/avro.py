"""Reads Avro's binary records into the values that JSON has."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import fastavro
from fastavro.read import LOGICAL_READERS

from streamterm.decoding import MARK_DAMAGE
from streamterm.sources.problems import BadRecord

_OWN = "streamterm-"


def _convert_or_keep(convert: Callable[..., Any], value: Any, *schemas: Any) -> Any:
    """Apply a logical type. A value that it cannot hold, such as an empty UUID, stays as it is."""
    try:
        return convert(value, *schemas)
    except (ValueError, ArithmeticError, KeyError):
        return None if isinstance(value, int) else value  # a time such as "never"


# The table serves the whole process, so these go under names that only our schemas have.
for _name, _convert in list(LOGICAL_READERS.items()):
    LOGICAL_READERS[_name.replace("-", f"-{_OWN}", 1)] = partial(_convert_or_keep, _convert)


class AvroSchema:
    """This is the schema that records were written with. Raises BadRecord if it cannot be used."""

    def __init__(self, text: str, referenced: Sequence[str] = ()) -> None:
        self._named: dict[str, Any] = {}
        try:
            for other in referenced:
                fastavro.parse_schema(_load(other), self._named)
            self._schema = self._parse(_load(text))
        except Exception:  # the library lets through whatever a malformed schema causes
            raise BadRecord("is not valid Avro") from None
        types = list(_types_in(list(self._named.values())))
        # A few bytes could claim any number of such items, and reading them would never end.
        if any(kind["type"] == "array" and self._takes_no_room(kind["items"]) for kind in types):
            raise BadRecord("has an array of items that hold nothing")
        self.time_types: dict[str, str] = {
            field["name"]: str(kind["connect.name"])
            for record in types
            for field in record.get("fields", ())
            for kind in (field["type"] if isinstance(field["type"], list) else [field["type"]])
            if isinstance(kind, dict) and "connect.name" in kind
        }

    def decode(self, data: bytes) -> Any:
        """Return a record's value. Raises BadRecord."""
        if self._schema["fields"][0]["type"] in ("bytes", {"type": "bytes"}):
            return data  # Confluent's serialisers write these with no length before them
        try:
            return _plain(_read(data, self._schema))
        except Exception:  # as above, for damaged bytes
            raise BadRecord("does not fit its Avro schema: check schema_registry") from None

    def _parse(self, schema: Any) -> Any:
        """Parse a schema inside a record, since only a record keeps the types that it refers to."""
        field = {"name": "value", "type": schema}
        whole = {"type": "record", "name": f"_Whole{len(self._named)}", "fields": [field]}
        return fastavro.parse_schema(whole, self._named)

    def _takes_no_room(self, schema: Any) -> bool:
        is_named = isinstance(schema, dict) and schema.get("name") in self._named
        try:
            _read(b"", self._parse(schema["name"] if is_named else schema))
        except Exception:
            return False
        return True


def _load(text: str) -> Any:
    """Return a schema whose logical types are read by `_convert_or_keep`."""
    schema = json.loads(text)
    for kind in _types_in(schema):
        if "logicalType" in kind:
            kind["logicalType"] = f"{_OWN}{kind['logicalType']}"
    return schema


def _read(data: bytes, schema: Any) -> Any:
    file = io.BytesIO(data)
    whole: Any = fastavro.schemaless_reader(file, schema, handle_unicode_errors=MARK_DAMAGE)
    if file.tell() < len(data):
        raise ValueError("bytes are left over")
    return whole["value"]


def _types_in(schema: Any) -> Iterator[dict[str, Any]]:
    """Yield each type that is spelled out as an object."""
    if isinstance(schema, list):
        for kind in schema:
            yield from _types_in(kind)
    elif isinstance(schema, dict):
        yield schema
        fields = [field["type"] for field in schema.get("fields", ())]
        yield from _types_in([schema.get("items"), schema.get("values"), *fields])


def _plain(value: Any) -> Any:
    """Return a value with its times, UUIDs, decimals and bytes as text."""
    match value:
        case str() | int() | float() | None:
            return value
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list():
            return list(map(_plain, value))
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return value.hex()
    return str(value)

"""Takes a record out of the envelopes that Kafka Connect and Debezium put around it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Final

from streamterm.sources.fields.mapping import fold, pick
from streamterm.sources.records import parse_json

UNCHANGED: Final = "__debezium_unavailable_value"
"""What Debezium writes for a long text that an update has left as it was."""

_WRITES: Final = ("c", "r", "u")
_OTHER_EVENTS: Final = ("d", "t", "m")  # a deletion, a truncation, and a message to the log
# Columns that have no zone. The numbers count from 1970 by the database's own clock.
_UNITS: Final = {
    "org.apache.kafka.connect.data.Date": (timedelta(days=1), 1),
    "io.debezium.time.Date": (timedelta(days=1), 1),
    "io.debezium.time.Timestamp": (timedelta(milliseconds=1), 1),
    "io.debezium.time.MicroTimestamp": (timedelta(microseconds=1), 1),
    "io.debezium.time.NanoTimestamp": (timedelta(microseconds=1), 1000),
}
_DAY_NAME: Final = re.compile(
    r"(?<!up|an|di|li)date$|^(?:date)?(?:published|created|posted)$|^day$|edon$|日期"
)  # but not update, mandate, candidate or validate
_DAYS: Final = range(3653, 25569)
"""These are the days from 1980 to 2039. Less may be a year, and more is a spreadsheet's count."""
_EPOCH: Final = datetime.fromisoformat("1970-01-01")


def unwrap(value: Any, time_types: Mapping[str, str], mapped: Mapping[str, str]) -> Any:
    """Return the record in any envelopes, or None if they tell of a deletion.

    `time_types` has Connect's names for the types of the record's fields, if a schema gave them.
    Those of the `mapped` paths that lead into an envelope, such as `source.table`, still do.
    """
    envelopes = []
    if _is_connect(value):
        envelopes.append(value)
        time_types, value = dict(_types_in(value["schema"])), value["payload"]
    if _is_change(value):
        envelopes.append(value)
        value = value.get("after") if value["op"] in _WRITES else None
        if isinstance(value, str):  # MongoDB's documents have no schema
            value = parse_json(value)
    if not isinstance(value, dict):
        return value
    if value.get("__deleted") in ("true", True):  # a deletion that Debezium has flattened
        return None
    for name, field in value.items():
        if type(field) is not int:
            continue
        if name in time_types:
            value[name] = _as_time(field, time_types[name])
        elif field in _DAYS and (name == mapped.get("time") or _DAY_NAME.search(fold(name[:100]))):
            value[name] = _as_time(field, "io.debezium.time.Date")  # sent with no schema
    for envelope in envelopes:
        outer = [path for path in mapped.values() if path.partition(".")[0] in envelope]
        picked = pick(envelope, {f"@{path}": path for path in outer}) if outer else {}
        value = {path: picked[f"@{path}"] for path in outer if f"@{path}" in picked} | value
    return value


def _is_connect(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"schema", "payload"}
        and isinstance(value["schema"], dict | None)
    )


def _is_change(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.get("op") in _WRITES + _OTHER_EVENTS
        and (
            any(isinstance(value.get(name), dict) for name in ("before", "after"))
            or any(names <= value.keys() for names in ({"before", "after"}, {"source", "ts_ms"}))
        )
    )


def _types_in(schema: Any, levels: int = 2) -> Iterator[tuple[str, str]]:
    """Yield the name and the type of each field of Connect's schema, and of a row inside it."""
    fields = schema.get("fields") if isinstance(schema, dict) and levels else None
    for field in fields if isinstance(fields, list) else ():
        if isinstance(field, dict):
            yield str(field.get("field")), str(field.get("name"))
            if field.get("field") == "after":
                yield from _types_in(field, levels - 1)


def _as_time(value: int, kind: str) -> Any:
    if kind in _UNITS:
        unit, parts = _UNITS[kind]
        with suppress(OverflowError):
            return (_EPOCH + value // parts * unit).isoformat()
        return None  # PostgreSQL's infinity
    return value

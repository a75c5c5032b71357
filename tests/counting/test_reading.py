"""Records as other people's producers write them."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from random import Random
from uuid import UUID

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer

from streamterm.counting.reading import RecordReader
from streamterm.errors import StreamtermError, Unavailable
from streamterm.kafka.log import Record
from streamterm.models.partitions import Partition
from streamterm.settings import BadSetting, Settings
from streamterm.sources.problems import BadRecord
from tests.registry import PASSWORD, record_of, serving_registry
from tests.shell import closed_port

TEXT = "Barges carry gravel."
ROW = {"id": 7, "body": TEXT}
NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def registry():
    with serving_registry() as registry:
        yield registry


def reader(url=None, constant="d", **fields):
    reader = RecordReader(Settings(fields=fields, schema_registry=url, timezone="UTC"), constant)

    def read(value, key=None, headers=()):
        value, key = (json.dumps(v).encode() if isinstance(v, dict) else v for v in (value, key))
        return reader.read(Record(Partition("rivers", 0), 0, value, 0, key, dict(headers)))

    return read


def change(op, after=None, **more):
    source = {"connector": "postgresql", "name": "server", "table": "notes"}
    return {"before": None, "after": after, "source": source, "op": op, "ts_ms": 1} | more


def connect(payload, *fields):
    return {"schema": {"type": "struct", "fields": fields}, "payload": payload}


@pytest.mark.parametrize(
    "text", [TEXT, "驳船运送砂石。", "[Update] Locks reopen", '"Locks reopen," he said', "3 locks"]
)
def test_plain_text(text):
    assert reader()(text.encode()).text == text


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"text": "Barges car', "not JSON"),
        (b' [{"text": "Barges car', "not JSON"),
        (b'[{"text": "Barges"}]', "not a JSON object"),
        (b"\n\x06Barges\x10\x01", "control characters"),
        (b"\0\0\0\0\x01\x0cBarges", "set schema_registry"),
        (b" ", "empty"),
    ],
)
def test_what_is_broken_or_binary_is_not_taken_for_text(value, reason):
    with pytest.raises(BadRecord, match=reason):
        reader()(value)


@pytest.mark.parametrize(
    "key", [b"canals", b'"canals"', {"name": "canals"}, connect("canals"), connect({"k": "canals"})]
)
def test_the_domain_from_the_key(key):
    assert reader(domain="@key")(ROW | {"domain": "own"}, key).domain == "canals"


def test_where_else_the_domain_comes_from():
    assert reader(domain="@topic")(ROW | {"domain": "own"}).domain == "rivers"
    assert reader(domain="@key")(ROW).domain == "d"
    assert reader()(ROW | {"domain": "own"}).domain == "own"
    assert reader()(ROW, headers={"domain": b"header"}).domain == "header"
    fed = {"domain": "own", "text": TEXT}
    assert reader(domain="@topic")(fed, headers={"streamterm": b"1"}).domain == "own"
    with pytest.raises(BadRecord, match="it has no key"):
        reader(constant=None, domain="@key")(ROW)
    with pytest.raises(BadRecord, match="plain text it has no domain"):
        reader(constant=None)(TEXT.encode())
    with pytest.raises(BadSetting, match="reserved"):
        reader(constant="*")


def test_a_key_of_several_fields_or_of_bytes():
    key = {"desk": "canals", "number": 4}
    document = reader(domain="@key.desk", id="@key.number")(ROW, key)
    assert (document.domain, document.id) == ("canals", "4")
    with pytest.raises(BadRecord, match=r"@key\.NAME"):
        reader(domain="@key")(ROW, key)
    with pytest.raises(BadRecord, match="its key cannot be read"):
        reader(domain="@key")(ROW, b"\xff")
    assert reader()(ROW, b"\xff").text == TEXT


@pytest.mark.parametrize(
    "value",
    [
        connect(ROW),
        connect(json.dumps(ROW)),
        *(change(op, ROW) for op in "cru"),
        connect(change("u", ROW, before={"id": 7, "body": "Older words."})),
        change("c", json.dumps({"_id": 7, "body": TEXT})),
        ROW | {"__deleted": "false"},
        ROW | {"op": "c", "after": "a cursor"},
    ],
)
def test_envelopes(value):
    document = reader()(value)
    assert (document.id, document.text, document.source, document.time) == ("7", TEXT, None, None)


def test_a_mapping_may_lead_into_the_row_or_the_envelope():
    value = connect(change("c", {"words": TEXT, "source": "The Lock"}))
    for path in ("words", "after.words", "payload.after.words"):
        document = reader(text=path, domain="source.table")(value)
        assert (document.text, document.domain, document.source) == (TEXT, "notes", "The Lock")


@pytest.mark.parametrize(
    "value",
    [
        None,
        connect(None),
        {"schema": None, "payload": None},
        change("d", before=ROW),
        connect(change("t")),
        ROW | {"__deleted": "true"},
        change("u", {"id": 7, "title": "Barges", "body": "__debezium_unavailable_value"}),
    ],
)
def test_deletions_and_changes_with_no_text_are_skipped(value):
    assert reader()(value) is None


@pytest.mark.parametrize(
    ("kind", "number", "time"),
    [
        ("io.debezium.time.Date", 19844, "2024-05-01T00:00:00+08:00"),
        ("io.debezium.time.MicroTimestamp", 1714564800 * 10**6, "2024-05-01T12:00:00+08:00"),
    ],
)
def test_a_column_with_no_zone_is_in_the_users(registry, kind, number, time):
    row = ROW | {"date": number}
    column = ["null", {"type": "long", "connect.name": kind}]
    schema = record_of("Change", op="string", after=record_of("Row", body="string", date=column))
    after = {"field": "after", "fields": [{"field": "date", "name": kind}]}
    read = RecordReader(Settings(schema_registry=registry.url, timezone="Asia/Shanghai"), "d").read
    for value in (
        json.dumps(connect(change("c", row), after)).encode(),
        registry.writer(schema)({"op": "c", "after": row}),
    ):
        assert read(Record(Partition("t", 0), 0, value, 0)).time.isoformat() == time


def test_avro_with_logical_types_and_a_framed_key(registry):
    schema = record_of(
        "Note",
        id={"type": "string", "logicalType": "uuid"},
        body=["null", "string"],
        title="bytes",
        published={"type": "long", "logicalType": "timestamp-millis"},
        due={"type": "int", "logicalType": "date"},
        toll={"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2},
    )
    note = {"id": UUID(int=5), "body": TEXT, "title": "驳船".encode(), "published": NOON}
    value = registry.writer(schema)(note | {"due": date(2030, 1, 1), "toll": Decimal("1.50")})
    key = registry.writer("string", field="key")("canals")
    read = reader(registry.url, domain="@key")
    registry.asked.clear()
    for found in (read(value, key), read(value, key)):
        assert (found.id, found.domain, found.time) == (str(UUID(int=5)), "canals", NOON)
        assert (found.title, found.text) == ("驳船", TEXT)
    assert len(registry.asked) == 2


def test_avro_values_that_their_logical_types_cannot_hold(registry):
    never = {"type": "long", "logicalType": "timestamp-millis"}
    ref, day = {"type": "string", "logicalType": "uuid"}, {"type": "int", "logicalType": "date"}
    schema = record_of("Note", body="string", bio="string", id=ref, ends=["null", never], due=day)
    note = {"body": TEXT, "bio": "CUT", "id": UUID(int=5), "ends": 2**63 - 1, "due": 2**31 - 1}
    value = registry.writer(schema)(note).replace(b"CUT", b"CU\xe6").replace(b"0-0", b"xyz")
    document = reader(registry.url)(value)
    assert ("xyz" in document.id, document.text, document.time) == (True, TEXT, None)


@pytest.mark.parametrize("name", ["date", "publish_date", "posted_on", "filed"])
@pytest.mark.parametrize("wrap", [dict, lambda row: change("c", row)], ids=["flat", "event"])
def test_a_date_column_with_no_schema_is_days_since_1970(name, wrap):
    read = reader(time=name) if name == "filed" else reader()
    row = ROW | {name: 19844, "response_time": 15000, "candidate": 12000}
    assert read(wrap(row)).time == NOON.replace(hour=0)


def test_json_schema_bare_values_and_a_schema_named_in_a_header(registry):
    read, headers = reader(registry.url), []
    assert read(registry.writer({"type": "object", "title": "Note"}, "JSON")(ROW)).text == TEXT
    assert read(registry.writer("string")(TEXT)).text == TEXT
    assert read(registry.writer("bytes")(TEXT.encode())).text == TEXT
    options = {"schema.id.serializer": header_schema_id_serializer}
    value = registry.writer(record_of("Note", id="int", body="string"), **options)(ROW, headers)
    assert read(value, headers=headers).text == TEXT


def test_avro_that_refers_to_other_schemas(registry):
    def registered(schema, *names):
        one = Schema(json.dumps(schema), "AVRO", [SchemaReference(n, n, 1) for n in names])
        registry.client.register_schema(schema["name"], one)
        return one

    registered(record_of("a.Words", words="string"))
    registered(record_of("a.Head", head="a.Words"), "a.Words")
    note = registered(record_of("a.Note", top="a.Head", story="a.Words"), "a.Head", "a.Words")
    value = registry.writer(note)({"top": {"head": {"words": "Barges"}}, "story": {"words": TEXT}})
    document = reader(registry.url, text="story.words", title="top.head.words")(value)
    assert (document.title, document.text) == ("Barges", TEXT)


@pytest.mark.parametrize(
    ("entry", "payload", "reason"),
    [
        (None, b"", "schema 1 is not in the registry"),
        ({"schemaType": "PROTOBUF", "schema": "message M {}"}, b"\0", "only Avro and JSON Schema"),
        ({"schema": '{"type": "nothing"}'}, b"", "not valid Avro"),
        ({"schema": '"string"'}, b"\x02ab", "does not fit"),
        ({"schema": '"string"'}, b"\xfe\xff\xff\xff\xff\x01a", "does not fit"),
        ({"schema": json.dumps(record_of("N", n=["null", "N"]))}, b"\x02" * 10**5, "does not fit"),
        ({"schema": '{"type": "array", "items": "null"}'}, b"\xfe" * 7 + b"\x01", "hold nothing"),
        ({"schema": json.dumps({"type": "array", "items": record_of("E")})}, b"\x02", "nothing"),
    ],
    ids=range(8),
)
def test_framed_records_that_are_rejected(registry, entry, payload, reason):
    if entry:
        registry.add("t-value", entry)
    with pytest.raises(BadRecord, match=reason):
        reader(registry.url)(b"\0\0\0\0\x01" + payload)


def test_damaged_records_raise_nothing_else(registry):
    schema = record_of("Note", id="long", body="string", tags={"type": "array", "items": "string"})
    avro = registry.writer(schema)(ROW | {"tags": ["a"]})
    envelope = connect(change("c", ROW), {"field": "id", "name": "io.debezium.time.Date"})
    read, random = reader(registry.url, domain="@key", source="source.table"), Random(1)
    for whole in [avro, json.dumps(envelope).encode()] * 300:
        data = bytearray(whole)
        data[random.randrange(5, len(data))] = random.randrange(256)
        with suppress(BadRecord):
            document = read(bytes(data), random.choice([b"k", bytes(data)]))
            assert document is None or document.text


@pytest.mark.parametrize(
    "outage", [(503, ""), (404, "No such route"), (404, '{"error_code": 404}'), (200, "<p>Soon")]
)
def test_an_outage_of_the_registry_rejects_nothing(registry, outage):
    value, read = registry.writer("string")(TEXT), reader(registry.url)
    registry.outage = outage
    with pytest.raises(Unavailable):
        read(value)
    registry.outage = None
    assert read(value).text == TEXT


def test_no_message_shows_the_password(registry):
    value = registry.writer("string")(TEXT)
    with pytest.raises(StreamtermError, match="refused access") as refused:
        reader(registry.url.replace("reader", "other"))(value)
    with closed_port() as nowhere, pytest.raises(Unavailable) as down:
        reader(f"http://reader:{PASSWORD}@{nowhere}")(value)
    assert not isinstance(refused.value, Unavailable)
    assert "hun" not in f"{refused.value} {down.value} {Settings(schema_registry=registry.url)!r}"

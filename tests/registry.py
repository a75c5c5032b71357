"""A stand-in for a schema registry, on loopback, and confluent-kafka's serialisers that use it."""

import json
import re
from base64 import b64encode
from contextlib import contextmanager
from uuid import UUID

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import SerializationContext

from tests.shell import answering

PASSWORD = "hun/ter+2"
LOGIN = f"reader:{PASSWORD}"


def record_of(name, **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


class Registry:
    def __init__(self):
        self.entries, self.subjects, self.asked = [], {}, []
        self.outage = None
        """The status and the text that it answers with instead."""

    def reply(self, request):
        if self.outage:
            return self.outage
        if request.headers["Authorization"] != f"Basic {b64encode(LOGIN.encode()).decode()}":
            return 401, '{"error_code": 401, "message": "Unauthorized"}'
        path = request.path.partition("?")[0]
        self.asked.append(path)
        if request.command == "POST":
            return 200, json.dumps(self.add(path.split("/")[2], json.loads(request.body)))
        if found := re.fullmatch(r"/schemas/(id|guid)s/(.+)", path):
            entries = [one for one in self.entries if str(one[found[1]]) == found[2]]
        elif found := re.fullmatch(r"/subjects/(.+)/versions/(\d+)", path):
            entries = self.subjects[found[1]][int(found[2]) - 1 :]
        else:
            return 404, '{"error_code": 404, "message": "HTTP 404 Not Found"}'
        if not entries:
            return 404, '{"error_code": 40403, "message": "Schema not found"}'
        return 200, json.dumps(entries[0])

    def add(self, subject, entry):
        versions, number = self.subjects.setdefault(subject, []), len(self.entries) + 1
        entry |= {"id": number, "guid": str(UUID(int=number)), "subject": subject}
        entry["version"] = len(versions) + 1
        if entry.get("schemaType") == "AVRO":
            del entry["schemaType"]  # as Confluent's does
        self.entries.append(entry)
        versions.append(entry)
        return entry

    def writer(self, schema, kind="AVRO", field="value", **options):
        """A function from a value, and perhaps a list for its headers, to bytes."""
        schema = json.dumps(schema) if isinstance(schema, dict | list | str) else schema
        if kind == "AVRO":
            write = AvroSerializer(self.client, schema, conf=options)
        else:
            write = JSONSerializer(schema, self.client, conf=options)
        return lambda value, headers=None: write(value, SerializationContext("t", field, headers))


@contextmanager
def serving_registry():
    registry = Registry()
    with answering(registry.reply) as url:
        registry.url = url.replace("//", f"//{LOGIN}@")
        with SchemaRegistryClient({"url": url, "basic.auth.user.info": LOGIN}) as registry.client:
            yield registry

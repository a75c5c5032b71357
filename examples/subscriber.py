import json
import sys

from kafka import KafkaConsumer

servers, topic = sys.argv[1:]  # such as: localhost:9092 streamterm.terms
# With no group, it reads from the start: the current state first, then each change.
for record in KafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest"):
    if record.value is None:  # a tombstone, by which someone has deleted the key
        continue
    update = json.loads(record.value)
    print(update["domain"], [entry["term"] for entry in update["top"]["terms"][:5]], flush=True)

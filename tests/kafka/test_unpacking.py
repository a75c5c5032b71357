"""kafka/unpacking.py relies on private parts of kafka-python, which any release may change.

What it achieves is tested on a real broker, in tests/faults/test_large_records.py.
"""

import hashlib
import inspect

import pytest
from kafka import KafkaConsumer
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch

# Digests of the source of what it replaces, calls or is called by, in kafka-python 3.0.13.
DIGESTS = {
    KafkaConsumer._poll_once: "8d14bf9d",
    Fetcher.__init__: "fa84178b",
    Fetcher.fetched_records: "3d1170fa",
    Fetcher._append: "341c09c7",
    Fetcher._fetchable_partitions: "ac80c911",
    Fetcher._parse_fetched_data: "3cd93b6d",
    Fetcher.PartitionRecords: "cf2214c6",
    DefaultRecordBatch.__init__: "8df1286e",
    DefaultRecordBatch.__iter__: "b4a70014",
    DefaultRecordBatch._assert_has_codec: "2c417698",
    DefaultRecordBatch._maybe_uncompress: "35e03605",
    DefaultRecordBatch._read_msg: "b203a6ee",
    DefaultRecord.__init__: "70882ba7",
}


@pytest.mark.parametrize("part", DIGESTS, ids=lambda part: part.__qualname__)
def test_the_private_parts_of_kafka_python_are_unchanged(part):
    digest = hashlib.sha256(inspect.getsource(part).encode()).hexdigest()[:8]
    assert digest == DIGESTS[part], (
        f"kafka-python has changed {part.__qualname__}. Check streamterm/kafka/unpacking.py "
        "against it, run tests/faults/test_large_records.py, and then record the new digest."
    )

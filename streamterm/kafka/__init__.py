"""This package speaks to Kafka, and is the only importer of kafka-python."""

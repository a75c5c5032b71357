"""Everything that speaks to Kafka, and the only importer of kafka-python."""

"""Opens the framing and envelopes of Confluent, Kafka Connect and Debezium."""

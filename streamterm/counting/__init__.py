"""Takes documents into the store, from Kafka or directly, one atomic batch at a time."""

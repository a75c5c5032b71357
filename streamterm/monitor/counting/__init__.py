"""The counting loop: documents, from Kafka or not, into the store."""

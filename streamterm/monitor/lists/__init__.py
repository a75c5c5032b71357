"""The store's counters, read as lists and explanations."""

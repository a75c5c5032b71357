"""Adds up the counters of a span of time."""

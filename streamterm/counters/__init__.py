"""Counters as arrays: their keys, their columns, and the parts that store them."""

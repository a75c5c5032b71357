"""Writes what people pass on: the brief, the exports and the status."""

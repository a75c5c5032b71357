"""Finds the fields of a document in a record, and reads their values."""

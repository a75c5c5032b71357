"""Answers which documents match a query, from the text index or else by a scan."""

"""Finds what a document repeats: an identity, a line or a whole story."""

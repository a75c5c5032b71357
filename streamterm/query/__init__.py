"""Answers questions from the store: lists, explanations and searches."""

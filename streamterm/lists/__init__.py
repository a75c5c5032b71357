"""Ranks top terms and rising stories, keeps the lists, and explains them."""

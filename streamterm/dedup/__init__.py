"""Finds what a document repeats: another document, a line, or a whole story.

Everything here follows one rule. A document has some keys, called fingerprints, which depend on
it alone. The first document to have a key *claims* it, and later ones *match* it. Both are noted
in the document's ledger entry, so `forget` can find whatever a document has suppressed.
"""

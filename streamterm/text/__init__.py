"""Documents to counts: clean, tag, find candidates. Reads no clock and talks to no server."""

from streamterm.text.analyzer import Analyzer, Text

__all__ = ["Analyzer", "Text"]

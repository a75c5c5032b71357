"""A read-only page, and the JSON API behind it."""

from streamterm.web.server import serve

__all__ = ["serve"]

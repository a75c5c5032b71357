"""Top and rising terms of live Chinese and English text streams, per domain."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamterm.documents import Document, Rejection
    from streamterm.errors import StreamtermError, Unavailable
    from streamterm.explanations import Explanation
    from streamterm.monitor.api import Monitor
    from streamterm.sample import SAMPLE
    from streamterm.updates import Entry, TermList, Update

__all__ = [
    "SAMPLE",
    "Document",
    "Entry",
    "Explanation",
    "Monitor",
    "Rejection",
    "StreamtermError",
    "TermList",
    "Unavailable",
    "Update",
]

# Loaded on first use, so that importing one module of the package does not import them all.
_HOMES = {
    "SAMPLE": "sample",
    "Document": "documents",
    "Entry": "updates",
    "Explanation": "explanations",
    "Monitor": "monitor.api",
    "Rejection": "documents",
    "StreamtermError": "errors",
    "TermList": "updates",
    "Unavailable": "errors",
    "Update": "updates",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Top and rising terms of live text streams in many languages, per domain."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamterm.api import Monitor
    from streamterm.errors import BadQuery, StreamtermError, Unavailable
    from streamterm.models.alerts import Alert
    from streamterm.models.briefs import Brief
    from streamterm.models.documents import Document, Rejection
    from streamterm.models.explanations import Explanation, Match
    from streamterm.models.updates import Entry, TermList, Update
    from streamterm.sample import SAMPLE

__all__ = [
    "SAMPLE",
    "Alert",
    "BadQuery",
    "Brief",
    "Document",
    "Entry",
    "Explanation",
    "Match",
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
    "Alert": "models.alerts",
    "BadQuery": "errors",
    "Brief": "models.briefs",
    "Document": "models.documents",
    "Entry": "models.updates",
    "Explanation": "models.explanations",
    "Match": "models.explanations",
    "Monitor": "api",
    "Rejection": "models.documents",
    "StreamtermError": "errors",
    "TermList": "models.updates",
    "Unavailable": "errors",
    "Update": "models.updates",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Defines what `story` returns."""

from datetime import date

from streamterm.models.explanations import Match
from streamterm.models.updates import Frozen, Headline


class StoryDay(Frozen):
    """This is one day of a story, in the monitor's time zone."""

    day: date
    documents: int
    """Copies included."""
    headline: Headline
    """The one that best tells that day's part."""
    terms: tuple[str, ...]
    """The terms that recur in its headlines, and were in those of no earlier day."""


class Timeline(Frozen):
    """This is a story with all its documents, day by day."""

    story: str
    term: str
    headline: Headline
    """That of its busiest day."""
    documents: tuple[Match, ...]
    """Oldest first, copies included."""
    days: tuple[StoryDay, ...]

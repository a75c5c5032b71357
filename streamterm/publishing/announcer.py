"""Telling each rising story once, across domains and restarts."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Final

from pydantic import AwareDatetime, BaseModel

from streamterm.analysis.matching import holders
from streamterm.models.alerts import Alert
from streamterm.models.updates import Entry, TermList
from streamterm.store.protocol import Store

FORGET_AFTER: Final = timedelta(days=7)
"""A story that has not risen for this long is news when it rises again."""
MOST_REMEMBERED: Final = 40


class Told(BaseModel):
    """What a story is known again by."""

    names: list[str]
    """The terms that have led it."""
    related: list[str]
    titles: list[str]
    last_risen: AwareDatetime

    def covers(self, entry: Entry) -> bool:
        terms, titles = [entry.term, *entry.related], [h.title for h in entry.headlines]
        known = {term.casefold() for term in self.names + self.related}
        shared = sum(term.casefold() in known for term in terms)
        # One headline that names the story counts for more than one with a related term.
        mentions = len(holders(titles, self.names)) + len(holders(titles, list(known)))
        return (
            entry.term.casefold() in known
            or shared >= 2
            or bool(holders([entry.term], self.names))
            or bool(holders(self.names, [entry.term]))
            or 2 * len(set(titles) & set(self.titles)) > len(titles)
            or mentions > len(titles)
        )

    def with_more(self, entry: Entry, now: datetime) -> "Told":
        """A story changes its name as it develops, and is followed through that."""

        def joined(old: list[str], new: list[str]) -> list[str]:
            return list(dict.fromkeys(old + new))[:MOST_REMEMBERED]

        return Told(
            names=joined(self.names, [entry.term]),
            related=joined(self.related, list(entry.related)),
            titles=joined([headline.title for headline in entry.headlines], self.titles),
            last_risen=max(now, self.last_risen),
        )


class Announcer:
    def __init__(self, store: Store, audience: str) -> None:
        """Each audience is told separately."""
        self._store, self._kind = store, f"told:{audience}"
        stored = store.notes(self._kind)
        self._told = {key: Told.model_validate_json(data) for key, data in stored.items()}

    def announce(self, rising: TermList, tell: Callable[[Alert], None]) -> None:
        """A story counts as told only once `tell` has returned."""
        if (now := rising.end) is None:
            return
        # Either way in time, since a replay of an archive may follow live news.
        old = [key for key, told in self._told.items() if abs(now - told.last_risen) > FORGET_AFTER]
        self._save(dict.fromkeys(old))
        for entry in rising.terms:
            key = next(self._covering(entry), None)
            if key is None:
                alert = Alert.of(entry, rising)
                tell(alert)
                key, told = alert.id, Told(names=[], related=[], titles=[], last_risen=now)
            else:
                told = self._told[key]
            if (grown := told.with_more(entry, now)) != self._told.get(key):
                self._save({key: grown})

    def _covering(self, entry: Entry) -> Iterator[str]:
        return (key for key, told in self._told.items() if told.covers(entry))

    def _save(self, stories: dict[str, Told | None]) -> None:
        # Memory first, so that an outage of the store cannot make this process tell twice.
        merged = self._told | stories
        self._told = {key: told for key, told in merged.items() if told}
        if stories:
            notes = {k: v.model_dump_json().encode() if v else None for k, v in stories.items()}
            self._store.put_notes(self._kind, notes)

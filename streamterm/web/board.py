"""The published lists, as the page shows them. Nothing here scores, so nothing waits its turn."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from streamterm.api import Monitor
from streamterm.errors import NoStore, StreamtermError
from streamterm.lists.blocklist import muted
from streamterm.lists.list_store import ScoringStamp, digest, read_stamp, read_updates
from streamterm.models.documents import OVERALL
from streamterm.models.parts import moment
from streamterm.models.updates import TermList
from streamterm.phrase_lists import PhraseLists

Kind = Literal["top", "rising"]


class PageStatus(BaseModel):
    """This is the answer to /api/status, which every open tab asks for every few seconds."""

    revision: str
    """It changes with the lists, the blocklist, the aliases and the watchlist."""
    counted: str = ""
    """It changes with any day's documents, once they are scored."""
    timezone: str
    domains: list[str] = []
    scored_at: datetime | None = None
    end: datetime | None = None
    documents: int = 0
    """It counts the documents of the 24 hours up to `end`."""


class Board:
    """A board reads the scorer's record of what is published, and then only the lists asked for."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._settings = monitor, monitor.settings
        self._phrase_lists = self._read_phrase_lists()
        self._overall: tuple[str, TermList] | None = None

    def status(self) -> PageStatus:
        """Return what says whether anything has changed. It reads one list at most."""
        stamp, zone = self._stamp(), self._settings.timezone.key
        if stamp is None or OVERALL not in stamp.digests:
            return PageStatus(revision="", timezone=zone)
        store, facts = self._monitor.store(), (stamp.digests, self._current_phrase_lists())
        revision, overall = digest(repr(facts).encode()), self._overall
        if overall is None or overall[0] != revision:
            overall = self._overall = revision, read_updates(store, [OVERALL])[0].rising
        return PageStatus(
            revision=revision,
            counted=stamp.revision,
            timezone=zone,
            domains=sorted(stamp.digests.keys() - {OVERALL}),
            scored_at=moment(stamp.at),
            end=overall[1].end,
            documents=overall[1].documents,
        )

    def lists(self, kind: Kind, domains: Sequence[str], limit: int) -> list[TermList]:
        """Return those domains' lists, or all, without what this process's blocklist has."""
        stamp = self._stamp()
        known = set(stamp.digests if stamp else ()) - ({OVERALL} if kind == "top" else set())
        if unknown := [name for name in domains if name not in known]:
            raise StreamtermError(f"The domain {unknown[0]!r} has no {kind} list. Choose another.")
        if stamp is None:
            return []
        updates = read_updates(self._monitor.store(), domains or sorted(known - {OVERALL}))
        phrases = self._current_phrase_lists()
        if phrases.blocklist and stamp.blocklist != phrases.for_lists():
            (updates,) = muted([updates], self._settings)
        return [(update.top if kind == "top" else update.rising).first(limit) for update in updates]

    def _stamp(self) -> ScoringStamp | None:
        try:
            return read_stamp(self._monitor.store())
        except NoStore:
            return None

    def _current_phrase_lists(self) -> PhraseLists:
        with suppress(StreamtermError):  # an editor that saves a file may take it away for a moment
            self._phrase_lists = self._read_phrase_lists()
        return self._phrase_lists

    def _read_phrase_lists(self) -> PhraseLists:
        settings = self._settings
        return PhraseLists.read(settings.blocklist, settings.aliases, settings.watchlist)

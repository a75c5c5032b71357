"""Tells why records were rejected, in the log and in `status`, however many they are."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Final

from pydantic import TypeAdapter

from streamterm.models.documents import Rejection
from streamterm.models.status import LatestRejection
from streamterm.store.protocol import Store

log = logging.getLogger(__name__)

REASONS_KEPT: Final = 5
LINES_A_PERIOD: Final = 5
PERIOD_SECONDS: Final = 60.0
_KIND, _NAME = "rejections", "latest"
_LIST: Final = TypeAdapter(list[LatestRejection])
_PARTICULARS: Final = re.compile(r"'.*'|\d+")


class RejectionLog:
    """Logs each reason once a period, and only a few reasons. One more line counts the rest."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._began = clock, 0.0
        self._told: set[str] = set()
        self._untold = 0

    def add(self, rejections: Iterable[Rejection]) -> None:
        """Log those of the rejections that there is room for."""
        for rejection in rejections:
            if not self._told:
                self._began = self._clock()
            kind = _kind_of(rejection.reason)
            if kind in self._told or len(self._told) >= LINES_A_PERIOD:
                self._untold += 1
            else:
                self._told.add(kind)
                log.warning("Rejected %s: %s", rejection.where, rejection.reason)

    def flush_if_due(self) -> None:
        """End the period, if its time is up."""
        if self._clock() - self._began >= PERIOD_SECONDS:
            self.flush()

    def flush(self) -> None:
        """End the period, and say how many rejections were not logged in it."""
        if self._untold:
            log.warning(
                "Rejected %s more, which the rejected topic has with their reasons. Once the "
                "settings are mended, `consume --rewind TOPIC` reads a topic again.",
                f"{self._untold:,}",
            )
        self._told, self._untold = set(), 0


def latest_rejections(store: Store) -> list[LatestRejection]:
    """Return the last rejection for each of the latest reasons, newest first."""
    return _LIST.validate_json(store.notes(_KIND, [_NAME]).get(_NAME, b"[]"))


def note_rejections(store: Store, rejections: Sequence[Rejection]) -> None:
    """Keep the latest reasons. Of two processes that do so at the same moment, one prevails."""
    now, latest = datetime.now(UTC).replace(microsecond=0), dict[str, LatestRejection]()
    new = [LatestRejection(at=now, where=r.where, reason=r.reason) for r in rejections]
    for rejection in [*reversed(new), *latest_rejections(store)]:
        latest.setdefault(_kind_of(rejection.reason), rejection)
    store.put_notes(_KIND, {_NAME: _LIST.dump_json([*latest.values()][:REASONS_KEPT])})


def clear_rejections(store: Store) -> None:
    """Drop the reasons that are kept."""
    store.put_notes(_KIND, {_NAME: None})


def _kind_of(reason: str) -> str:
    """Return a reason without its numbers and quoted values, so that like reasons are equal."""
    return _PARTICULARS.sub("", reason)

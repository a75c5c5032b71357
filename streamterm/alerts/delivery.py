"""Sends each alert to every destination once, and no faster than its service allows."""

import hashlib
import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

from streamterm.alerts.announcer import FORGET_AFTER
from streamterm.errors import StreamtermError, Unavailable
from streamterm.models.alerts import Alert
from streamterm.store.protocol import Store

log = logging.getLogger(__name__)

MOST_REFUSALS: Final = 5
"""The number of refusals in a row that ends delivery, since content cannot be their cause."""
_RECEIPTS: Final = "receipts"
_RECEIPTS_KEPT: Final = 200


class RetryLater(Unavailable):
    """The service cannot take a post now. It may have said how long to wait."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Refused(StreamtermError):
    """The service will never take this alert, though it may take the next."""


@dataclass(frozen=True)
class Destination:
    """A destination is a webhook, a chat, a mailbox or a topic."""

    name: str
    """Its name in logs and error messages, which holds no secret."""
    address: str = field(repr=False)
    """Its identity, such as its URL. Only a digest of this is stored."""
    post: Callable[[Alert], None] = field(repr=False)
    """Sends one alert. Raises Unavailable if a retry may work, or Refused to skip this alert."""
    gap_seconds: float = 0
    """The least time between two posts."""


def _audience(destinations: Sequence[Destination], domains: Iterable[str]) -> str:
    """Return a digest of the addresses and domains. Stores hold it, so it must not change."""
    addresses = sorted({destination.address for destination in destinations})
    who = addresses if len(addresses) > 1 else next(iter(addresses), None)
    return hashlib.sha256(repr((who, sorted(set(domains)))).encode()).hexdigest()[:16]


class Dispatcher:
    """Delivers alerts, and keeps receipts in the store of what each destination has had."""

    def __init__(
        self,
        destinations: Sequence[Destination],
        domains: Sequence[str],
        store: Store,
        stop: threading.Event,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.audience = _audience(destinations, domains)
        """The name under which the store remembers what these destinations have been told."""
        self._destinations = {
            _audience([destination], domains): destination for destination in destinations
        }
        self._store, self._stop, self._clock = store, stop, clock
        self._receipts: dict[str, dict[str, float]] = {}
        self._ready_at: dict[str, float] = {}
        self._refusals = Counter[str]()

    def send(self, alert: Alert) -> None:
        """Give the alert to each destination that lacks it. Call again after Unavailable."""
        failures: list[StreamtermError] = []
        for key in self._destinations:
            try:
                self._send_once(key, alert)
            except StreamtermError as error:
                failures.append(error)
        if failures:
            # A failure that waiting cannot mend goes first.
            raise min(failures, key=lambda error: isinstance(error, Unavailable))

    def _send_once(self, key: str, alert: Alert) -> None:
        if key not in self._receipts:
            self._receipts[key] = json.loads(self._store.notes(_RECEIPTS, [key]).get(key, b"{}"))
        receipts, news = self._receipts[key], _news_in(alert)
        now = alert.end.timestamp() if alert.end else 0
        if news in receipts and abs(now - receipts[news]) <= FORGET_AFTER.total_seconds():
            return
        self._post_or_skip(key, alert)
        # Memory first, so that an outage of the store cannot make this process send twice.
        receipts.pop(news, None)
        self._receipts[key] = dict([*receipts.items(), (news, now)][-_RECEIPTS_KEPT:])
        self._store.put_notes(_RECEIPTS, {key: json.dumps(self._receipts[key]).encode()})

    def _post_or_skip(self, key: str, alert: Alert) -> None:
        try:
            self._post_in_time(key, alert)
        except Refused as refusal:
            self._refusals[key] += 1
            if self._refusals[key] >= MOST_REFUSALS:
                raise StreamtermError(
                    f"{refusal} It has refused {MOST_REFUSALS} alerts in a row. "
                    "Check its URL, and the format that it expects."
                ) from None
            log.warning("%s It will not get this alert: %s.", refusal, alert.news)
        else:
            self._refusals[key] = 0

    def _post_in_time(self, key: str, alert: Alert) -> None:
        destination, now = self._destinations[key], self._clock()
        if (early := self._ready_at.get(key, now) - now) > 0 and self._stop.wait(early):
            raise Unavailable(f"{destination.name} has not had its turn yet.")
        pause = destination.gap_seconds
        try:
            destination.post(alert)
        except RetryLater as busy:
            pause = max(pause, busy.seconds)
            raise
        finally:
            self._ready_at[key] = self._clock() + pause


def _news_in(alert: Alert) -> str:
    """Return the key of an alert's receipt.

    After a restart in a later hour, the same news has another id, so its kind and story are used.
    A watched name can rightly be told again within a story, so there the id is used.
    """
    return f"{alert.kind} {alert.story}" if alert.story and alert.kind != "watched" else alert.id

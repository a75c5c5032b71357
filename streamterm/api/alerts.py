"""These methods of a monitor follow the lists as they are published, and raise alerts."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from streamterm.api import lazy
from streamterm.api.base import MonitorBase
from streamterm.errors import Unavailable
from streamterm.health import Retry
from streamterm.models.parts import Span
from streamterm.models.updates import TermList, Update
from streamterm.windows.view import View

if TYPE_CHECKING:
    from streamterm.models.alerts import Alert
    from streamterm.models.briefs import Watched


class AlertMethods(MonitorBase):
    """These are the methods behind the command `watch`."""

    def subscribe(self, *domains: str, stop: threading.Event | None = None) -> Iterator[Update]:
        """Yield the current updates, then each new one, until `stop` is set."""
        for updates in self._rounds(domains, stop or threading.Event()):
            yield from updates

    def announce(
        self,
        tell: "Callable[[Alert], None]",
        *domains: str,
        audience: str = "",
        limit: int | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Call `tell` with each alert until `stop` is set, and again if it raises Unavailable.

        The store remembers what each audience has been told.
        """
        if self.settings.kafka and self.settings.watchlist:
            self.settings.require_explicit_store()
        stop, subscription = stop or threading.Event(), self._subscription(domains, limit)
        store, timezone = self.store(create=bool(self.settings.kafka)), self.settings.timezone
        announcer = lazy.announcer.Announcer(tell, subscription.per_day, timezone, store, audience)
        retry, lists = Retry("Announcing", self.health, stop), dict[str, TermList]()
        for updates in self._rounds(domains, stop):
            lists |= {update.domain: update.rising for update in updates}
            with suppress(Unavailable):  # raised only by an outage that outlasts `stop`
                retry.persist(
                    partial(subscription.announce, announcer, [*lists.values()], self._spikes)
                )

    def replay(
        self, first: date | str, last: date | str, *domains: str, limit: int | None = None
    ) -> "Iterator[Alert]":
        """Yield the alerts that those days would have given, and mark nothing as told."""
        self._named(domains)
        days = (date.fromisoformat(day) if isinstance(day, str) else day for day in (first, last))
        view = View(self.store(), self.settings)
        return lazy.alerting.replay(view, self._subscription(domains, limit), *days)

    def _subscription(
        self, domains: Sequence[str], limit: int | None
    ) -> "lazy.alerting.Subscription":
        return lazy.alerting.Subscription(domains, self.settings.alerts_per_day, limit)

    def _spikes(self, span: Span, domains: Sequence[str]) -> "list[Watched]":
        if not self.settings.watchlist:
            return []
        return self._answer(
            lambda _: self._scorer().watchlist.figures(span, domains, only_spikes=True)
        )

    def _rounds(self, domains: Sequence[str], stop: threading.Event) -> Iterator[list[Update]]:
        """Yield the updates of each scoring together, from Kafka or else from the store."""
        settings = self.settings
        with ExitStack() as opened:
            if settings.kafka:
                topic = lazy.compacted.CompactedTopic(settings, settings.terms_topic, publish=False)
                records = opened.enter_context(closing(topic)).last_records
            else:
                records = lazy.subscribers.stored_records(self.store())
            rounds = lazy.subscribers.follow(records, domains, self.health, stop)
            yield from lazy.muting.muted(rounds, settings) if settings.blocklist else rounds

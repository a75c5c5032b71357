"""These methods of a monitor take documents in, count them and publish their lists."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from streamterm.api import lazy
from streamterm.api.base import MonitorBase
from streamterm.models.documents import Document, Rejection
from streamterm.settings import Source

log = logging.getLogger(__package__)


class FeedingMethods(MonitorBase):
    """These are the methods behind the commands `feed`, `run`, `consume` and `score`."""

    def add(
        self, documents: "Iterable[Document | Mapping[str, Any]] | lazy.python.Frame"
    ) -> Counter[str]:
        """Feed documents, mappings or a DataFrame. A bad one is logged, and tallied `rejected`."""
        if isinstance(documents, Document | Mapping | str):
            raise TypeError("add takes several documents. Put one in a list.")
        return self.feed(lazy.python.read_objects(documents, self.settings))

    def feed(self, records: Iterable[Document | Rejection], *, processes: int = 1) -> Counter[str]:
        """Send what `sources.read` yields to Kafka. With no Kafka, count and score it."""
        tallies = self.ingester.take(records, processes)
        if not self.settings.kafka:
            self._publisher.publish_unless_scored()
        return tallies

    def stream(
        self, records: Iterable[Document | Rejection], *, stop: threading.Event
    ) -> Counter[str]:
        """Feed records that come slowly, and publish the lists meanwhile."""
        ingester = self.ingester
        if self.settings.kafka:
            return ingester.stream(records, stop)
        tallies: Counter[str] = Counter()
        lazy.threads.run_in_threads(
            stop,
            lambda: tallies.update(ingester.stream(records, stop)),
            lambda: self.score(stop=stop),
        )
        self._publisher.publish_unless_scored()
        return tallies

    def poll(self, sources: Sequence[Source], *, stop: threading.Event) -> None:
        """Read each source at its interval and feed what is new, until `stop` is set."""
        self.ingester.poll(sources, stop)

    def consume(
        self,
        *,
        stop: threading.Event | None = None,
        drain: bool = False,
        domain: str | None = None,
        rewind: Sequence[str] = (),
    ) -> dict[str, Counter[str]]:
        """Count from Kafka, and return each topic's `accepted`, `rejected` and `tombstones`.

        `domain` is for records that name none. The topics in `rewind` are read from their starts.
        """
        self.settings.require_kafka()
        self.settings.require_explicit_store()
        committer = lazy.committer.Committer(self.store(create=True), self.settings)
        with closing(lazy.log.DocumentLog(self.settings)) as source:
            consumer = lazy.consumer.Consumer(source, committer, self.settings, self.health, domain)
            consumer.rewind(rewind)
            log.info("Counting documents from %s.", ", ".join(self.settings.documents_topics))
            consumer.run(stop or threading.Event(), drain)
        return dict(consumer.outcomes)

    def score(self, *, stop: threading.Event | None = None, once: bool = False) -> None:
        """Publish each domain's lists as they change, until `stop` is set, or only `once`."""
        (self._publisher.run_once if once else self._publisher.run)(stop or threading.Event())

    @cached_property
    def ingester(self) -> "lazy.ingestion.Ingester":
        """Return what sends documents to Kafka, or counts them into the store if there is none."""
        ingester = lazy.ingestion.Ingester(
            lambda: self.store(create=True), self.settings, self.health
        )
        return self._opened.enter_context(closing(ingester))

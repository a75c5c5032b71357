"""Counting and scoring in memory, with none of the publishing around them."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from streamterm.counting.committer import Counting
from streamterm.counting.embedded import add_chunks
from streamterm.query.scorer import Scorer
from streamterm.settings import Settings
from streamterm.sources.records import to_document
from streamterm.store.sqlite import SqliteStore

START = datetime(2024, 4, 1, tzinfo=UTC)


class Memory:
    def __init__(self, **settings):
        self.settings = Settings(timezone="UTC", **settings)
        self.store = SqliteStore(Path(":memory:"), "test", self.settings.analysis, create=True)
        self.tallies, self._ids = Counter(), count()
        self._scorer = Scorer(self.store, self.settings)

    def add(self, *records, **shared):
        """Each record is a text or a dict. `day` counts from START."""
        documents = []
        for record in records:
            fields = {"domain": "news", "id": next(self._ids), "day": 0, **shared}
            fields |= {"text": record} if isinstance(record, str) else record
            fields.setdefault("time", str(START + timedelta(days=fields["day"])))
            documents.append(to_document(fields, self.settings))
        self.tallies += add_chunks([documents], Counting(self.store, self.settings))
        return self

    @property
    def scorer(self):
        self._scorer.refresh()
        return self._scorer

    def top(self, domain="news", **options):
        return {e.term: e for e in self.scorer.top([domain], **options)[0].terms}

    def rising(self, domain="news", **options):
        return {e.term: e for e in self.scorer.rising([domain], **options)[0].terms}

    def counts(self, table, domain="news"):
        return dict(self.scorer.counts(domain, table, None))

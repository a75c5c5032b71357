"""Holds what a monitor's methods share: its settings, its store and the checks of arguments."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self, TypeVar

from streamterm.api import lazy
from streamterm.errors import StreamtermError
from streamterm.health import Health
from streamterm.lists.published import read_current
from streamterm.models.documents import OVERALL
from streamterm.models.updates import Method, Update
from streamterm.settings import load_settings
from streamterm.store import open_store
from streamterm.store.protocol import Store
from streamterm.windows.view import View

T = TypeVar("T")

_FEW_DOMAINS = 8


class MonitorBase:
    """This holds a monitor's settings, and opens the store and Kafka when they are first needed."""

    def __init__(self, **settings: Any) -> None:
        self.settings = load_settings(**settings)
        self.health = Health()
        self._opened = ExitStack()
        self._store_lock, self._query_lock = threading.Lock(), threading.Lock()
        self._store: Store | None = None
        self._own_scorer: lazy.scorer.Scorer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store and any connections to Kafka."""
        self._opened.close()

    def store(self, *, create: bool = False) -> Store:
        """Return the store, which the first call opens. Only `create` makes a missing one."""
        with self._store_lock:
            if self._store is None:
                opened = open_store(self.settings, create=create)
                self._store = self._opened.enter_context(closing(opened))
            return self._store

    def require_domains(self, domains: Sequence[str]) -> list[str]:
        """Return those domains, or all if none is named. An unknown one raises StreamtermError."""
        known = self.store().domains()
        for name in domains:
            if name not in known:
                raise StreamtermError(f"There is no domain {name}. {_suggest(name, known)}")
        return list(dict.fromkeys(domains or known))

    def _named(self, domains: Sequence[str]) -> list[str]:
        """Return the domains that were named, or none if all are meant."""
        return self.require_domains(domains) if domains and OVERALL not in domains else []

    def _if_set(self, setting: str) -> Any:
        """Return a setting that the user gave, or None for one that is at its default."""
        is_set = setting in self.settings.model_fields_set
        return getattr(self.settings, setting) if is_set else None

    def _published(
        self, domains: list[str], method: Method | None, limit: int | None
    ) -> list[Update]:
        """Return the published lists if they are current and answer the question, or else none.

        A `method` or a `limit` of None accepts whichever the scorer used.
        """
        stamp, updates = read_current(self.store(), self.settings, domains) or (None, [])
        fits = stamp and method in (None, stamp.method) and (limit or 0) <= stamp.limit
        return updates if fits else []

    def _answer(self, question: Callable[[View], T]) -> T:
        """Ask a question of an up-to-date view of the store, one thread at a time."""
        with self._query_lock:
            return self._view.answer(lambda: question(self._view))

    @cached_property
    def _view(self) -> View:
        return View(self.store(), self.settings)

    def _scorer(self) -> "lazy.scorer.Scorer":
        self._own_scorer = self._own_scorer or lazy.scorer.Scorer(self._view)
        return self._own_scorer

    @cached_property
    def _publisher(self) -> "lazy.publisher.Publisher":
        if self.settings.kafka:
            self.settings.require_explicit_store()
        topic = self._topic(self.settings.terms_topic)
        store = self.store(create=bool(topic))
        return lazy.publisher.Publisher(store, topic, self.settings, self.health)

    def _topic(self, name: str) -> "lazy.compacted.CompactedTopic | None":
        """Open a topic to publish to, or return None if there is no Kafka."""
        if not self.settings.kafka:
            return None
        topic = lazy.compacted.CompactedTopic(self.settings, name, publish=True)
        return self._opened.enter_context(closing(topic))


def check_bounds(window: timedelta | None, limit: int | None = None) -> None:
    """Raise ValueError for a window or a limit that is not positive."""
    if window is not None and not (isinstance(window, timedelta) and window > timedelta(0)):
        raise ValueError("window must be a positive timedelta.")
    if limit is not None and limit < 1:
        raise ValueError("limit must be 1 or more.")


def _suggest(name: str, known: Sequence[str]) -> str:
    folded = {domain.casefold(): domain for domain in known}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]}?"
    if 0 < len(known) <= _FEW_DOMAINS:
        return f"Choose from {', '.join(known)}."
    return "See `streamterm status`."

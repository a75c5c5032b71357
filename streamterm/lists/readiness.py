"""Does in the background what a server's next query would otherwise wait for."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from streamterm.errors import StreamtermError
from streamterm.lists.scorer import Scorer
from streamterm.models.parts import Span
from streamterm.search.coverage import coverage
from streamterm.search.index import TextIndex
from streamterm.search.searcher import Searcher
from streamterm.settings import Settings
from streamterm.store.protocol import Store
from streamterm.threads import run_in_threads
from streamterm.windows.view import View

BUSY_SHARE: Final = 0.1
"""Keeping the latest window current takes at most about this share of the time."""


def keep_ready(
    store: Callable[[], Store],
    settings: Settings,
    with_searcher: Callable[[Callable[[Searcher], object]], object],
    with_scorer: Callable[[Callable[[Scorer], object]], object],
    stop: threading.Event,
) -> None:
    """Keep the text index, a searcher and the latest window current, until `stop` is set."""

    def keep_index() -> None:
        while not stop.is_set():
            with suppress(StreamtermError):  # the store may not be there yet
                TextIndex(View(store(), settings)).keep_current(stop)
            stop.wait(1)

    def keep_window() -> None:
        while not stop.is_set():
            began = time.monotonic()
            with suppress(StreamtermError):  # a query will report it
                # A search of no time loads the word lists and opens the shards.
                with_searcher(
                    lambda searcher: coverage(searcher, "words OR 词语", [], Span(0, 0), [])
                )
                with_scorer(Scorer.keep_latest)
            stop.wait(max(2, (time.monotonic() - began) / BUSY_SHARE))

    run_in_threads(stop, keep_index, keep_window)

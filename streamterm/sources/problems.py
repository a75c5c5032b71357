"""Defines what can go wrong in reading: a bad record, a bad source, or a doubt worth a notice."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

FURTHER_PAGES = "A reply has further pages, which were not read"
_MOST_KINDS = 20


class BadRecord(ValueError):
    """A record is not a document. The message is the reason."""


class BadSource(ValueError):
    """A file or response cannot be read any further. The message is the reason."""


class NotRecords(BadSource):
    """A server has answered with one page or text, where records were expected."""


@contextmanager
def os_errors_as_bad_source() -> Iterator[None]:
    """Turn an error of the operating system, such as a missing file, into BadSource."""
    try:
        yield
    except OSError as error:
        raise BadSource((error.strerror or str(error)).lower()) from None


class Notices:
    """Gathers notices by kind, so that a million rows make one line. Thread-safe."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._lock = threading.Lock()

    def add(self, kind: str, example: str = "") -> None:
        """Note one document. The first `{}` in `kind` stands for their number."""
        with self._lock:
            if kind in self._examples or len(self._examples) < _MOST_KINDS:
                self._counts[kind] += 1
                self._examples.setdefault(kind, example)

    def discard(self, kind: str) -> None:
        """Take back the notices of one kind."""
        with self._lock:
            del self._counts[kind]

    def take(self) -> list[str]:
        """Return a sentence for each kind that was noted since the last call."""
        with self._lock:
            counts, self._counts = self._counts, Counter()
            examples, self._examples = self._examples, {}
        return [
            kind.replace("{}", f"{number:,} document{'s' * (number != 1)}", 1)
            + (f" ({examples[kind]})." if examples[kind] else ".")
            for kind, number in counts.items()
        ]

    def log(self, source: str) -> None:
        """Log what `take` returns, as warnings about a source."""
        for sentence in self.take():
            log.warning("%s: %s", source, sentence)

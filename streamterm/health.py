"""Tracks how a long-running process is doing, and retries its work through an outage."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Final, TypeVar

from streamterm.durations import backoff
from streamterm.errors import Unavailable
from streamterm.models.partitions import Partition

log = logging.getLogger(__name__)

Result = TypeVar("Result")

STALL_SECONDS: Final = 120.0
FIRST_PAUSE: Final = timedelta(milliseconds=250)
LONGEST_PAUSE: Final = timedelta(seconds=10)


@dataclass
class Health:
    """This holds a process's figures. The loops write them, and the metrics server reads them."""

    tallies: Counter[str] = field(default_factory=Counter)
    lag: dict[Partition, int] = field(default_factory=dict)
    waiting_since: dict[Partition, float] = field(default_factory=dict)
    """For each partition with lag, when its offset last moved."""
    scoring_seconds: float | None = None
    scored_at: float | None = None
    """When the published lists were last known to be current."""
    outages: dict[str, str] = field(default_factory=dict)

    def problems(self) -> list[str]:
        """Return a sentence for each outage and each stalled partition, or none if all is well."""
        return [
            *self.outages.copy().values(),
            *(
                f"Partition {partition} has lag and makes no progress."
                for partition, since in self.waiting_since.copy().items()
                if time.time() - since > STALL_SECONDS
            ),
        ]


class Retry:
    """Retries one kind of work with backoff. An outage is logged as it begins and as it ends."""

    def __init__(self, work: str, health: Health, stop: threading.Event) -> None:
        self._work, self._outages, self._stop = work, health.outages, stop
        self._failures = 0

    def wait(self, error: Unavailable) -> None:
        """Note an outage, and pause for longer after each failure in a row."""
        if self._work not in self._outages:
            log.warning("%s is waiting. %s", self._work, error)
        self._outages[self._work] = str(error)
        self._failures += 1
        self._stop.wait(backoff(self._failures, FIRST_PAUSE, LONGEST_PAUSE).total_seconds())

    def recovered(self) -> None:
        """Note that the work has succeeded, which ends any outage."""
        if self._outages.pop(self._work, None):
            log.info("%s has resumed.", self._work)
        self._failures = 0

    def persist(self, attempt: Callable[[], Result]) -> Result:
        """Try until it works. Raises Unavailable only if it is told to stop meanwhile."""
        while True:
            try:
                result = attempt()
            except Unavailable as error:
                self.wait(error)
                if self._stop.is_set():
                    raise
            else:
                self.recovered()
                return result

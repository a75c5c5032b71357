"""Following the published lists, on the output topic or in the store."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Final

from pydantic import ValidationError

from streamterm.errors import Unavailable
from streamterm.health import Health, Retry
from streamterm.models.documents import OVERALL
from streamterm.models.updates import Update
from streamterm.publishing.published import LISTS, STAMP, read_stamp
from streamterm.store.protocol import Store

log = logging.getLogger(__name__)

PAUSE_SECONDS: Final = 0.25


def follow(
    last_records: Callable[[], dict[str, bytes]],
    domains: Sequence[str],
    health: Health,
    stop: threading.Event,
) -> Iterator[Update]:
    """The current state, then each change. A slow reader skips to the newest."""
    retry, seen = Retry("Watching", health, stop), dict[str, bytes]()
    with suppress(Unavailable):  # raised only by an outage that outlasts `stop`
        while not stop.is_set():
            records = retry.persist(last_records)
            # The overall list last, so that a story is first met in a domain that has it.
            for domain in sorted(records, key=lambda name: (name == OVERALL, name)):
                record = records[domain]
                if record != seen.get(domain) and (domain in domains or not domains):
                    try:
                        update = Update.model_validate_json(record)
                    except ValidationError:
                        log.warning("Skipped a record for %s that is not an update.", domain)
                        continue
                    health.scored_at = max(health.scored_at or 0, update.scored_at.timestamp())
                    yield update
            seen = records
            stop.wait(PAUSE_SECONDS)


def stored_records(store: Store) -> Callable[[], dict[str, bytes]]:
    """Reads the lists again only when the scorer's stamp says that they differ."""
    digests: dict[str, str] | None = None
    records: dict[str, bytes] = {}

    def last_records() -> dict[str, bytes]:
        nonlocal digests, records
        if (stamp := read_stamp(store)) and stamp.digests != digests:
            records = {name: data for name, data in store.notes(LISTS).items() if name != STAMP}
            digests = stamp.digests
        return records

    return last_records

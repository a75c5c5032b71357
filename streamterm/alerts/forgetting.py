"""Takes what a correction has removed out of what is kept about alerts."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Final

from pydantic import ValidationError

from streamterm.alerts.announcer import read_told
from streamterm.errors import StreamtermError
from streamterm.models.alerts import Alert
from streamterm.models.parts import HOUR
from streamterm.models.updates import Headline
from streamterm.store.snapshot import read_blocks
from streamterm.windows.view import View

log = logging.getLogger(__name__)

TOPICS: Final = "alert topics"
"""The kind of note that is named after a topic with alerts.

During a correction, it has the epoch before, and how many stored documents each alert quoted then.
So one that is run again after a kill still knows, and alerts of expired documents stay.
"""


@contextmanager
def withdrawing_alerts(view: View) -> Iterator[None]:
    """Around a correction, delete from their topics the alerts that quote what it takes out."""
    store = view.store
    # Version 0.2 kept the headlines that it had told, and reading replaces them with digests.
    for kind in store.note_kinds():
        if kind.startswith("told:"):
            read_told(store, kind.removeprefix("told:"))
    for name in store.notes(TOPICS):
        with suppress(StreamtermError):  # it must not stop the correction, and is reported below
            _review(view, name, is_last=False)
    yield
    for name in store.notes(TOPICS):
        try:
            _review(view, name, is_last=True)
        except StreamtermError as error:
            log.error("Alerts on the topic %s may still quote those documents. %s", name, error)


def _review(view: View, name: str, *, is_last: bool) -> None:
    """Delete a topic's alerts that have lost a document since they were noted, and note all."""
    from streamterm.kafka.compacted import CompactedTopic
    from streamterm.kafka.topics import MissingTopic, Topics

    store, settings = view.store, view.settings
    settings.require_kafka()
    with closing(Topics(settings)) as topics:
        try:
            topics.extent(name)
        except MissingTopic:
            return
    with closing(CompactedTopic(settings, name, publish=True)) as topic:
        quoted = _headlines(topic.last_records())
        now = view.answer(lambda: _count_stored(view, quoted))
        noted = json.loads(store.notes(TOPICS, [name])[name])
        if noted and noted["epoch"] != view.epoch:
            # An alert that was not noted has been sent while the correction ran.
            before = {key: len(quoted[key]) for key in quoted} | noted["stored"]
            topic.send({key: None for key in now if now[key] < before[key]})
    noted = {} if is_last else {"epoch": view.epoch, "stored": now}
    store.put_notes(TOPICS, {name: json.dumps(noted).encode()})


def _headlines(records: Mapping[str, bytes]) -> dict[str, set[Headline]]:
    quoted = {}
    for key, record in records.items():
        with suppress(ValidationError):  # not an alert
            quoted[key] = set(Alert.model_validate_json(record).headlines)
    return quoted


def _count_stored(view: View, quoted: Mapping[str, set[Headline]]) -> dict[str, int]:
    """Return how many of each alert's headlines are those of stored documents."""
    wanted = {headline for headlines in quoted.values() for headline in headlines}
    titles = {headline.title for headline in wanted}
    hours = {headline.time.timestamp() // HOUR for headline in wanted if headline.time}
    parts = [part for part in view.snapshot.parts if part.hour in hours]
    stored = {
        Headline.of(title, block.urls[place], block.sources[place], int(block.times[place]))
        for part, block in read_blocks(view.store, parts)
        for place in range(part.stored)
        if (title := block.heading(place)) in titles
    }
    return {key: len(stored.intersection(headlines)) for key, headlines in quoted.items()}

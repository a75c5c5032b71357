"""`forget`, `reset` and `recount`, from the user's request to a store that is settled again."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from streamterm.counting.marks import forgotten_names, marks_for, marks_undone
from streamterm.counting.selection import Selection
from streamterm.maintenance.recount import begin_recount, due_for_recount
from streamterm.maintenance.removal import remove, settled_rules, when_free
from streamterm.maintenance.upkeep import Upkeep
from streamterm.models.rules import Removal
from streamterm.settings import BadSetting
from streamterm.store.protocol import SOURCES
from streamterm.windows.segment_reader import SegmentReader
from streamterm.windows.view import View

if TYPE_CHECKING:
    from streamterm.kafka.compacted import CompactedTopic


def forget(
    view: View, topic: "CompactedTopic | None", selection: Selection, confirm: Callable[[int], bool]
) -> int:
    """Take the selected documents out and keep them out, if their number is confirmed."""
    store = view.store
    _require_topic_if_consumed(view, topic)
    when_free(lambda: settled_rules(store))

    marks, number = view.answer(
        lambda: marks_for(store, selection.documents(store, view.snapshot, forgotten_names(store)))
    )
    if not (number and confirm(number)):
        return 0
    _apply(view, topic, marks)
    settle(view)
    return number


def unforget(view: View, topic: "CompactedTopic | None", selection: Selection) -> int:
    """Let the selected documents in again, should they be fed. Returns how many they are."""
    _require_topic_if_consumed(view, topic)
    marks, number = marks_undone(view.store, selection)
    if marks:
        _apply(view, topic, marks)
        _poll_again(view)
    return number


def reset(view: View, domain: str | None) -> None:
    """Take out one domain, or everything. It leaves no marks, so feeding again counts."""
    when_free(lambda: remove(view.store, Removal(everything=domain is None, domain=domain)))
    _poll_again(view)
    settle(view)


def recount(view: View) -> int:
    """Count the stored documents again under the view's settings, and return how many they are."""
    begin_recount(view.store, view.settings)
    settle(view)
    return sum(part.documents - part.shared for part in view.snapshot.parts if part.stored)


def settle(view: View) -> None:
    """Return once the counters and the summaries agree with the documents."""
    view.refresh()
    upkeep = Upkeep(SegmentReader(view))
    while True:
        # This process may not have the retention of the one that scores.
        upkeep.run(time.time(), expire=False)
        view.refresh()
        snapshot = view.snapshot
        if not (
            due_for_recount(snapshot, view.rules) or any(map(snapshot.is_stale, snapshot.summaries))
        ):
            return
        time.sleep(0.2)


def _apply(view: View, topic: "CompactedTopic | None", marks: Mapping[str, bytes | None]) -> None:
    """Kafka gets the marks first, since a store that is lost is filled again from there."""
    end = None
    if topic:
        topic.send(marks)
        marks, end = topic.last_changes(), topic.end

    def apply() -> None:
        if end is None or settled_rules(view.store)[1].marks_read != end:  # a consumer may be first
            remove(view.store, Removal(marked=True), marks, end)

    when_free(apply)


def _require_topic_if_consumed(view: View, topic: "CompactedTopic | None") -> None:
    if topic is None and view.store.offsets():
        raise BadSetting(
            "This store is filled from Kafka, which must know what is forgotten. "
            "Name it with --kafka or STREAMTERM_KAFKA."
        )


def _poll_again(view: View) -> None:
    """Make polled sources send what they have sent before."""
    view.store.put_notes(SOURCES, dict.fromkeys(view.store.notes(SOURCES)))

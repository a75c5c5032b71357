"""Takes documents out of the store, and leaves it as if they had never come.

1. A fence notes what is to go. From then on no commit is taken, and no part is merged.
2. The documents that are to go are found, and those that they had suppressed are decided again.
3. A second fence notes the fingerprints that change hands.
4. Each part that differs is rebuilt from its documents, and committed whole.
5. A last fence clears the note.

Steps 2 to 5 give the same result from any point. So after a crash, whichever process next needs
the store finishes the work.
"""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Final, TypeVar

from more_itertools import chunked

from streamterm.counting.building import rebuild_batches, rebuilt
from streamterm.counting.marks import FORGOTTEN, is_marked
from streamterm.counting.rejections import clear_rejections
from streamterm.errors import Unavailable
from streamterm.maintenance.replay import Replay, find_orphans
from streamterm.models.documents import is_from
from streamterm.models.parts import Part
from streamterm.models.rules import Removal, Rules
from streamterm.store.leases import Lease
from streamterm.store.protocol import SAVED, STORIES, Change, Outcome, Store
from streamterm.store.snapshot import Outdated, Snapshot, read_blocks, read_ledgers, read_stored

log = logging.getLogger(__name__)

T = TypeVar("T")

_MARKS_AT_ONCE: Final = 2000


class Busy(Unavailable):
    """Another process is taking documents out."""

    def __init__(self) -> None:
        super().__init__("Documents are being taken out of the store.")


def when_free(attempt: Callable[[], T]) -> T:
    """Try until no other process is taking documents out."""
    has_said = False
    while True:
        try:
            return attempt()
        except Busy as error:
            if not has_said:
                log.info("Waiting. %s", error)
            has_said = True
            time.sleep(0.2)


def settled_rules(store: Store) -> tuple[str, Rules]:
    """Return the epoch and the rules, once any removal that was left half done is finished."""
    while (epoch_and_rules := store.rules())[1].removal:
        remove(store, None)
    return epoch_and_rules


def remove(
    store: Store,
    removal: Removal | None,
    marks: Mapping[str, bytes | None] | None = None,
    marks_read: str | None = None,
) -> None:
    """Finish any removal that is under way, then store the marks and do this one.

    `marks_read` is noted at the end. Raises Busy if another process is at work.
    """
    lease = Lease(store, "removal")
    if not lease.hold():
        raise Busy
    try:
        epoch, rules = store.rules()
        if rules.removal:
            epoch, rules = _carry_out(store, lease, epoch, rules, None)
        if removal:
            for batch in chunked((marks or {}).items(), _MARKS_AT_ONCE):
                store.put_notes(FORGOTTEN, dict(batch))
                lease.keep()
            rules = rules._replace(removal=removal, has_marks=rules.has_marks or bool(marks))
            _carry_out(store, lease, epoch, rules, marks_read, marks)
    except Outdated:
        raise Busy from None  # another process took over, or the store was rolled back
    finally:
        lease.release()


def _carry_out(
    store: Store,
    lease: Lease,
    epoch: str,
    rules: Rules,
    marks_read: str | None,
    marks: Mapping[str, bytes | None] | None = None,
) -> tuple[str, Rules]:
    epoch = _fence(store, epoch, rules)
    removal, replaced = rules.removal or Removal(), set[str]()
    stored_marks = store.notes(FORGOTTEN) if removal.marked else {}
    if any(stored_marks.get(mark) != note for mark, note in (marks or {}).items()):
        raise Outdated
    if removal.everything:
        replaced = {part.id for part in store.index()}
        store.clear(epoch)
        clear_rejections(store)
        rules = rules._replace(analysis=None, tagger=None, dictionary=(), migrated=False)
    else:
        snapshot = Snapshot.of(store)
        doomed = _doomed(store, lease, snapshot, removal, stored_marks)
        orphans = find_orphans(store, list(doomed), snapshot.parts, lease.keep)
        for part in (part for part in orphans if len(doomed[part]) < part.stored):
            log.error("The bucket (%s) is damaged, so all of one part of it goes.", part.bucket)
            doomed[part] = set(range(part.stored))
        replay = Replay(store, snapshot.parts, doomed, orphans, removal.unsettled, lease.keep)
        rules = rules._replace(removal=removal._replace(unsettled=tuple(replay.unsettled)))
        epoch = _fence(store, epoch, rules)
        for batch in rebuild_batches(list(dict.fromkeys([*replay.changed, *doomed]))):
            change = _rewrite(store, batch, doomed, orphans, replay, epoch, rules)
            if store.commit(change) != Outcome.COMMITTED:
                raise Outdated
            replaced.update(part.id for part in batch)
            lease.keep()
    if replaced:
        for kind in (SAVED, STORIES):  # they quote headlines, or are named after documents
            store.put_notes(kind, dict.fromkeys(store.notes(kind)))
    # A rollback may undo some of the commits. One that comes after this check undoes this fence.
    epoch = _fence(store, epoch, rules)
    if not replaced.isdisjoint(part.id for part in store.index()):
        raise Outdated
    rules = rules._replace(removal=None, marks_read=marks_read or rules.marks_read)
    return _fence(store, epoch, rules), rules


def _fence(store: Store, epoch: str, rules: Rules) -> str:
    if new := store.fence(epoch, rules):
        return new
    raise Outdated


def _doomed(
    store: Store, lease: Lease, snapshot: Snapshot, removal: Removal, marks: Mapping[str, bytes]
) -> dict[Part, set[int]]:
    """Return the places of the documents that are to go, in each part that has any."""
    doomed = {
        part: set(range(max(part.stored, 1)))
        for part in snapshot.parts
        if part.domain == removal.domain
    }
    for part, block in read_blocks(store, snapshot.parts if marks or removal.sources else []):
        lease.keep()
        for place in range(part.stored):
            if is_from(block.sources[place], block.urls[place], removal.sources) or (
                marks and is_marked(block.document(place, part.domain), marks)
            ):
                doomed.setdefault(part, set()).add(place)
    return doomed


def _rewrite(
    store: Store,
    parts: list[Part],
    doomed: Mapping[Part, set[int]],
    orphans: Mapping[Part, set[bytes]],
    replay: Replay,
    epoch: str,
    rules: Rules,
) -> Change:
    """Return the change that makes the parts what they would have been."""
    old_keys, new_keys, kept = list[bytes](), list[bytes](), {}
    for part, ledger in read_ledgers(store, parts):
        changed, gone = replay.changed.get(part, {}), doomed.get(part, ())
        old_keys += orphans.get(part, ())
        for place, entry in enumerate(ledger):
            if place in gone or place in changed:
                old_keys += entry.owned
        new_keys += (key for doc in changed.values() for key in doc.entry.owned)
        if len(gone) < part.stored:
            stored = enumerate(read_stored(store, part))
            kept[part] = [changed.get(place, doc) for place, doc in stored if place not in gone]
    return Change(
        epoch,
        added=rebuilt(kept, rules),
        removed=parts,
        overwritten={key: replay.values[key] for key in new_keys if key in replay.values},
        released=[key for key in old_keys if key not in replay.owned],
    )

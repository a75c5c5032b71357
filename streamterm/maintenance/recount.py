"""Counts stored documents again: all of them under new settings, or one part that is damaged."""

from collections.abc import Callable, Sequence

from streamterm.counting.building import rebuild_batches, rebuilt
from streamterm.counting.committer import with_settings
from streamterm.errors import Damaged, StreamtermError
from streamterm.maintenance.removal import remove, settled_rules, when_free
from streamterm.models.parts import COUNTERS, Part, State
from streamterm.models.rules import Removal, Rules
from streamterm.settings import Settings
from streamterm.store.protocol import NO_BLOBS, Change, Outcome, Store
from streamterm.store.snapshot import Snapshot, read_stored, report_loss


def begin_recount(store: Store, settings: Settings) -> None:
    """Make the settings the store's rules, and every part due to be counted again.

    Consumers go on meanwhile, under the new rules. If this process is killed, a scorer finishes.
    """
    if settings.exclude_sources:
        when_free(lambda: remove(store, Removal(sources=tuple(settings.exclude_sources))))
    while True:
        epoch, rules = when_free(lambda: settled_rules(store))
        lacks_documents = any(p.state != State.SUMMARY and not p.stored for p in store.index())
        if lacks_documents and rules.analysis not in (None, settings.analysis):
            raise StreamtermError(
                f'The store has counters of analysis = "{rules.analysis}" whose documents were not '
                "kept. Keep that analysis, or feed another namespace."
            )
        if store.fence(
            epoch, with_settings(rules, settings)._replace(generation=rules.generation + 1)
        ):
            return


def due_for_recount(snapshot: Snapshot, rules: Rules) -> list[Part]:
    """Return the parts that were counted before the last recount began."""
    return [p for p in snapshot.parts if p.generation < rules.generation and p.stored]


def recount_parts(
    store: Store,
    epoch: str,
    rules: Rules,
    parts: Sequence[Part],
    progress: Callable[[], None],
    *,
    restore: bool = False,
) -> None:
    """Make each part's counters again. A pruned part gets none, unless it is to `restore` them."""
    for batch in rebuild_batches(parts):
        progress()
        whole, lost = {}, []
        for part in batch:
            like = part._replace(state=State.SUMMARISED, blobs=(COUNTERS,)) if restore else part
            try:
                whole[like] = read_stored(store, part)
            except Damaged:
                report_loss(part)
                lost.append((part._replace(generation=rules.generation), NO_BLOBS))
        outcome = store.commit(Change(epoch, [*rebuilt(whole, rules), *lost], batch))
        # One part that has changed meanwhile must not hold back the others.
        for part in batch if outcome == Outcome.PARTS_DIFFER and batch[1:] else ():
            recount_parts(store, epoch, rules, [part], progress, restore=restore)

"""The published lists as the store keeps them. Light to import, so that `top` starts quickly."""

import time
from collections.abc import Sequence
from typing import Final

from pydantic import BaseModel
from xxhash import xxh3_64_hexdigest

from streamterm.models.updates import Method, Update
from streamterm.phrase_lists import PhraseLists
from streamterm.settings import Settings
from streamterm.store.protocol import Store

LISTS: Final = "lists"
"""The kind of note that holds each domain's update."""
STAMP: Final = ""
"""The name of the note that describes the others. No domain has it."""


class Stamp(BaseModel):
    """What the scorer last did."""

    at: float
    """The lists hold all that was counted before this time."""
    seconds: float
    """How long the last scoring of new counts took."""
    due: float
    """If it has not written another stamp by then, it has stopped."""
    revision: str
    blocklist: str
    """A digest of the blocklist and the aliases."""
    method: Method
    limit: int
    digests: dict[str, str]
    """Of the update of each domain that has documents, and of the overall one."""


def digest(data: bytes) -> str:
    """Return a short string that changes whenever the data does."""
    return xxh3_64_hexdigest(data)


def read_stamp(store: Store) -> Stamp | None:
    """Return what the scorer last did, or None if nothing has been published."""
    data = store.notes(LISTS, [STAMP]).get(STAMP)
    return Stamp.model_validate_json(data) if data else None


def read_updates(store: Store, domains: Sequence[str]) -> list[Update]:
    """Return what was last published for those domains, however long ago that was."""
    records = store.notes(LISTS, domains)
    return [Update.model_validate_json(records[name]) for name in domains if name in records]


def read_current(
    store: Store, settings: Settings, domains: Sequence[str]
) -> tuple[Stamp, list[Update]] | None:
    """Return the updates, unless they are stale and no scorer is about to replace them."""
    notes = store.notes(LISTS, [STAMP, *domains])  # in one read, so that they are of one moment
    if STAMP not in notes:
        return None
    stamp = Stamp.model_validate_json(notes[STAMP])
    if stamp.due < time.time() and stamp.revision != store.head().revision:
        return None
    # A reader with no blocklist or aliases of its own follows a running scorer's.
    follows = stamp.due >= time.time() and not (settings.blocklist or settings.aliases)
    own = PhraseLists.read(settings.blocklist, settings.aliases, None)
    if not follows and stamp.blocklist != own.for_lists():
        return None
    if any(stamp.digests.get(domain) != digest(notes.get(domain, b"")) for domain in domains):
        return None
    return stamp, [Update.model_validate_json(notes[domain]) for domain in domains]

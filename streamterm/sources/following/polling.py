"""Reads sources again and again, each on a thread of its own so that none holds up another."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from more_itertools import chunked
from pydantic import AwareDatetime, BaseModel, Field

from streamterm.durations import backoff
from streamterm.models.documents import Document, Parsed, Rejection, short_digest
from streamterm.settings import Settings, Source
from streamterm.sources.files import files_in, read_member
from streamterm.sources.following.tailing import QUIET_SECONDS, Bookmark, tail_file, until_damage
from streamterm.sources.locations import (
    as_configured,
    expand,
    is_opml,
    is_url,
    names_a_feed,
    place_of,
    public_name,
)
from streamterm.sources.problems import (
    FURTHER_PAGES,
    BadSource,
    NotRecords,
    os_errors_as_bad_source,
)
from streamterm.sources.records import RecordOrigin

log = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 500
_LONGEST_BACKOFF = timedelta(hours=1)
_REMEMBERED = 2000


class SourceState(BaseModel):
    """This holds what `status` shows of a source, and what a restart needs."""

    name: str
    domain: str | None = None
    last_success: AwareDatetime | None = None
    last_error: str | None = None
    """It is kept after a later success; `failures` says whether it still stands."""
    last_error_at: AwareDatetime | None = None
    failures: int = 0
    """The number of polls in a row that have failed."""
    not_before: AwareDatetime | None = None
    """The time until which the server's Retry-After asks for no request."""
    reading: str = ""
    """A digest of the settings under which `validators` hold."""
    validators: dict[str, str] = Field(default_factory=dict)
    seen: list[str] = Field(default_factory=list, repr=False)
    """Digests of the last response's records, so that no article is fetched or reported again."""
    has_records: bool = False
    """Whether it has answered with a feed or other records, so that a page is now a failure."""
    bookmarks: dict[str, Bookmark] = Field(default_factory=dict, repr=False)
    """How far the files that changed last have been read."""


def follow(
    sources: Sequence[Source],
    settings: Settings,
    *,
    deliver: Callable[[list[Parsed]], None],
    load: Callable[[str], SourceState | None],
    save: Callable[[str, SourceState], None],
    stop: threading.Event,
) -> None:
    """Poll until `stop` is set. No callback is running, or is called, once this returns.

    `deliver` must return only when its documents are durable. If a callback raises, `stop` is set
    and this raises that too.
    """
    pollers, failures = {}, list[Exception]()
    for source in (as_configured(source, settings) for source in sources):
        for feed in expand(source):
            key = short_digest(f"{place_of(feed.location)}\0{feed.domain}")
            origin = RecordOrigin(
                public_name(feed.location), settings, feed.domain, language=source.language
            )
            is_feed = is_opml(source.location) or names_a_feed(feed.location)
            callbacks = deliver, partial(load, key), partial(save, key)
            pollers[key] = _Poller(feed, origin, is_feed, stop, failures, *callbacks)
    for poller in pollers.values():
        # Daemons, so that stopping does not wait for a server that is silent.
        threading.Thread(target=poller.run, name="source", daemon=True).start()
    try:
        stop.wait()
    finally:
        stop.set()
    for poller in pollers.values():
        with poller.calling:
            pass
    if failures:
        raise failures[0]


def _digest(record: Parsed) -> str:
    """Return the hash that `SourceState.seen` keeps. It is stored, so it must not change."""
    return (
        record.digest
        if isinstance(record, Rejection)
        else short_digest(record.model_dump_json(exclude={"language", "feed_language"}))
    )


class _Interrupted(Exception):
    """It is time to stop, perhaps because a callback has failed."""


@dataclass
class _Poller:
    """Polls one address, file or folder."""

    source: Source
    origin: RecordOrigin
    is_feed: bool
    stop: threading.Event
    failures: list[Exception]
    deliver: Callable[[list[Parsed]], None]
    load: Callable[[], SourceState | None]
    save: Callable[[SourceState], None]

    def __post_init__(self) -> None:
        self.calling = threading.Lock()
        self._stamps: dict[Path, str] | None = None
        self._bookmarks: dict[str, Bookmark] = {}
        self._reported: set[str] = set()
        self._has_sent = self._is_new_row_held = False

    def run(self) -> None:
        with suppress(_Interrupted):
            while True:
                self.stop.wait(self._poll().total_seconds())

    def _call(self, callback: Callable[..., T], *arguments: object) -> T:
        with self.calling:
            try:
                if not self.stop.is_set():
                    return callback(*arguments)
            except Exception as error:
                self.failures.append(error)
                self.stop.set()
        raise _Interrupted

    def _poll(self) -> timedelta:
        """Poll once, and return the pause before the next."""
        name, settings = self.origin.name, self.origin.settings
        state = self._call(self.load) or SourceState(name=name, domain=self.source.domain)
        if state.not_before and (remaining := state.not_before - datetime.now(UTC)) > timedelta():
            return remaining
        # Other settings read the same bytes differently, so what was skipped may now count.
        if state.reading != (reading := short_digest(f"{settings.fields}{settings.time_format}")):
            state.reading, state.validators, state.bookmarks = reading, {}, {}
        try:
            if is_url(self.source.location):
                self._poll_url(state)
            else:
                with os_errors_as_bad_source():
                    self._poll_files(state)
        except _Interrupted:
            raise
        except BadSource as error:
            self._note_failure(state, str(error))
        except Exception as error:  # a fault in one source's parser must not end the others
            self._note_failure(state, f"it could not be read ({type(error).__name__})")
        else:
            if state.failures:
                log.info("%s can be read again.", name)
            state.last_success, state.failures, state.not_before = datetime.now(UTC), 0, None
        self._call(self.save, state)
        if self._has_sent:  # or each poll of an unchanged feed would say the same again
            self.origin.notices.log(name)
        self.origin.notices.take()
        pause = backoff(state.failures, self.source.every, _LONGEST_BACKOFF)
        if self._is_new_row_held:  # a new file is most often finished, so its last row comes soon
            pause = min(pause, timedelta(seconds=QUIET_SECONDS))
        self._has_sent = self._is_new_row_held = False
        return pause

    def _note_failure(self, state: SourceState, reason: str) -> None:
        if not state.failures or reason != state.last_error:
            log.warning("Cannot read %s: %s.", state.name, reason)
        state.last_error, state.last_error_at = reason, datetime.now(UTC)
        state.failures += 1

    def _poll_url(self, state: SourceState) -> None:
        from streamterm.sources.remote.fetching import FetchError, fetch
        from streamterm.sources.remote.responses import read_response

        allow_private = self.origin.settings.allow_private_links
        try:
            response = fetch(self.source.location, state.validators, allow_private=allow_private)
        except FetchError as error:
            if error.retry_after_seconds:
                state.not_before = datetime.now(UTC) + timedelta(seconds=error.retry_after_seconds)
            raise
        if response.body is None:
            return
        try:
            records = list(read_response(response, replace(self.origin, expects_records=True)))
            has_records = True
        except NotRecords:
            # A state that an earlier version saved shows it only by what it has seen.
            if self.is_feed or state.has_records or len(state.seen) > 1:
                raise
            records, has_records = list(read_response(response, self.origin)), False
        by_digest, seen = {_digest(record): record for record in reversed(records)}, set(state.seen)
        if not seen.isdisjoint(by_digest):  # this page reaches back to the last poll's
            self.origin.notices.discard(FURTHER_PAGES)
        self._send(record for digest, record in reversed(by_digest.items()) if digest not in seen)
        reasons = [record.reason for record in records if isinstance(record, Rejection)]
        if reasons and len(reasons) == len(records):
            raise BadSource(f"every record was rejected, the first for this: {reasons[0]}")
        state.validators, state.seen = response.validators, list(by_digest)[-_REMEMBERED:]
        state.has_records |= has_records

    def _poll_files(self, state: SourceState) -> None:
        root = Path(self.source.location)
        is_folder = root.is_dir()
        members = dict(files_in(root)) if is_folder else {root: None}
        stamps = {path: _stamp(path) for path in members}
        is_first = self._stamps is None
        if self._stamps is None:
            self._stamps, self._bookmarks = {}, dict(state.bookmarks)
        validators = {"files": short_digest(str(stamps))}
        if validators == state.validators:
            self._stamps = stamps
            return
        state.validators = {}
        try:
            for path, folder in members.items():
                if stamps[path] != self._stamps.get(path):
                    bookmark = self._tail(path, is_folder, folder, patient=not is_first)
                    self._stamps[path] = "" if bookmark.has_held else stamps[path]
        finally:
            names = set(map(_name, members))
            self._bookmarks = {n: bookmark for n, bookmark in self._bookmarks.items() if n in names}
            state.bookmarks = dict(list(self._bookmarks.items())[-_REMEMBERED:])
        self._stamps = {path: self._stamps[path] for path in members}
        if self._stamps == stamps:
            state.validators = validators

    def _tail(self, path: Path, is_member: bool, folder: str | None, patient: bool) -> Bookmark:
        """Send what a file has gained. Its bookmark moves only once that is delivered."""
        name, origin, damage = _name(path), self.origin, list[BadSource]()
        bookmark = self._bookmarks.get(name, Bookmark()).model_copy()
        read, is_new = partial(tail_file, bookmark=bookmark, patient=patient), not bookmark.size
        records = read_member(path, folder, origin, read) if is_member else read(path, origin)
        self._send(until_damage(records, damage))
        self._bookmarks.pop(name, None)  # so that those changed last are the ones remembered
        self._bookmarks[name] = bookmark
        self._is_new_row_held |= is_new and bookmark.has_held
        if damage:
            raise damage[0]
        return bookmark

    def _send(self, records: Iterable[Parsed]) -> None:
        """Deliver the records in batches, but each rejection only the first time that it is met."""
        records = (r for r in records if isinstance(r, Document) or r.digest not in self._reported)
        if self.source.full_text:
            from streamterm.sources.remote.responses import with_full_text

            records = (with_full_text(record, self.origin.settings) for record in records)
        # A fetched article goes at once, as the next may take a minute.
        for batch in chunked(records, 1 if self.source.full_text else _BATCH):
            self._call(self.deliver, batch)
            self._reported.update(r.digest for r in batch if isinstance(r, Rejection))
            self._has_sent = True


def _name(path: Path) -> str:
    return short_digest(str(path.absolute()))


def _stamp(path: Path) -> str:
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return "missing"

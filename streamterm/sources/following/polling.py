"""Reads sources again and again, each on a thread of its own so that none holds up another."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import AwareDatetime, BaseModel, Field
from xxhash import xxh3_64_hexdigest

from streamterm.durations import backoff
from streamterm.errors import Unavailable
from streamterm.models.documents import Document, Parsed, Rejection
from streamterm.settings import Settings, Source
from streamterm.sources.files import files_in, read_member, read_new
from streamterm.sources.following.tailing import Bookmark
from streamterm.sources.locations import (
    as_configured,
    expand,
    is_opml,
    is_url,
    names_a_feed,
    place_of,
    public_name,
)
from streamterm.sources.problems import BadSource, NotRecords
from streamterm.sources.records import Origin

log = logging.getLogger(__name__)

T = TypeVar("T")

_BATCH = 500
_LONGEST_BACKOFF = timedelta(hours=1)
_OUTAGE_PAUSE_SECONDS = 5
_REMEMBERED = 2000


class SourceState(BaseModel):
    """This holds what `status` shows of a source, and what a restart needs."""

    name: str
    domain: str | None = None
    last_success: AwareDatetime | None = None
    last_error: str | None = None
    """Kept after a later success; `failures` says whether it still stands."""
    last_error_at: AwareDatetime | None = None
    failures: int = 0
    """In a row."""
    not_before: AwareDatetime | None = None
    """The server's Retry-After."""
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

    `deliver` must return only when its documents are durable. If a callback raises Unavailable,
    the poll is tried again. If it raises anything else, `stop` is set and this raises that too.
    """
    sources = [as_configured(source, settings) for source in sources]
    expanded = {
        _key(feed): (feed, is_opml(source.location))
        for source in sources
        for feed in expand(source)
    }
    pollers = [
        _Poller(key, source, is_listed, settings, deliver, load, save, stop)
        for key, (source, is_listed) in expanded.items()
    ]
    for poller in pollers:
        # Daemons, so that stopping does not wait for a server that is silent.
        threading.Thread(target=poller.run, name="source", daemon=True).start()
    try:
        stop.wait()
    finally:
        stop.set()
    for poller in pollers:
        poller.finish()
    for poller in pollers:
        if poller.failure:
            raise poller.failure


def _key(source: Source) -> str:
    return _digest(f"{place_of(source.location)}\0{source.domain}")


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="replace"))


def _mark(record: Parsed) -> str:
    """Return the digest that `SourceState.seen` keeps. It is stored, so it must not change."""
    if isinstance(record, Rejection):
        return _digest(f"{record.where}\0{record.reason}")
    return _digest(record.model_dump_json())


class _Interrupted(Exception):
    """A callback failed, which is its `__cause__`; or, with no cause, it is time to stop."""


class _Poller:
    def __init__(
        self,
        key: str,
        source: Source,
        is_listed: bool,
        settings: Settings,
        deliver: Callable[[list[Parsed]], None],
        load: Callable[[str], SourceState | None],
        save: Callable[[str, SourceState], None],
        stop: threading.Event,
    ) -> None:
        self._key, self._source, self._stop = key, source, stop
        self._deliver, self._load, self._save = deliver, load, save
        self._origin = Origin(public_name(source.location), settings, source.domain)
        self._is_feed = is_listed or names_a_feed(source.location)
        self._calling = threading.Lock()
        self._stamps: dict[Path, str] | None = None
        self._bookmarks: dict[str, Bookmark] = {}
        self._reported: set[str] = set()
        self._has_sent = False
        # Other settings read the same bytes differently, so what was skipped may now count.
        self._reading = _digest(f"{settings.fields}{settings.time_format}")
        self.failure: BaseException | None = None

    def run(self) -> None:
        pause = 0.0
        while not self._stop.wait(pause):
            try:
                pause = self._poll().total_seconds()
            except _Interrupted as interruption:
                if isinstance(interruption.__cause__, Unavailable):
                    pause = _OUTAGE_PAUSE_SECONDS
                else:
                    self.failure = interruption.__cause__
                    self._stop.set()

    def finish(self) -> None:
        with self._calling:
            pass

    def _call(self, callback: Callable[..., T], *arguments: object) -> T:
        with self._calling:
            if self._stop.is_set():
                raise _Interrupted from None
            try:
                return callback(*arguments)
            except Exception as error:
                raise _Interrupted from error

    def _poll(self) -> timedelta:
        """Poll once, and return the pause before the next."""
        name = self._origin.name
        state = self._call(self._load, self._key) or SourceState(
            name=name, domain=self._source.domain
        )
        state = state.model_copy(deep=True)
        if state.not_before and (remaining := state.not_before - datetime.now(UTC)) > timedelta():
            return remaining
        if state.reading != self._reading:
            state.reading, state.validators, state.bookmarks = self._reading, {}, {}
        try:
            if is_url(self._source.location):
                self._poll_url(state)
            else:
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
        self._call(self._save, self._key, state)
        if self._has_sent:  # or each poll of an unchanged feed would say the same again
            self._origin.notices.log(name)
        self._origin.notices.take()
        self._has_sent = False
        return backoff(state.failures, self._source.every, _LONGEST_BACKOFF)

    def _note_failure(self, state: SourceState, reason: str) -> None:
        if not state.failures or reason != state.last_error:
            log.warning("Cannot read %s: %s.", state.name, reason)
        state.last_error, state.last_error_at = reason, datetime.now(UTC)
        state.failures += 1

    def _poll_url(self, state: SourceState) -> None:
        from streamterm.sources.remote.fetching import FetchError, fetch
        from streamterm.sources.remote.responses import read_response

        settings = self._origin.settings
        try:
            response = fetch(
                self._source.location, state.validators, allow_private=settings.allow_private_links
            )
        except FetchError as error:
            if error.retry_after_seconds:
                state.not_before = datetime.now(UTC) + timedelta(seconds=error.retry_after_seconds)
            raise
        if response.body is None:
            return
        try:
            origin = replace(self._origin, expects_records=True)
            found = list(read_response(response, origin))
            has_records = True
        except NotRecords:
            # A state that an earlier version saved shows it only by what it has seen.
            if self._is_feed or state.has_records or len(state.seen) > 1:
                raise
            found, has_records = list(read_response(response, self._origin)), False
        records = {_mark(r): r for r in reversed(found)}
        seen = set(state.seen)
        self._send(record for mark, record in reversed(records.items()) if mark not in seen)
        if (
            found
            and isinstance(found[0], Rejection)
            and not any(isinstance(r, Document) for r in found)
        ):
            raise BadSource(f"every record was rejected, the first for this: {found[0].reason}")
        state.validators, state.seen = response.validators, list(records)[-_REMEMBERED:]
        state.has_records |= has_records

    def _poll_files(self, state: SourceState) -> None:
        root = Path(self._source.location)
        is_folder = root.is_dir()
        members = dict(files_in(root)) if is_folder else {root: None}
        stamps = {path: _stamp(path) for path in members}
        is_first = self._stamps is None
        if self._stamps is None:
            self._stamps, self._bookmarks = {}, dict(state.bookmarks)
        validators = {"files": _digest(str(stamps))}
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
            self._bookmarks = {n: one for n, one in self._bookmarks.items() if n in names}
            state.bookmarks = dict(list(self._bookmarks.items())[-_REMEMBERED:])
        self._stamps = {path: self._stamps[path] for path in members}
        if self._stamps == stamps:
            state.validators = validators

    def _tail(self, path: Path, is_member: bool, folder: str | None, patient: bool) -> Bookmark:
        """Send what a file has gained. Its bookmark moves only once that is delivered."""
        name = _name(path)
        bookmark = self._bookmarks.get(name, Bookmark()).model_copy()
        read = partial(read_new, bookmark=bookmark, patient=patient)
        damage = None
        try:
            origin = self._origin
            self._send(read_member(path, folder, origin, read) if is_member else read(path, origin))
        except BadSource as error:
            damage = error
        self._bookmarks.pop(name, None)  # so that those changed last are the ones remembered
        self._bookmarks[name] = bookmark
        if damage:
            raise damage
        return bookmark

    def _send(self, records: Iterable[Parsed]) -> None:
        batch: list[Parsed] = []
        try:
            for record in records:
                if isinstance(record, Document) and self._source.full_text:
                    from streamterm.sources.remote.responses import with_full_text

                    batch.append(with_full_text(record, self._origin.settings))
                    self._flush(batch)  # at once, as the next may take a minute
                elif isinstance(record, Document) or _mark(record) not in self._reported:
                    batch.append(record)
                if len(batch) == _BATCH:
                    self._flush(batch)
        except BadSource:
            self._flush(batch)  # what came before the damage still counts
            raise
        self._flush(batch)

    def _flush(self, batch: list[Parsed]) -> None:
        if batch:
            self._call(self._deliver, batch.copy())
            # A file that is rewritten is read again from its start, bad lines and all.
            self._reported.update(_mark(r) for r in batch if isinstance(r, Rejection))
            self._has_sent = True
            batch.clear()


def _name(path: Path) -> str:
    return _digest(str(path.absolute()))


def _stamp(path: Path) -> str:
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return "missing"

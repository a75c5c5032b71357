"""The text index: shards that a host derives from the store, and which buckets they stand for.

It only makes answers quick. A bucket is answered from the shards if they hold exactly its
documents, as its tag and its size show, and is scanned otherwise. docs/design.md has the reasons.
"""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from math import inf, log
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from xxhash import xxh3_64_hexdigest

from streamterm.errors import Damaged, StreamtermError
from streamterm.models.parts import HOUR, Part
from streamterm.models.strings import Mask
from streamterm.search.document_table import digest_of
from streamterm.search.index_folder import COMPLETE, EPOCH, IndexFolder
from streamterm.search.shards import Shard, write_shard
from streamterm.store.document_blobs import Block
from streamterm.store.snapshot import Outdated, read_blocks, tag_of
from streamterm.windows.view import View

logger = logging.getLogger(__name__)

SHARD_CHARACTERS: Final = 16_000_000
"""A shard holds about this much text at most, which bounds the work after `forget` or expiry."""
MERGED_SHARDS: Final = 4
"""This many small shards of about one size are replaced by one."""
SMALL_BACKLOG: Final = 500_000
"""This much text is scanned so soon that a command does not stop to index it."""
PAUSE_SECONDS: Final = 5.0
"""The pause of a process that keeps the index current, once it has nothing left to do."""
_TINY_SHARD: Final = 50_000
_DOCUMENT_CHARACTERS: Final = 100
"""A document is as much work as this many characters, beside those that it has."""

Bucket: TypeAlias = tuple[str, int]


class Survey(NamedTuple):
    """This says how the shards stand to one revision of the store."""

    shards: Mapping[Shard, Mask | None]
    """Each has the rows that may be used, or None if all may."""
    backlog: Sequence[Part]
    """The parts of the buckets that must be scanned, in order of time."""
    changed: Sequence[Shard] = ()
    """The shards that have some documents of those buckets, or of buckets that are gone."""
    obsolete: Sequence[Shard] = ()
    """Those of `changed` that surely hold a document which the store no longer has."""


class TextIndex:
    """One thread's use of the index. Processes and threads share it only through its folder."""

    def __init__(self, view: View) -> None:
        self._view, self._folder = view, IndexFolder.of(view.settings)
        self._open: dict[str, Shard] = {}
        self._unreadable: list[str] = []
        self._surveyed: tuple[str, Survey] | None = None
        self._verifies = self._has_complained = False

    def survey(self) -> Survey:
        """Return what answers for the view's revision: some shards, and parts to scan."""
        self._open_shards()
        state = xxh3_64_hexdigest(
            " ".join([self._view.revision, *self._open]).encode(errors="replace")
        )
        if self._surveyed is None or self._surveyed[0] != state:
            if self._folder and self._open and self._folder.note(COMPLETE) == state:
                survey = Survey(dict.fromkeys(self._open.values()), [])  # with no look at the parts
            else:
                survey = self._compare()
            if self._folder and self._open and not (survey.backlog or survey.changed):
                self._folder.put_note(COMPLETE, state)
            self._surveyed = state, survey
        return self._surveyed[1]

    def drop_forgotten(self) -> None:
        """Delete each shard that may hold a document which has been taken out of the store."""
        if self._folder and self._folder.may_hold_forgotten(self._view.store):
            with self._writing(wait=True):
                pass

    def follow_feed(self, characters: int) -> None:
        """Index about as much as a feed has just brought, unless that is little."""
        if characters > SMALL_BACKLOG:
            self._view.refresh()
            self.catch_up(2 * characters)

    def catch_up(
        self, characters: float = inf, *, least: int = 0, stop: threading.Event | None = None
    ) -> None:
        """Index about that much text, newest first, unless another process is doing so.

        A backlog of under `least` characters is left, if there is an index at all.
        """
        while characters > 0 and not (stop and stop.is_set()) and self._is_behind(least):
            with self._writing(wait=False) as survey:
                written = self._write(survey, characters) if survey else 0
            characters = characters - written if written else 0

    def keep_current(self, stop: threading.Event) -> None:
        """Index what comes until `stop` is set. It never raises for a failure of the store."""
        self._verifies, next_pass = True, 0.0
        while not stop.is_set():
            with suppress(StreamtermError):  # whatever else this process does will report it
                self._view.refresh()
                self.drop_forgotten()
                if time.monotonic() >= next_pass:
                    before = self.survey().shards.keys()
                    self.catch_up(SHARD_CHARACTERS)
                    after = self.survey()
                    backlog = sum(part.characters for part in after.backlog)
                    if backlog > SHARD_CHARACTERS // 4 and after.shards.keys() != before:
                        continue
                    next_pass = time.monotonic() + PAUSE_SECONDS * bool(after.shards)
            stop.wait(1)

    def _is_behind(self, least: int) -> bool:
        survey = self.survey()
        backlog = sum(part.characters + 1 for part in survey.backlog)
        is_due = backlog > least * bool(survey.shards) or _mergeable(list(survey.shards))
        return self._folder is not None and bool(is_due or survey.obsolete or self._unreadable)

    @contextmanager
    def _writing(self, *, wait: bool) -> Iterator[Survey | None]:
        """Lock the folder, and delete the shards that must go. With no lock, it yields None."""
        assert self._folder
        folder, view, has_yielded = self._folder, self._view, False
        try:
            with folder.locked(wait=wait) as is_locked:
                if is_locked:
                    view.refresh()  # under the lock, so that no shard is newer than the view
                    survey, epoch = self.survey(), view.epoch or ""
                    # After a removal, a bucket that seems only to have grown may have lost some.
                    doomed = survey.obsolete if folder.note(EPOCH) == epoch else survey.changed
                    for name in [*self._unreadable, *(shard.name for shard in doomed)]:
                        folder.delete(name)
                    folder.put_note(EPOCH, "removing" if view.rules.removal else epoch)
                survey_now, has_yielded = self.survey() if is_locked else None, True
                yield survey_now
        except Outdated:
            pass  # parts were merged under the writer, and the next pass has the new ones
        except (OSError, ValueError) as error:  # tantivy raises the latter for a full disk
            if not self._has_complained:
                logger.warning("Cannot write the text index in %s: %s.", folder.path, error)
            self._has_complained = True
        if not has_yielded:
            yield None

    def _write(self, survey: Survey, characters: float) -> int:
        """Write one shard of the newest documents that none has, and return its size."""
        assert self._folder
        # Merging is deleting: the documents of small shards join the backlog.
        if sum(part.characters for part in survey.backlog) < SHARD_CHARACTERS // 4:
            for shard in _mergeable(list(survey.shards)):
                self._folder.delete(shard.name)
                characters += shard.characters
            survey = self.survey()
        indexed = {
            digest
            for shard in survey.changed
            if (usable := survey.shards[shard]) is not None
            for digest in _digests(shard, ~usable)
        }
        documents: list[tuple[Part, Block, int]] = []
        unread, size = Counter((part.domain, part.hour) for part in survey.backlog), 0
        grown = {name for shard in survey.changed for name in shard.bucket_names}
        for part, block in read_blocks(self._view.store, survey.backlog[::-1]):
            name = part.domain, part.hour
            for place in range(part.stored):
                if name not in grown or (part.domain, digest_of(block, place)) not in indexed:
                    documents.append((part, block, place))
                    size += len(block.titles[place]) + block.lengths[place] + _DOCUMENT_CHARACTERS
            unread[name] -= 1
            if size >= min(characters, SHARD_CHARACTERS):
                break
        if documents:
            buckets = self._view.snapshot.buckets
            tags = {name: tag_of(buckets[name]) for name, left in unread.items() if not left}
            with self._folder.new_shard() as path:
                write_shard(path, documents, tags)
        return size

    def _open_shards(self) -> None:
        if self._folder is None:
            return
        known, self._open, self._unreadable = self._open, {}, []
        for name in self._folder.shard_names():
            try:
                if name in known and known[name].is_intact():
                    self._open[name] = known[name]
                else:
                    self._open[name] = Shard(self._folder.path / name, verify=self._verifies)
                    self._surveyed = None
            except Damaged:
                self._unreadable.append(name)

    def _compare(self) -> Survey:
        """Compare what the shards say of each bucket with the bucket's parts."""
        if not self._open:
            return Survey({}, [part for part in self._view.snapshot.parts if part.stored])
        sizes, tags = Counter[Bucket](), set[tuple[Bucket, int]]()
        for shard in self._open.values():
            names, buckets = shard.bucket_names, shard.buckets
            sizes.update(dict(zip(names, buckets["documents"].tolist(), strict=True)))
            tags.update(zip(names, buckets["tag"].tolist(), strict=True))
        backlog, changed, grown = list[Part](), set(sizes), set[Bucket]()
        for name, parts in self._view.snapshot.buckets.items():
            stored = sum(part.stored for part in parts)
            if stored == sizes[name] and (name, tag_of(parts)) in tags:
                changed.discard(name)
            else:
                backlog += (part for part in parts if part.stored)
                grown.update([name] * (stored > sizes[name]))
        usable = {shard: _usable(shard, changed) for shard in self._open.values()}
        touched = [shard for shard, rows in usable.items() if rows is not None]
        obsolete = [shard for shard in touched if (changed - grown) & {*shard.bucket_names}]
        return Survey(usable, backlog, touched, obsolete)


def _usable(shard: Shard, changed: set[Bucket]) -> Mask | None:
    """Mark a shard's rows that are in none of those buckets, unless all of them are."""
    hours: dict[str, list[int]] = defaultdict(list)
    for domain, hour in changed.intersection(shard.bucket_names) if changed else ():
        hours[domain].append(hour)
    if not hours:
        return None
    rows, usable = shard.table.rows, np.ones(len(shard.table.rows), np.bool_)
    for domain, own in hours.items():
        is_home = np.array([home.domain == domain for home in shard.table.homes])
        usable &= ~(is_home[rows["home"]] & np.isin(rows["time"] // HOUR, own))
    return usable


def _digests(shard: Shard, rows: Mask) -> Iterator[tuple[str, int]]:
    """Yield the domain and the digest of some of a shard's documents."""
    for home, digest in shard.table.rows[["home", "digest"]][rows].tolist():
        yield shard.table.homes[home].domain, digest


def _mergeable(shards: Sequence[Shard]) -> list[Shard]:
    """Return the smallest shards that are many and of about one size, if there are any."""
    tiers: dict[int, list[Shard]] = defaultdict(list)
    for shard in shards:
        size = shard.characters + _DOCUMENT_CHARACTERS * len(shard.table.rows)
        if size < SHARD_CHARACTERS // MERGED_SHARDS:
            tiers[int(log(1 + size // _TINY_SHARD, MERGED_SHARDS))].append(shard)
    return next((tier for _, tier in sorted(tiers.items()) if len(tier) >= MERGED_SHARDS), [])

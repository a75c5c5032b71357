"""The scoring loop: keep the store and the output topic holding each domain's current lists."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from pydantic import ValidationError

from streamterm.durations import RISING_WINDOW, TOP_WINDOW
from streamterm.errors import Unavailable
from streamterm.health import Health, Retry
from streamterm.lists.earlier import Lines, Lists, lines_of, moved, recalled, remember
from streamterm.lists.lists import rising_lists, top_lists
from streamterm.lists.published import (
    LISTS,
    STAMP,
    Stamp,
    digest,
    read_stamp,
)
from streamterm.lists.scorer import SCORER_BYTES, Scorer
from streamterm.maintenance.upkeep import UNSUMMARISED, Upkeep
from streamterm.models.documents import OVERALL
from streamterm.models.parts import DAY, HOUR, State, moment
from streamterm.models.updates import TermList, Update
from streamterm.settings import Settings
from streamterm.store.leases import LEASE_SECONDS, Lease
from streamterm.store.protocol import Store
from streamterm.store.snapshot import Snapshot
from streamterm.windows.view import View

if TYPE_CHECKING:
    from streamterm.kafka.compacted import CompactedTopic

log = logging.getLogger(__name__)


class Publisher:
    """A publisher compares with what the topic and the store hold, so it mends any fault there."""

    def __init__(
        self,
        store: Store,
        topic: "CompactedTopic | None",
        settings: Settings,
        health: Health,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store, self._topic, self._settings = store, topic, settings
        self._health, self._clock = health, clock
        self._view, self._lease = View(store, settings), Lease(store, "scorer")
        # Scoring once takes two windows: the newest, and the one a day earlier.
        self._scorer = Scorer(self._view, SCORER_BYTES, lean_scorings=2)
        self._upkeep = Upkeep(self._scorer, self._lease.keep)
        self._scored = "", ""
        """The revision and the digest of the phrase lists that `_lists` are of."""
        self._saved: tuple[date | None, float] = None, 0.0
        """The last day whose lists were saved, and when."""
        self._lists: dict[str, Lists] | None = None
        self._matching: dict[str, bytes] = {}
        """Records that are known to hold `_lists`."""
        self._seconds = 0.0

    def run(self, stop: threading.Event) -> None:
        """Score at each interval until `stop` is set, or stand by while another scorer does."""
        retry, was_active = Retry("Scoring", self._health, stop), None
        interval, next_scoring = self._settings.interval.total_seconds(), 0.0
        with suppress(Unavailable):  # raised only by an outage that outlasts `stop`
            try:
                while not stop.is_set():
                    if was_active and time.monotonic() < next_scoring:
                        is_active = retry.persist(self._hold_lease)
                    else:
                        is_active = retry.persist(self.step)
                        next_scoring = time.monotonic() + interval
                    if is_active != was_active:
                        log.info("Scoring." if is_active else "Standing by for another scorer.")
                    was_active = is_active
                    stop.wait(min(max(next_scoring - time.monotonic(), 0), LEASE_SECONDS / 3))
            finally:
                self._resign()

    def run_once(self, stop: threading.Event) -> None:
        """Return when all that is counted has been published, by this scorer or another."""
        asked_at, revision = self._clock(), self._store.head().revision
        while not self._hold_lease():
            stamp = read_stamp(self._store)
            if (stamp and (stamp.at >= asked_at or stamp.revision == revision)) or stop.wait(0.5):
                return
        try:
            self._score_once(expire=True)
        finally:
            self._lease.release()

    def publish_unless_scored(self, *, expire: bool = True) -> None:
        """Score once unless a scorer is running. It takes no lease, which a kill would leave."""
        if self._lease.release():
            self._score_once(expire)

    def withdraw_emptied(self) -> None:
        """Publish empty lists for domains that have gone, and leave the others to their scorer."""
        remaining, self._matching = self._store.domains(), {}
        kept = {STAMP, *remaining, *([OVERALL] if remaining else [])}
        in_store = self._store.notes(LISTS)
        held = in_store | (self._topic.last_records() if self._topic else {})
        emptied = {d: self._record(d, None, last) for d, last in held.items() if d not in kept}
        if self._topic:
            self._topic.send(_changed(emptied, held))
        self._store.put_notes(LISTS, emptied)

    def step(self) -> bool:
        """Score and publish once if this is the active scorer, and say whether it is."""
        self._scorer.lean_scorings = 0
        started, interval = self._clock(), self._settings.interval.total_seconds()
        if self._hold_lease():
            self._tend_and_score(started)
            if self._hold_lease():
                self._publish(started, due=self._clock() + interval + self._lease_seconds())
                self._save_yesterday(started)
                return True
        if stamp := read_stamp(self._store):
            self._health.scored_at = stamp.at
        return False

    def _lease_seconds(self) -> float:
        """The lease is not renewed during a scoring, so it must outlast one."""
        return LEASE_SECONDS + 2 * self._seconds

    def _hold_lease(self) -> bool:
        return self._lease.hold(self._lease_seconds())

    def _resign(self) -> None:
        if self._hold_lease() and (stamp := read_stamp(self._store)):
            stopped = stamp.model_copy(update={"due": 0.0})
            self._store.put_notes(LISTS, {STAMP: stopped.model_dump_json().encode()})
        self._lease.release()

    def _score_once(self, expire: bool) -> None:
        started = self._clock()
        self._upkeep.run(started, thorough=True, expire=expire)
        self._view.answer(partial(self._score, self._scored_a_day_earlier))
        self._publish(started, due=0)

    def _tend_and_score(self, started: float) -> None:
        self._upkeep.run(started)

        def score() -> None:
            # In a backfill, a whole busy day may come during upkeep. It waits for its summary.
            snapshot = self._view.snapshot
            late = {
                part
                for part in snapshot.parts
                if part.state == State.COUNTED and part.written_at > started
            }
            if sum(part.stored for part in late) > UNSUMMARISED:
                index = [*snapshot.parts, *snapshot.summaries.values()]
                self._view.snapshot = Snapshot("behind", set(index) - late)
            self._score(self._remembered_a_day_earlier)

        self._hold_lease()
        self._view.answer(score)

    def _save_yesterday(self, now: float) -> None:
        """Save the lists of the day that has just ended, and again each hour if it has changed."""
        view, (saved, saved_at) = self._view, self._saved
        if view.snapshot.newest is None or view.snapshot.revision == "behind":
            return
        day = moment(view.snapshot.newest.last).astimezone(
            self._settings.timezone
        ).date() - timedelta(1)
        if saved is None:  # a restart's first lists should not wait, nor its next scoring
            self._saved = day, now
        elif day != saved or now - saved_at >= HOUR:
            view.answer(partial(self._lists_at, day))
            self._saved = day, now

    def _lists_at(self, at: date) -> dict[str, Lists]:
        """Return every domain's lists as they were at some time, and save them."""
        view, method, limit = self._view, self._settings.method, self._settings.limit
        domains, scorer = view.snapshot.domains, lambda: self._scorer
        tops = top_lists(view, scorer, domains, TOP_WINDOW, at, method, limit)
        risings = rising_lists(view, scorer, [*domains, OVERALL], RISING_WINDOW, at, limit)
        return self._paired(tops, risings)

    def _paired(self, tops: list[TermList], risings: list[TermList]) -> dict[str, Lists]:
        """The last rising list is the overall one."""
        tops = [*tops, self._empty(OVERALL, "top lists compare domains")[0]]
        lists = {top.domain: (top, rising) for top, rising in zip(tops, risings, strict=True)}
        return lists if len(lists) > 1 else {}

    def _score(self, a_day_earlier: Callable[[float], Lines]) -> None:
        """Bring `_lists` up to date. `a_day_earlier` is given their end, for their moves."""
        began, view, scorer = time.monotonic(), self._view, self._scorer
        wanted = view.snapshot.revision, view.phrase_lists.for_lists()
        if wanted == self._scored and self._lists is not None and wanted[0] != "behind":
            return
        before = a_day_earlier(view.span(RISING_WINDOW).end)  # older windows are scored first
        self._lists, self._matching = None, {}  # so that an outage cannot leave old ones in place
        method, limit, domains = self._settings.method, self._settings.limit, view.snapshot.domains
        tops = scorer.top(domains, view.span(TOP_WINDOW), method, limit)
        risings = scorer.rising([*domains, OVERALL], view.span(RISING_WINDOW), limit)
        self._lists, self._scored = moved(self._paired(tops, risings), before), wanted
        self._health.scoring_seconds = self._seconds = time.monotonic() - began

    def _scored_a_day_earlier(self, end: float) -> Lines:
        """A scorer that runs once has not seen those lists, so it scores them."""
        return lines_of(self._lists_at(moment(end - DAY))) if end else {}

    def _remembered_a_day_earlier(self, end: float) -> Lines:
        """A running scorer keeps the last lists of each hour, as that hour ends."""
        recipe = f"{self._settings.method} {self._view.phrase_lists.for_lists()}"
        ended = self._lists[OVERALL][1].end if self._lists else None
        if self._lists and ended and ended.timestamp() < end:
            remember(self._store, ended.timestamp(), recipe, self._lists)
        return recalled(self._store, end - DAY, recipe)

    def _publish(self, started: float, due: float) -> None:
        lists = self._lists or {}
        in_store = self._store.notes(LISTS)
        in_store.pop(STAMP, None)
        on_topic = self._topic.last_records() if self._topic else in_store
        current = {
            domain: self._record(
                domain, lists.get(domain), on_topic.get(domain, in_store.get(domain))
            )
            for domain in sorted({*lists, *on_topic, *in_store})
        }
        if self._topic:
            self._topic.send(_changed(current, on_topic))
        stamp = Stamp(
            at=started,
            seconds=self._seconds,
            due=due,
            revision=self._scored[0],
            blocklist=self._scored[1],
            method=self._settings.method,
            limit=self._settings.limit,
            digests={domain: digest(current[domain]) for domain in lists},
        )
        notes = {**_changed(current, in_store), STAMP: stamp.model_dump_json().encode()}
        self._store.put_notes(LISTS, notes)
        self._health.scored_at = started

    def _record(self, domain: str, lists: Lists | None, last: bytes | None) -> bytes:
        """Return the last record if it still holds the lists, and else a new one."""
        if last is None or self._matching.get(domain) != last:
            top, rising = lists or self._empty(domain, "the domain has no documents")
            before = _parse(last)
            if (
                last is None
                or before is None
                or not _same((before.top, before.rising), (top, rising))
            ):
                update = Update(
                    domain=domain,
                    scored_at=datetime.fromtimestamp(self._clock(), UTC),
                    top=_after(top, before.top if before else None),
                    rising=_after(rising, before.rising if before else None),
                )
                last = update.model_dump_json().encode()
            self._matching[domain] = last
        return last

    def _empty(self, domain: str, note: str) -> Lists:
        rising = TermList(
            domain=domain,
            kind="rising",
            method="rising",
            start=None,
            end=None,
            documents=0,
            note=note,
        )
        return rising.model_copy(update={"kind": "top", "method": self._settings.method}), rising


def _parse(record: bytes | None) -> Update | None:
    try:
        return Update.model_validate_json(record) if record else None
    except ValidationError:
        return None  # not ours, and about to be replaced


def _same(published: Lists, fresh: Lists) -> bool:
    ranks = {"terms": {"__all__": {"previous_rank"}}}
    return all(
        (one.documents, one.end) == (other.documents, other.end)
        and one.model_dump_json(exclude=ranks) == other.model_dump_json(exclude=ranks)
        for one, other in zip(published, fresh, strict=True)
    )


def _after(fresh: TermList, before: TermList | None) -> TermList:
    """Return a list with each term's rank in the list before."""
    ranks = {entry.term: entry.rank for entry in before.terms} if before else {}
    terms = [e.model_copy(update={"previous_rank": ranks.get(e.term)}) for e in fresh.terms]
    return fresh.model_copy(update={"terms": tuple(terms)})


def _changed(current: dict[str, bytes], held: dict[str, bytes]) -> dict[str, bytes]:
    return {domain: record for domain, record in current.items() if held.get(domain) != record}

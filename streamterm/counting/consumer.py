"""Runs the loop that counts records from Kafka into the store, each exactly once."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Final

from streamterm.counting import offsets
from streamterm.counting.batches import Arrival
from streamterm.counting.committer import TOO_MANY_DOMAINS, Committer
from streamterm.counting.reading import RecordReader
from streamterm.counting.rejections import RejectionLog, note_rejections
from streamterm.errors import Unavailable
from streamterm.health import Health, Retry
from streamterm.kafka.log import DocumentLog, Poll, Record
from streamterm.maintenance.removal import remove, when_free
from streamterm.models.documents import Rejection
from streamterm.models.partitions import Partition
from streamterm.models.rules import Removal
from streamterm.settings import BadSetting, Settings
from streamterm.sources.problems import BadRecord
from streamterm.store.protocol import Move

log = logging.getLogger(__name__)

SURVEY_SECONDS: Final = 5.0
_YEAR_1971: Final = 365 * 86400


class Consumer:
    """Kafka cannot fence a zombie's write, so the store does: see docs/guarantees.md."""

    def __init__(
        self,
        source: DocumentLog,
        committer: Committer,
        settings: Settings,
        health: Health,
        domain: str | None = None,
    ) -> None:
        self._log, self._committer, self._health = source, committer, health
        self._store, self._topics = committer.store, settings.documents_topics
        self._reader, self._rejections = RecordReader(settings, domain), RejectionLog()
        self._extents, self._surveyed_at = source.extents(), 0.0
        self._main_topic = self._topics[0]
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        """For each topic, the records that were `accepted`, `rejected` or `tombstones`."""
        self._marks_end = ""
        """Where the topic of forgotten documents ended, when it was last looked at."""
        self._expected: dict[Partition, str | None] = {}
        """Each partition's offset, as it was last read from the store or written to it."""
        self._gaps: dict[Partition, str] = {}
        """The gaps that were found when seeking, and are not yet tallied."""
        self._lags: dict[Partition, int] = {}
        """The lag of every partition, including those of other consumers."""

    def rewind(self, topics: Sequence[str]) -> None:
        """Move the topics' stored offsets back to their starts, for every consumer."""
        if others := [name for name in topics if name not in self._topics]:
            raise BadSetting(f"Cannot rewind {others[0]}, which documents_topic does not name.")
        while topics:
            when_free(self._committer.refresh)
            moves = offsets.to_start(self._store.offsets(), {t: self._extents[t] for t in topics})
            if self._committer.count([], Counter(), moves) is not None:
                return

    def run(self, stop: threading.Event, drain: bool = False) -> None:
        """Count until `stop` is set, and wait out outages. With `drain`, end when all is read."""
        retry = Retry("Counting", self._health, stop)
        while not stop.is_set():
            try:
                has_written = self.step()
            except Unavailable as error:
                retry.wait(error)
                continue
            is_idle = not any(self._health.lag.values())
            # Reads succeed in a full Redis, so they alone do not end an outage.
            if has_written or is_idle:
                retry.recovered()
            if drain and self._lags and not any(self._lags.values()):
                break
        self._rejections.flush()

    def step(self) -> bool:
        """Poll once, and commit what came. Say whether that wrote anything."""
        self._rejections.flush_if_due()
        try:
            self._seek_new_partitions()
            poll = self._log.poll()
            self._follow_rules()
            has_written = self._commit(poll.records, poll.positions)
            if not poll.records or self._committer.clock() - self._surveyed_at > SURVEY_SECONDS:
                self._survey(poll)
        except _Overtaken:
            self._log.drop_positions()
            return False
        except Unavailable:
            self._log.drop_positions()  # whether or not a commit was applied, the store knows
            raise
        return has_written

    def _seek_new_partitions(self) -> None:
        if partitions := self._log.without_position():
            stored = self._store.offsets()
            if self._look_at_topics():
                raise _Overtaken
            self._main_topic = offsets.main_topic(self._store, stored, self._topics)
            for partition in partitions:
                extent, last = self._extents[partition.topic], stored.get(str(partition))
                if partition.number not in extent.ends:
                    continue
                offset, gap = offsets.resume_at(last, extent, partition.number)
                if last is None and offset:
                    gap = f"the store has no offset, and Kafka has deleted those before {offset}"
                self._expected[partition] = last
                self._gaps[partition] = gap or ""
                self._log.seek(partition, offset)

    def _follow_rules(self) -> None:
        """Catch up with `forget` and `recount`. A store that was lost gets its marks back first."""
        self._committer.refresh()
        if self._marks_end not in ("", self._committer.rules.marks_read):
            self._marks_end, marks = self._log.forgotten()
            if self._marks_end != self._store.rules()[1].marks_read:
                remove(self._store, Removal(marked=True), marks, self._marks_end)
            raise _Overtaken

    def _commit(self, records: list[Record], positions: dict[Partition, int]) -> bool:
        marks = {p: offsets.mark(self._extents[p.topic], at) for p, at in positions.items()}
        moved = [partition for partition in marks if marks[partition] != self._expected[partition]]
        if not moved:
            return False
        gaps = {partition: gap for partition in marks if (gap := self._gaps[partition])}
        arrivals, rejected, tombstones = self._read(records)
        reasons = [Rejection(record.where, reason) for record, reason in rejected]
        if rejected:
            self._log.reject(rejected)  # before the offsets move, so that none can go unreported
            note_rejections(self._store, reasons)
        tallies = Counter(rejected=len(rejected), tombstones=len(tombstones), gaps=len(gaps))
        tallies["excluded"] = len(records) - len(arrivals) - len(rejected) - len(tombstones)
        moves = {str(p): Move(self._expected[p], marks[p]) for p in marks}
        if (committed := self._committer.count(arrivals, +tallies, moves)) is None:
            raise _Overtaken
        self._expected |= marks
        self._health.tallies.update(committed)
        self._rejections.add(reasons)
        self._note_outcomes(records, [record for record, _ in rejected], tombstones)
        for partition in moved:
            self._health.waiting_since.pop(partition, None)
        for partition, gap in gaps.items():
            log.error("Partition %s is read from its start, because %s.", partition, gap)
            self._gaps[partition] = ""
        self._log.acknowledge(positions)
        return True

    def _note_outcomes(
        self, records: list[Record], rejected: list[Record], tombstones: list[Record]
    ) -> None:
        every, bad, deleted = (
            Counter(record.partition.topic for record in kind)
            for kind in (records, rejected, tombstones)
        )
        for topic, number in every.items():
            others = Counter(rejected=bad[topic], tombstones=deleted[topic])
            self.outcomes[topic] += others + Counter(accepted=number - others.total())

    def _read(
        self, records: list[Record]
    ) -> tuple[list[Arrival], list[tuple[Record, str]], list[Record]]:
        """Return the documents to count, the bad records with their reasons, and the tombstones."""
        arrivals, rejected, tombstones = [], [], []
        admit, now = self._committer.admitter(), self._committer.clock()
        for record in records:
            try:
                document = self._reader.read(record)
            except BadRecord as error:
                rejected.append((record, str(error)))
                continue
            if document is None:
                tombstones.append(record)
                continue
            if self._committer.excludes(document):
                continue
            if document.id and record.partition.topic != self._main_topic:
                document = document.model_copy(update={"id_scope": record.partition.topic})
            if admit(document):
                # One producer with a wrong clock must not move every window into the future.
                arrived = record.timestamp if _YEAR_1971 < record.timestamp < now else now
                arrivals.append(Arrival.of(document, arrived))
            else:
                rejected.append((record, TOO_MANY_DOMAINS))
        return arrivals, rejected, tombstones

    def _survey(self, poll: Poll) -> None:
        """Measure lag, and notice what an idle partition cannot: a rollback, or a new topic."""
        stored = self._store.offsets()
        is_new = self._look_at_topics()
        self._surveyed_at = now = self._committer.clock()
        self._lags = offsets.lags(stored, self._extents)
        assigned = [*poll.positions, *self._log.without_position()]
        self._health.lag = {partition: self._lags.get(partition, 0) for partition in assigned}
        since = self._health.waiting_since
        self._health.waiting_since = {p: since.get(p, now) for p in assigned if self._lags.get(p)}
        if is_new or any(stored.get(str(p)) != self._expected[p] for p in poll.positions):
            raise _Overtaken

    def _look_at_topics(self) -> bool:
        """Read the topics' extents again, and say whether any topic was created again."""
        before, self._extents = self._extents, self._log.extents()
        self._marks_end = self._log.forgotten_end()
        return any(before[name].topic_id != now.topic_id for name, now in self._extents.items())


class _Overtaken(Exception):
    """The store or the topic is not where this consumer left it."""

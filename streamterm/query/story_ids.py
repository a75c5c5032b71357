"""Gives each story an id that lasts for as long as its documents overlap, whatever it is called.

A new story is named after its first document. It is then remembered by a sample of its documents,
in a note for each day, so that all processes and all lists agree about it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Final, TypeAlias

import numpy as np

from streamterm.errors import Damaged, StreamtermError
from streamterm.models.parts import DAY, Span
from streamterm.models.strings import Hashes, locate
from streamterm.store.encoding import checking, seal, unseal
from streamterm.store.protocol import STORIES, Store

SAMPLED: Final = 24
MOST_A_DAY: Final = 20_000
_DAYS_READ: Final = 8

_Records: TypeAlias = dict[tuple[str, str], tuple[int, bytes]]
"""For a story's id and a list's domain: the story's number of documents, and the sample."""


class StoryIds:
    """With no store, it remembers only what it has seen itself."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._days: dict[int, _Records] = {}

    def assign(
        self, span: Span, lists: Mapping[str, tuple[Hashes, Sequence[Hashes]]]
    ) -> dict[str, list[str]]:
        """Return the ids of each list's stories, given its documents and those of each story."""
        if not any(stories for _, stories in lists.values()):
            return {domain: [] for domain in lists}
        last = int((span.end - 1) // DAY)
        days = range(max(int(span.start // DAY), last - _DAYS_READ), last + 2)
        self._read(days)
        known: _Records = {}
        for day in sorted(days, key=lambda day: (day == last, day)):
            known |= self._days[day]
        today, ids = dict(self._days[last]), {}
        for domain, (documents, stories) in sorted(lists.items()):  # the overall list is first
            ids[domain] = _matched(known, np.sort(documents), stories, domain)
            for name, own in zip(ids[domain], stories, strict=True):
                record = len(own), np.sort(own)[:SAMPLED].tobytes()
                known[name, domain] = today[name, domain] = record
        if today != self._days[last]:
            self._write(last, dict(list(today.items())[-MOST_A_DAY:]))
        return ids

    def _read(self, days: range) -> None:
        self._days = {day: self._days.get(day, {}) for day in days}
        notes = self._store.notes(STORIES, list(map(str, days))) if self._store else {}
        for day in days if self._store else ():
            self._days[day] = {}
            with suppress(Damaged, KeyError), checking():
                self._days[day] = {(n, d): (size, s) for n, d, size, s in unseal(notes[str(day)])}

    def _write(self, day: int, records: _Records) -> None:
        self._days[day] = records
        if self._store:
            with suppress(StreamtermError):  # a reader may have no right to write
                note = seal([[*names, *record] for names, record in records.items()])
                self._store.put_notes(STORIES, {str(day): note})


def _matched(
    known: _Records, documents: Hashes, stories: Sequence[Hashes], domain: str
) -> list[str]:
    """Give each story the id of the known one that it has most of, or else a new id."""
    if not stories:
        return []
    names, records = list(known), list(known.values())
    samples = np.frombuffer(b"".join(sample for _, sample in records), np.uint64)
    sizes = np.array([len(sample) // 8 for _, sample in records], np.int64)
    is_here = locate(documents, samples)[1]
    owners, samples = np.repeat(np.arange(len(names)), sizes)[is_here], samples[is_here]
    present, matches = np.bincount(owners, minlength=len(names)), []
    for place, own in enumerate(stories):
        found, shared = np.unique(owners[locate(np.sort(own), samples)[1]], return_counts=True)
        for record, times in zip(found.tolist(), shared.tolist(), strict=True):
            if 2 * times >= present[record] and times > 1:
                name, its_domain = names[record]
                estimate = times * records[record][0] / sizes[record]
                matches.append((its_domain != domain, -estimate, place, name))
    ids: dict[int, str] = {}
    for *_, place, name in sorted(matches):
        if place not in ids and name not in ids.values():
            ids[place] = name
    taken = {name for name, _ in names}
    for place, own in enumerate(stories):
        if place not in ids:
            firsts = (
                f"{key + n:016x}"[-16:] for n in range(len(taken) + 1) for key in own.tolist()
            )
            taken.add(ids.setdefault(place, next(name for name in firsts if name not in taken)))
    return [ids[place] for place in range(len(stories))]

"""Gives each story an id that lasts for as long as its documents overlap, whatever it is called.

A new story is named after its first document. It is then remembered by a sample of its documents,
in a note for each day, so that all processes and all lists agree about it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from streamterm.errors import Damaged, StreamtermError
from streamterm.models.mentions import Documents
from streamterm.models.parts import DAY, Span
from streamterm.models.strings import Ints, locate
from streamterm.scoring.tuning import FEWEST_DOCUMENTS
from streamterm.store.encoding import checking, seal, unseal
from streamterm.store.protocol import STORIES, Store

SAMPLED: Final = 24
MOST_A_DAY: Final = 20_000
_DAYS_READ: Final = 8


class Found(NamedTuple):
    """A story of one list."""

    name: str
    documents: Ints
    """Their places in the list's Documents."""


class _Record(NamedTuple):
    """A story as it last was."""

    name: str
    documents: int
    sample: bytes
    seen_until: int
    """The time of the newest document that its list had."""


_Records: TypeAlias = dict[tuple[str, str], _Record]
"""By a story's id and a list's domain."""


class StoryIds:
    """With no store, it remembers only what it has seen itself."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._days: dict[int, _Records] = {}

    def assign(
        self, span: Span, lists: Mapping[str, tuple[Documents, Sequence[Found]]]
    ) -> dict[str, list[str]]:
        """Return the ids of each list's stories, given its documents and its stories."""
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
            ids[domain] = _matched(known, documents, stories, domain)
            for story, (name, own) in zip(ids[domain], stories, strict=True):
                sample = np.sort(documents.keys[own])[:SAMPLED].tobytes()
                record = _Record(name, len(own), sample, int(documents.times[-1]))
                known[story, domain] = today[story, domain] = record
        if today != self._days[last]:
            self._write(last, dict(list(today.items())[-MOST_A_DAY:]))
        return ids

    def _read(self, days: range) -> None:
        self._days = {day: self._days.get(day, {}) for day in days}
        notes = self._store.notes(STORIES, list(map(str, days))) if self._store else {}
        for day in days if self._store else ():
            self._days[day] = {}
            with suppress(Damaged, KeyError), checking():
                self._days[day] = {
                    (s, d): _Record(*rest) for s, d, *rest in unseal(notes[str(day)])
                }

    def _write(self, day: int, records: _Records) -> None:
        self._days[day] = records
        if self._store:
            with suppress(StreamtermError):  # a reader may have no right to write
                note = seal([[*names, *record] for names, record in records.items()])
                self._store.put_notes(STORIES, {str(day): note})


def parents(stories: Sequence[Found]) -> list[int | None]:
    """Return, for each story, the place of the first earlier one that has most of its documents."""
    holders: dict[int, list[int]] = defaultdict(list)
    found = []
    for place, story in enumerate(stories):
        own = story.documents.tolist()
        shared = Counter(other for document in own for other in holders[document])
        found.append(
            min((other for other in shared if 2 * shared[other] >= len(own)), default=None)
        )
        for document in own:
            holders[document].append(place)
    return found


def _matched(
    known: _Records, documents: Documents, stories: Sequence[Found], domain: str
) -> list[str]:
    """Give each story the id of the known one that it has most of, or else a new id."""
    if not stories:
        return []
    names, records = list(known), list(known.values())
    samples = np.frombuffer(b"".join(record.sample for record in records), np.uint64)
    sizes = np.array([len(record.sample) // 8 for record in records], np.int64)
    is_here = locate(np.sort(documents.keys), samples)[1]
    owners, samples = np.repeat(np.arange(len(names)), sizes)[is_here], samples[is_here]
    present, matches = np.bincount(owners, minlength=len(names)), []
    for place, story in enumerate(stories):
        is_shared = locate(np.sort(documents.keys[story.documents]), samples)[1]
        found, shared = np.unique(owners[is_shared], return_counts=True)
        for number, times in zip(found.tolist(), shared.tolist(), strict=True):
            if 2 * times < present[number] or times < 2:
                continue
            (name, its_domain), record = names[number], records[number]
            estimate = times * record.documents / sizes[number]
            # A few round-ups that mention both must not hand a fading story's id to another.
            older = np.count_nonzero(documents.times[story.documents] < record.seen_until)
            is_most = times >= FEWEST_DOCUMENTS and 3 * estimate >= older
            if is_most or story.name == record.name:
                matches.append((its_domain != domain, -estimate, place, name))
    ids: dict[int, str] = {}
    for *_, place, name in sorted(matches):
        if place not in ids and name not in ids.values():
            ids[place] = name
    taken = {name for name, _ in names}
    for place, story in enumerate(stories):
        if place not in ids:
            own = documents.keys[story.documents]
            firsts = (
                f"{key + n:016x}"[-16:] for n in range(len(taken) + 1) for key in own.tolist()
            )
            taken.add(ids.setdefault(place, next(name for name in firsts if name not in taken)))
    return [ids[place] for place in range(len(stories))]

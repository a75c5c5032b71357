"""Gives each story an id that lasts for as long as its documents overlap, whatever it is called.

A new story is named after its first document. It is then remembered by a sample of its documents,
in a note for each day, so that all processes and all lists agree about it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from xxhash import xxh3_64_hexdigest

from streamterm.errors import Damaged, StreamtermError
from streamterm.models.mentions import Documents
from streamterm.models.parts import DAY, HOUR, Span
from streamterm.models.strings import Ints, locate
from streamterm.scoring.tuning import FEWEST_DOCUMENTS, FIRST_TIER
from streamterm.store.encoding import checking, seal, unseal
from streamterm.store.protocol import STORIES, Store

SAMPLED: Final = 24
MOST_A_DAY: Final = 20_000
_DAYS_READ: Final = 8


class StoryDocuments(NamedTuple):
    """A story of one list."""

    name: str
    documents: Ints
    """Their places in the list's Documents."""


class _Remembered(NamedTuple):
    """A story as it last was."""

    name: str
    """A digest, since a scoring that overlaps `forget` may write it. Version 0.2 kept the name."""
    documents: int
    sample: bytes
    seen_until: int
    """The time of the newest document that its list had."""


_Records: TypeAlias = dict[tuple[str, str], _Remembered]
"""By a story's id and a list's domain."""


class StoryIds:
    """Queries keep notes of their own, which the scorer never reads. So none changes its ids."""

    def __init__(self, store: Store | None, *, publishes: bool = False) -> None:
        """With no store, it remembers only what it has seen itself."""
        self._store, self._publishes = store, publishes
        self._days: dict[str, _Records] = {}

    def assign(
        self, span: Span, lists: Mapping[str, tuple[Documents, Sequence[StoryDocuments]]]
    ) -> dict[str, list[str]]:
        """Return the ids of each list's stories, given its documents and its stories."""
        if not any(stories for _, stories in lists.values()):
            return {domain: [] for domain in lists}
        last = int((span.end - 1) // DAY)
        days = range(max(int(span.start // DAY), last - _DAYS_READ), last + 2)
        suffixes = [""] if self._publishes else [" asked", ""]
        in_order = sorted(days, key=lambda day: (day == last, day))
        self._read([f"{day}{suffix}" for suffix in suffixes for day in in_order])
        known: _Records = {
            key: record for own in self._days.values() for key, record in own.items()
        }
        note = f"{last}{suffixes[0]}"
        today, ids = dict(self._days[note]), {domain: list[str]() for domain in lists}
        # A list's further tiers come after every first one, so that they change none of its ids.
        for first in range(0, max(len(stories) for _, stories in lists.values()), FIRST_TIER):
            for domain, (documents, stories) in sorted(lists.items()):  # the overall list is first
                tier = stories[first : first + FIRST_TIER]
                new = _matched(known, documents, tier, domain, taken=set(ids[domain]))
                ids[domain] += new
                for story, (name, own) in zip(new, tier, strict=True):
                    sample = np.sort(documents.keys[own])[:SAMPLED].tobytes()
                    known[story, domain] = _Remembered(
                        _digest(name), len(own), sample, int(documents.times[-1])
                    )
                    if self._publishes or not first:
                        today[story, domain] = known[story, domain]
        # A longer or shorter window has other stories than a day's.
        if today != self._days[note] and (
            self._store is None or abs(span.end - span.start - DAY) <= HOUR
        ):
            self._write(note, dict(list(today.items())[-MOST_A_DAY:]))
        return ids

    def _read(self, names: Sequence[str]) -> None:
        self._days = {name: {} if self._store else self._days.get(name, {}) for name in names}
        for name, note in self._store.notes(STORIES, names).items() if self._store else ():
            with suppress(Damaged), checking():
                self._days[name] = {(s, d): _Remembered(*rest) for s, d, *rest in unseal(note)}

    def _write(self, name: str, records: _Records) -> None:
        self._days[name] = records
        if self._store:
            with suppress(StreamtermError):  # a reader may have no right to write
                note = seal([[*names, *record] for names, record in records.items()])
                self._store.put_notes(STORIES, {name: note})


def parents(stories: Sequence[StoryDocuments]) -> list[int | None]:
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


def _digest(name: str) -> str:
    return xxh3_64_hexdigest(name.encode())


def _matched(
    known: _Records,
    documents: Documents,
    stories: Sequence[StoryDocuments],
    domain: str,
    taken: set[str],
) -> list[str]:
    """Give each story the id of the known one that it has most of, or else a new id.

    Higher lines of the list have the ids that are `taken`.
    """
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
            if is_most or record.name in (_digest(story.name), story.name):
                matches.append((its_domain != domain, -estimate, place, name))
    ids: dict[int, str] = {}
    for *_, place, name in sorted(matches):
        if place not in ids and name not in taken:
            taken.add(ids.setdefault(place, name))
    taken |= {name for name, _ in names}
    for place, story in enumerate(stories):
        if place not in ids:
            own = documents.keys[story.documents]
            firsts = (
                f"{key + n:016x}"[-16:] for n in range(len(taken) + 1) for key in own.tolist()
            )
            taken.add(ids.setdefault(place, next(name for name in firsts if name not in taken)))
    return [ids[place] for place in range(len(stories))]

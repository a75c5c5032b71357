"""A dict from strings to the numbers 0, 1, 2…, in a quarter of a dict's memory."""

import numpy as np

from streamterm.models.strings import Hashes, Ints, Pool, Strings, group, with_room


class Numbering:
    """A hash table with linear probing, in which all of a call's strings probe at once."""

    def __init__(self) -> None:
        self.strings = Pool()
        self._hashes = np.zeros(1, np.uint64)
        self._slots = np.full(16, -1, np.int32)

    def __len__(self) -> int:
        return len(self.strings)

    def find(self, strings: Strings) -> Ints:
        """Return each string's number, or -1 if it has none."""
        return self._slots[self._probe(strings.hashes())]

    def add(self, strings: Strings) -> Ints:
        """Return each string's number. New ones get the next, in the order that they come."""
        hashes = strings.hashes()
        numbers = self._slots[self._probe(hashes)]
        if len(missing := np.flatnonzero(numbers < 0)):
            firsts, groups = group(hashes[missing])
            is_first = np.zeros(len(missing), np.bool_)
            is_first[firsts] = True
            before, new = len(self), missing[is_first]
            numbers[missing] = (is_first.cumsum() + (before - 1))[firsts[groups]]
            self.strings.extend(strings[new])
            self._hashes = with_room(self._hashes, len(self))
            self._hashes[before : len(self)] = hashes[new]
            if 2 * len(self) > len(self._slots):
                self._slots, before = np.full(2 << (2 * len(self)).bit_length(), -1, np.int32), 0
            self._place(np.arange(before, len(self)))
        return numbers

    def _probe(self, hashes: Hashes) -> Ints:
        """For each hash, the slot that holds it, or else the empty one where it would go."""
        size = len(self._slots)
        mixed = (hashes ^ hashes >> 32) * np.uint64(0x9E3779B97F4A7C15)
        slots = (mixed >> 65 - size.bit_length()).astype(np.int64)
        held = self._slots.take(slots)
        looking = np.flatnonzero((held >= 0) & (self._hashes.take(held) != hashes))
        while len(looking):
            slots[looking] = next_slots = slots[looking] + 1 & size - 1
            held = self._slots.take(next_slots)
            looking = looking[(held >= 0) & (self._hashes.take(held) != hashes[looking])]
        return slots

    def _place(self, numbers: Ints) -> None:
        while len(numbers):
            slots = self._probe(self._hashes[numbers])
            self._slots[slots] = numbers
            numbers = numbers[self._slots[slots] != numbers]  # those that lost a slot to another

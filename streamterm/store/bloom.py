"""A log-frequency Bloom filter (Talbot and Osborne, 2007): at most how often was a key seen?

A key that was seen n times is entered once for each level up to n. It is read by climbing the
levels until one is missing. So an answer may be too high, but it is never too low.
"""

from dataclasses import dataclass
from typing import Final, Self

import numpy as np

from streamterm.models.strings import Hashes, Ints

LEVELS: Final = np.unique(np.rint(2 ** np.arange(0, 31, 0.4)).astype(np.int64))
"""1, 2, 3, 4, 5, 7, 9, 12 and so on."""
_MOST_PROBES: Final = 8
_MIXER: Final = 0x9E3779B97F4A7C15


@dataclass(frozen=True)
class Filter:
    """The levels below `floor` are not entered, and are taken to be there for every key."""

    bits: Ints
    floor: int
    probes: int

    @classmethod
    def sized_for(cls, sample: Ints, times: float, most_entries: int, bits_each: int) -> Self:
        """Return an empty filter for `times` as many counts as there are in the sample."""
        at_level = len(sample) - np.sort(sample).searchsorted(LEVELS)
        entries = times * at_level[::-1].cumsum()[::-1]
        floor = int(np.argmax(entries <= most_entries))
        bits = np.zeros(int(entries[floor]) * bits_each // 8 + 64, np.uint8)
        return cls(bits, floor, min(round(0.6 * bits_each), _MOST_PROBES))

    def add(self, hashes: Hashes, counts: Ints) -> None:
        """Enter keys, each with its count."""
        for level in range(self.floor, len(LEVELS)):
            reaches = counts >= LEVELS[level]
            hashes, counts = hashes[reaches], counts[reaches]
            for probe in range(self.probes if len(hashes) else 0):
                places = self._places(hashes, level, probe)
                np.bitwise_or.at(
                    self.bits, places >> 3, np.uint8(1) << (places & 7).astype(np.uint8)
                )

    def at_most(self, hashes: Hashes) -> Ints:
        """Return a number for each key that its count does not exceed."""
        missing, climbing = np.full(len(hashes), self.floor), np.arange(len(hashes))
        for level in range(self.floor, len(LEVELS) - 1):
            for probe in range(self.probes):
                places = self._places(hashes[climbing], level, probe)
                climbing = climbing[self.bits[places >> 3] >> (places & 7) & 1 == 1]
            if not len(climbing):
                break
            missing[climbing] += 1
        bounds: Ints = LEVELS[missing] - 1
        return bounds

    def _places(self, hashes: Hashes, level: int, probe: int) -> Ints:
        mixed = hashes * np.uint64(pow(_MIXER, 1 + level * _MOST_PROBES + probe, 2**64))
        mixed >>= 32
        mixed *= np.uint64(8 * len(self.bits))
        mixed >>= 32
        return mixed.view(np.int64)

"""The fingerprints that one batch sees: the store's, and those that it has claimed so far."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from streamterm.store.document_blobs import LedgerEntry

Lookup: TypeAlias = Callable[[Sequence[bytes]], dict[bytes, bytes]]


class Fingerprints:
    """A key must be fetched before it is asked about, so that the store is asked in bulk."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._asked: set[bytes] = set()
        self.known: dict[bytes, bytes] = {}
        self.claimed: dict[bytes, bytes] = {}
        self.relied_on: list[bytes] = []
        """Those that came from the store. The commit checks that they are still there."""

    def fetch(self, keys: Iterable[bytes]) -> None:
        """Look up those of the keys that have not been looked up yet."""
        if new := set(keys) - self._asked:
            self._asked |= new
            stored = self._lookup(list(new))
            self.known.update(stored)
            self.relied_on += stored

    def follow(self, keys: Sequence[bytes]) -> None:
        """Look up the keys, and then their values, which may be the keys of others."""
        self.fetch(keys)
        self.fetch(filter(None, map(self.known.get, keys)))

    def match(self, key: bytes, entry: LedgerEntry) -> bytes | None:
        """Return the key's value, if it has one, and note in the entry that it was there."""
        value = self.known.get(key)
        if value is not None and key not in entry.matched:
            entry.matched.append(key)
        return value

    def claim(self, key: bytes, owned: list[bytes], value: bytes = b"") -> bool:
        """Add the key to a document's `owned` ones, unless something had it before."""
        if is_new := key not in self.known:
            self.known[key] = self.claimed[key] = value
            owned.append(key)
        return is_new

    def claim_all(
        self, keys: Iterable[bytes], owned: list[bytes], value: bytes = b""
    ) -> list[bytes]:
        """Claim each key, and return those that something had before."""
        known, claimed, taken = self.known, self.claimed, []
        for key in keys:
            if key in known:
                taken.append(key)
            else:
                known[key] = claimed[key] = value
                owned.append(key)
        return taken

"""A lease, by which processes agree that only one of them does some work.

It only saves work. What keeps the store right is that every write checks the epoch.
"""

import time
from typing import Final

from streamterm.store.protocol import Store, new_token

LEASE_SECONDS: Final = 10.0


class Lease:
    """One process's claim on a named lease."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name, self._holder = store, name, new_token()
        self._renew_at: float | None = None
        self._seconds = LEASE_SECONDS

    def hold(self, seconds: float = LEASE_SECONDS) -> bool:
        """Take or renew the lease, and say whether this process has it."""
        self._seconds = seconds
        is_held = self._store.lease(self._name, self._holder, seconds)
        self._renew_at = time.monotonic() + 1 if is_held else None
        return is_held

    def keep(self) -> None:
        """Renew the lease now and then, if it is held. Long work calls this between its steps."""
        if self._renew_at is not None and time.monotonic() > self._renew_at:
            self.hold(self._seconds)

    def release(self) -> bool:
        """Give the lease up, and say whether it is now free."""
        self._renew_at = None
        return self._store.lease(self._name, self._holder, 0)

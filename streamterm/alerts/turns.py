"""Lets processes that share a store take turns, however long one step of their work blocks."""

import threading
from contextlib import suppress
from typing import Self

from streamterm.errors import StreamtermError
from streamterm.store.leases import LEASE_SECONDS, Lease
from streamterm.store.protocol import Store


class Turn:
    """A turn is a lease that a thread renews, from when it is taken until its context ends."""

    def __init__(self, store: Store, name: str) -> None:
        self._lease, self._ended = Lease(store, name), threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self.is_held = False

    def __enter__(self) -> Self:
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewer.join()
        with suppress(StreamtermError):  # it will run out
            self._lease.release()

    def take(self) -> bool:
        """Take or keep the turn unless another process has it, and say whether this one does."""
        self.is_held = self._lease.hold()
        return self.is_held

    def _renew(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 3):
            with suppress(StreamtermError):  # the work itself will meet the outage
                if self.is_held and not self._lease.hold():
                    self.is_held = False

"""Spreading pure work over processes, with the results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from streamterm.errors import StreamtermError

Kept = TypeVar("Kept")
Given = TypeVar("Given")
Result = TypeVar("Result")


class Workers:
    """Runs pure functions in a pool of processes, or in this one."""

    def __init__(self, processes: int) -> None:
        """One process means this one."""
        self._ahead = processes + 1
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        self._pool = (
            ProcessPoolExecutor(processes, context, _serve_parent) if processes > 1 else None
        )

    def map(
        self, work: Callable[[Given], Result], jobs: Iterable[tuple[Kept, Given]]
    ) -> Iterator[tuple[Kept, Result]]:
        """Yield the first of each pair with the result of working on the second, in order.

        Only the second travels to a worker. It reads just far enough ahead to keep all busy.
        """
        if self._pool is None:
            yield from ((kept, work(given)) for kept, given in jobs)
            return
        running: deque[tuple[Kept, Future[Result]]] = deque()
        try:
            for kept, given in jobs:
                running.append((kept, self._pool.submit(work, given)))
                if len(running) > self._ahead:
                    oldest, future = running.popleft()
                    yield oldest, future.result()
            yield from ((kept, future.result()) for kept, future in running)
        except BrokenProcessPool:
            raise StreamtermError(
                "A worker process died, perhaps for want of memory. Feed the same again to go on."
            ) from None

    def close(self) -> None:
        """End the workers, and drop the jobs that have not begun."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def outlive() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=outlive, daemon=True).start()

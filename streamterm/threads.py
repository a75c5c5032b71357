"""Runs several loops in one process."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait


def run_in_threads(stop: threading.Event, *loops: Callable[[], object]) -> None:
    """Run each loop on a thread. When one ends or fails, set `stop` and wait for the others.

    The first failure is raised.
    """
    with ThreadPoolExecutor(len(loops)) as threads:
        running = [threads.submit(loop) for loop in loops]
        try:
            first, _ = wait(running, return_when=FIRST_COMPLETED)
        finally:
            stop.set()
    for loop in (*first, *running):
        loop.result()

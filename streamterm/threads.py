"""Running several loops in one process."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait


def run_together(stop: threading.Event, *loops: Callable[[], object]) -> None:
    """When one ends or fails, stop the others. Raises the first failure."""
    with ThreadPoolExecutor(len(loops)) as threads:
        running = [threads.submit(loop) for loop in loops]
        try:
            first, _ = wait(running, return_when=FIRST_COMPLETED)
        finally:
            stop.set()
    for loop in (*first, *running):
        loop.result()

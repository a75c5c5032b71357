"""A short queue for costly queries."""

import asyncio
from collections.abc import Callable
from typing import Final, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

LONGEST_QUEUE: Final = 16

T = TypeVar("T")


class QueryQueue:
    """Queries run one at a time. Those that wait hold no thread, and can still be dropped."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._queued = 0

    async def take(self, request: Request, compute: Callable[[], T]) -> T:
        """Wait for a turn, and return what `compute` does. Refuse if the queue is full."""
        if self._queued >= LONGEST_QUEUE:
            message = "Too many queries are waiting. Try again in a moment."
            raise HTTPException(429, message, {"Retry-After": "2"})
        self._queued += 1
        try:
            async with self._turn:
                # Stepping quickly through days abandons a query for each.
                if await request.is_disconnected():
                    raise HTTPException(408, "The caller left.")
                return await run_in_threadpool(compute)
        finally:
            self._queued -= 1

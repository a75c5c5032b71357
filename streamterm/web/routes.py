"""Answers the JSON API. Published lists are read at once, and all else waits its turn."""

import asyncio
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Final, TypeVar

from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from streamterm.api import Monitor
from streamterm.errors import StreamtermError, Unavailable
from streamterm.reports import brief_layout
from streamterm.web import queries
from streamterm.web.board import Board, Kind
from streamterm.web.guards import refusal
from streamterm.web.queries import Parameters

T = TypeVar("T")
Q = TypeVar("Q", bound=Parameters)

LONGEST_QUEUE: Final = 16
_FILES: Final = {
    "html": ("html", "text/html"),
    "markdown": ("md", "text/markdown"),
    "csv": ("csv", "text/csv"),
}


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


def json_api(monitor: Monitor) -> Starlette:
    """Return the app that answers under /api."""
    # A search takes milliseconds, so it does not wait behind a scoring.
    queue, searches, board = QueryQueue(), QueryQueue(), Board(monitor)

    def status(request: Request) -> Response:
        return _json(board.status())

    async def lists(kind: Kind, request: Request) -> Response:
        query = (queries.ListsQuery if kind == "top" else queries.RisingQuery).read(
            request.query_params
        )
        is_full = isinstance(query, queries.RisingQuery) and query.all
        if query.at is None and not is_full:
            return _json(await run_in_threadpool(board.lists, kind, query.domain, query.limit))
        score = monitor.top if kind == "top" else partial(monitor.rising, all=is_full)
        compute = partial(score, *query.domain, at=query.at, limit=query.limit, moves=query.moves)
        return _json(await queue.take(request, compute))

    def computed(
        path: str, kind: type[Q], compute: Callable[[Monitor, Q], object], queue: QueryQueue = queue
    ) -> Route:
        async def answer(request: Request) -> Response:
            query = kind.read(request.query_params)
            result = await queue.take(request, partial(compute, monitor, query))
            return result if isinstance(result, Response) else _json(result)

        return Route(path, answer)

    return Starlette(
        routes=[
            Route("/status", status),
            Route("/top", partial(lists, "top")),
            Route("/rising", partial(lists, "rising")),
            computed("/span", Parameters, _span),
            computed("/histories", queries.HistoriesQuery, _histories, searches),
            computed("/explain", queries.ExplainQuery, _explain),
            computed("/coverage", queries.CoverageQuery, _coverage, searches),
            computed("/articles", queries.ArticlesQuery, _articles, searches),
            computed("/story", queries.StoryQuery, lambda m, query: m.story(query.id), searches),
            computed("/watched", queries.DomainsQuery, _watched),
            computed("/brief", queries.BriefQuery, _brief),
        ],
        exception_handlers={HTTPException: _failure, StreamtermError: _failure},
    )


def _span(monitor: Monitor, _: Parameters) -> object:
    start, end = monitor.span() or (None, None)
    return {"start": start, "end": end}


def _histories(monitor: Monitor, query: queries.HistoriesQuery) -> object:
    return monitor.histories(query.domain, query.term, at=query.at)


def _explain(monitor: Monitor, query: queries.ExplainQuery) -> object:
    return monitor.explain(query.term, *query.domain, at=query.at, ranks=query.ranks)


def _coverage(monitor: Monitor, query: queries.CoverageQuery) -> object:
    return monitor.coverage(
        query.term, *query.domain, window=query.window, at=query.at, forms=query.form
    )


def _articles(monitor: Monitor, query: queries.ArticlesQuery) -> object:
    matches = monitor.articles(
        query.term,
        *query.domain,
        window=query.window,
        at=query.at,
        forms=query.form,
        outlet=query.outlet,
        offset=query.offset,
    )
    return list(islice(matches, query.limit))


def _watched(monitor: Monitor, query: queries.DomainsQuery) -> object:
    return monitor.watched(*query.domain, at=query.at)


def _brief(monitor: Monitor, query: queries.BriefQuery) -> object:
    brief = monitor.brief(*query.domain, window=query.window, at=query.at)
    if query.format == "json":
        return brief
    suffix, kind = _FILES[query.format]
    body = brief_layout.to_file(brief, query.format, monitor.settings.timezone)
    saved = {"Content-Disposition": f'attachment; filename="brief.{suffix}"'}
    return Response(body, headers=saved, media_type=kind)


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    return refusal(503 if isinstance(error, Unavailable) else 400, str(error))

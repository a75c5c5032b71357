"""The JSON API. Published lists are read at once; all else waits its turn."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import xxhash
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from streamterm.api import Monitor
from streamterm.errors import StreamtermError, Unavailable
from streamterm.models.documents import OVERALL
from streamterm.models.updates import TermList, Update
from streamterm.web.guards import refusal
from streamterm.web.queries import ExplainQuery, HistoriesQuery, ListsQuery
from streamterm.web.queueing import QueryQueue

Kind = Literal["top", "rising"]


def json_api(monitor: Monitor) -> Starlette:
    queue = QueryQueue()

    def status(request: Request) -> Response:
        updates = monitor.updates()
        return _json(
            {
                "revision": xxhash.xxh3_64_hexdigest(to_json(updates)),
                "timezone": monitor.settings.timezone.key,
                "domains": sorted({update.domain for update in updates} - {OVERALL}),
                "scored_at": max((update.scored_at for update in updates), default=None),
                "end": max((u.rising.end for u in updates if u.rising.end), default=None),
            }
        )

    async def span(request: Request) -> Response:
        start, end = await queue.take(request, monitor.span) or (None, None)
        return _json({"start": start, "end": end})

    async def lists(kind: Kind, request: Request) -> Response:
        query = ListsQuery.read(request.query_params)
        if query.at is None:
            return _json(_published(await run_in_threadpool(monitor.updates), kind, query))
        return _json(await queue.take(request, partial(_computed, monitor, kind, query)))

    async def histories(request: Request) -> Response:
        query = HistoriesQuery.read(request.query_params)
        compute = partial(monitor.histories, query.domain, query.term, at=query.at)
        return _json(await queue.take(request, compute))

    async def explain(request: Request) -> Response:
        query = ExplainQuery.read(request.query_params)
        compute = partial(monitor.explain, query.term, *_once(query.domain), at=query.at)
        return _json(await queue.take(request, compute))

    return Starlette(
        routes=[
            Route("/status", status),
            Route("/span", span),
            Route("/top", partial(lists, "top")),
            Route("/rising", partial(lists, "rising")),
            Route("/histories", histories),
            Route("/explain", explain),
        ],
        exception_handlers={HTTPException: _failure, StreamtermError: _failure},
    )


def _published(updates: Sequence[Update], kind: Kind, query: ListsQuery) -> list[TermList]:
    lists = {update.domain: update.top if kind == "top" else update.rising for update in updates}
    if kind == "top":
        lists.pop(OVERALL, None)
    names = _once(query.domain) or sorted(lists.keys() - {OVERALL})
    for name in names:
        if name not in lists:
            raise StreamtermError(f"The domain {name!r} has no {kind} list. Choose another.")
    return [lists[name].first(query.limit) for name in names]


def _computed(monitor: Monitor, kind: Kind, query: ListsQuery) -> list[TermList]:
    compute = monitor.top if kind == "top" else monitor.rising
    return compute(*_once(query.domain), at=query.at, limit=query.limit)


def _once(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    return refusal(503 if isinstance(error, Unavailable) else 400, str(error))

"""Who may ask, and what a browser may do with the answer."""

from secrets import compare_digest
from typing import Final

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SAFETY_HEADERS: Final = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"  # the browser refuses to parse a string as HTML
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",  # or an upgrade would mix old scripts with new
}


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    """Return a failure in the one shape that the API gives them all."""
    return JSONResponse({"error": message}, status, headers)


def with_safety_headers(app: ASGIApp) -> ASGIApp:
    """Wrap an app so that each answer tells the browser to run and load only the page's own."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped


def admitting(app: ASGIApp, token: str | None) -> ASGIApp:
    """Wrap an app to refuse other sites' pages, and callers without the token if there is one."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        headers, answer = Headers(scope=scope), app
        # Another site's page cannot read the answer, but it could keep the scorer busy.
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            answer = refusal(403, "Other sites may not call this API. Open its address yourself.")
        elif token is not None and not _bears(headers, token):
            answer = refusal(
                401,
                "The token is missing or wrong. Send it as Authorization: Bearer TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )
        await answer(scope, receive, send)

    return wrapped


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and compare_digest(given.encode(), token.encode())

"""Listening, and running the app until told to stop."""

import ipaddress
import logging
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Final

import uvicorn
from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from streamterm.api import Monitor
from streamterm.errors import StreamtermError
from streamterm.web.guards import admitting, with_safety_headers
from streamterm.web.routes import json_api

log = logging.getLogger("streamterm.web")

_STATIC: Final = Path(__file__).with_name("static")
_SECONDS_TO_FINISH: Final = 10


def serve(
    monitor: Monitor,
    *,
    host: str = "127.0.0.1",
    port: int,
    token: str | None = None,
    stop: threading.Event,
) -> None:
    """Serve until `stop` is set. Port 0 picks a free one; the address is logged."""
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise StreamtermError(
            "The token cannot be sent in a header. Use ASCII letters, digits and punctuation."
        )
    with _listen(host, port, loopback_only=token is None) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        config = uvicorn.Config(
            _app(monitor, token, ["localhost", name, host]),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        server = uvicorn.Server(config)
        # In the main thread uvicorn would take over the caller's signal handlers.
        with ThreadPoolExecutor(1, "web") as thread:
            running = thread.submit(server.run, [listener])
            try:
                log.info("The page is at http://%s:%d/", name, port)
                while not running.done() and not stop.wait(0.2):
                    pass
            finally:
                server.should_exit = True
            running.result()


def _listen(host: str, port: int, *, loopback_only: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise StreamtermError(f"There is no port {port}. Choose one from 0 to 65535.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        raise StreamtermError(
            f"Cannot find the host {host!r}. Give an address of this machine, such as 127.0.0.1."
        ) from None
    if loopback_only and not ipaddress.ip_address(address[0]).is_loopback:
        raise StreamtermError(
            f"On {host}, other machines could read your documents. Set a token, or use 127.0.0.1."
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise StreamtermError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another port or host."
        ) from None
    # asyncio sets this only on sockets of its own. Without it, each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _app(monitor: Monitor, token: str | None, own_names: list[str]) -> ASGIApp:
    app: ASGIApp = Starlette(
        routes=[
            Mount("/api", admitting(json_api(monitor), token)),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ]
    )
    if token is None:
        # Any site can point its own name at 127.0.0.1. It cannot know a token, so with one, a
        # proxy may use whatever name it likes.
        app = TrustedHostMiddleware(app, own_names, www_redirect=False)
    return with_safety_headers(GZipMiddleware(app, compresslevel=3))

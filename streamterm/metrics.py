"""Serves Prometheus metrics and a health check over HTTP."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Final

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from streamterm.errors import StreamtermError
from streamterm.health import Health
from streamterm.models.languages import uncounted_in

log = logging.getLogger(__name__)

_TALLIES: Final = {
    "documents": "Documents that this process has counted",
    "duplicates": "Documents that it skipped, as already counted",
    "rejected": "Records that it rejected",
    "tombstones": "Records that it skipped, as deletions",
    "gaps": "Times that it could not resume a partition at the stored offset",
}


class _HealthCollector(Collector):
    def __init__(self, health: Health) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        health = self._health
        for name, meaning in _TALLIES.items():
            yield CounterMetricFamily(f"streamterm_{name}", meaning, health.tallies[name])
        meaning = "Documents that it stored, but whose language it does not count"
        uncounted = CounterMetricFamily("streamterm_uncounted", meaning, labels=["language"])
        for code, documents in uncounted_in(dict(health.tallies)).items():
            uncounted.add_metric([code], documents)
        yield uncounted
        labels = ["topic", "partition"]
        lag = GaugeMetricFamily("streamterm_lag", "Records not yet counted", labels=labels)
        for (topic, number), records in sorted(health.lag.items()):
            lag.add_metric([topic, str(number)], records)
        yield lag
        age = health.scored_at and time.time() - health.scored_at
        for name, meaning, value in [
            ("scoring_seconds", "How long the last scoring took", health.scoring_seconds),
            ("lists_age_seconds", "Time since the lists were known to be current", age),
            ("healthy", "1 if /health answers 200", not health.problems()),
        ]:
            yield GaugeMetricFamily(f"streamterm_{name}", meaning, value)


@contextmanager
def serving_metrics(health: Health, host: str, port: int) -> Iterator[None]:
    """Serve /metrics and /health on a thread of their own, until the block ends."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, kind = HTTPStatus.OK, "text/plain; charset=utf-8"
            match self.path.partition("?")[0]:
                case "/metrics":
                    encode, kind = choose_encoder(self.headers.get("Accept", ""))
                    body = encode(_HealthCollector(health))
                case "/health" | "/healthz":
                    problems = health.problems()
                    body = "\n".join([*(problems or ["ok"]), ""]).encode()
                    status = HTTPStatus.SERVICE_UNAVAILABLE if problems else status
                case _:
                    body, status = b"Try /metrics or /health.\n", HTTPStatus.NOT_FOUND
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Log no requests, since probes would fill the log."""

    try:
        # A name that has addresses of both kinds, as localhost does, is served on IPv4.
        family = min(kind for kind, *_ in socket.getaddrinfo(host or None, port))
    except (socket.gaierror, UnicodeError):
        raise StreamtermError(
            f"Cannot find the host {host!r}. Give an address of this machine, such as 127.0.0.1."
        ) from None

    class Server(ThreadingHTTPServer):
        address_family = family

    name = f"[{host}]" if ":" in host else host
    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise StreamtermError(
            f"Cannot serve metrics on {name}:{port}: {error.strerror}. Choose another port or host."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        log.info("Metrics are at http://%s:%d/metrics", name, server.server_port)
        try:
            yield
        finally:
            server.shutdown()

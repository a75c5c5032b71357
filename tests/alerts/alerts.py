"""Alerts for the tests of delivery."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from streamterm.models.alerts import Alert
from streamterm.models.updates import Headline

END = datetime(2024, 5, 8, tzinfo=UTC)
LINK = "https://example.org/a"
HOSTILE = (
    '<!channel> <at user_id="all"></at> <at>all</at> @all *bold* [click](http://127.0.0.1/) `x`\n'
    "# big {{DATE(2024-05-08T00:00:00Z)}} &#64;all =?utf-8?q?=40all?= \\"
)


def alert(term="crane strike", **fields):
    usual = {
        "id": f"id of {term}",
        "domain": "ports",
        "story": term,
        "related": [],
        "score": 9,
        "documents": 7,
        "sources": 3,
        "expected": 0.2,
        "start": END - timedelta(days=1),
        "end": END,
        "headlines": [Headline(title="Cranes stop", url=LINK)],
    }
    return Alert(term=term, **usual | fields)


@contextmanager
def trickling(monkeypatch, start, more=b" "):
    """The address of a server that sends `start`, and then goes on until the client hangs up."""
    monkeypatch.setattr("streamterm.alerts.deadline.REPLY_SECONDS", 0.5)

    def serve():
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(start)
            while True:
                connection.sendall(more)
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


def hostile_alert():
    headlines = [
        Headline(title=HOSTILE * 99, source=HOSTILE, url=url)
        for url in ["javascript:alert(1)", 'http://127.0.0.1/">|<!here>) @all'] * 9
    ]
    return alert(HOSTILE, domain=HOSTILE, related=[HOSTILE], headlines=headlines)

"""Bounds a whole exchange with a server. A timeout bounds only the wait for each next byte."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Final

REPLY_SECONDS: Final = 15


@contextmanager
def with_deadline(connection_class: Any, opener: str) -> Iterator[Any]:
    """Yield a subclass whose connections are cut once REPLY_SECONDS have passed from now.

    `opener` names the method that returns a new socket.
    """
    deadline = time.monotonic() + REPLY_SECONDS

    def open_socket(*arguments: Any) -> Any:
        opened = getattr(connection_class, opener)(*arguments)
        # A duplicate, because TLS takes the original over.
        duplicate = socket.fromfd(opened.fileno(), opened.family, opened.type)
        timer = threading.Timer(deadline - time.monotonic(), _cut, [stack.enter_context(duplicate)])
        timer.start()
        stack.callback(timer.cancel)
        return opened

    with ExitStack() as stack:
        yield type(connection_class.__name__, (connection_class,), {opener: open_socket})


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):  # it has just ended by itself
        connection.shutdown(socket.SHUT_RDWR)

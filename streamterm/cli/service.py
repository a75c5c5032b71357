"""Gives the long-running commands what they share: signals, metrics and the page."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, Final

import click

from streamterm.cli.options import F, whole_number
from streamterm.heap import share_one_heap
from streamterm.threads import run_in_threads

if TYPE_CHECKING:
    from streamterm.api import Monitor

LOOPBACK: Final = "127.0.0.1"
_host_option = partial(click.option, metavar="HOST", default=LOOPBACK, show_default=True)
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _port(text: str) -> int:
    return whole_number(text, 0, 65535)


def metrics_options(command: F) -> F:
    """Give a command --metrics-port and --metrics-host, which `metrics` reads."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        context.meta[str(option.name)] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": keep}
    port = click.option(
        "--metrics-port", type=_port, metavar="N", help="Serve /metrics and /health.", **shared
    )
    host = _host_option("--metrics-host", help="The address of those two.", **shared)
    return port(host(command))


def page_options(command: F) -> F:
    """Give a command the page's --host, --port and --token."""
    host = _host_option("--host", help="The page's address.")
    port = click.option(
        "--port", type=_port, metavar="N", default=8321, help="The page's port.  [default: 8321]"
    )
    token = click.option(
        "--token",
        metavar="SECRET",
        envvar="STREAMTERM_TOKEN",
        show_envvar=True,
        help="What visitors must give. Needed on any address but loopback.",
    )
    return host(port(token(command)))


def metrics(monitor: "Monitor") -> AbstractContextManager[None]:
    """Return a context in which metrics are served, if the user asked for them."""
    given = click.get_current_context().meta
    if given.get("metrics_port") is None:
        return nullcontext()
    from streamterm.metrics import serving_metrics

    return serving_metrics(monitor.health, given["metrics_host"], given["metrics_port"])


@contextmanager
def running(monitor: "Monitor") -> Iterator[threading.Event]:
    """Serve metrics if asked to, and yield the event that a signal sets."""
    share_one_heap()
    with stop_on_signal() as stop, metrics(monitor):
        yield stop


def page(
    monitor: "Monitor", host: str, port: int, token: str | None, stop: threading.Event
) -> None:
    """Serve the page until `stop` is set."""
    from streamterm.web import serve

    page = partial(serve, monitor, host=host, port=port, token=token, stop=stop)
    run_in_threads(stop, page, partial(monitor.keep_ready, stop=stop))


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Yield an event that the first signal sets. Ctrl-C then ends the process, which is safe."""
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # not SIGTERM, which `timeout` sends twice
        # From another thread, because this one may be holding the event's lock.
        threading.Thread(target=stop.set).start()

    before = {number: signal.signal(number, ask_to_stop) for number in _SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

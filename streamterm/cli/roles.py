"""The commands that each play one role in a deployment: consume, score and serve."""

from collections import deque

import click

from streamterm.cli import service
from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import tell
from streamterm.errors import NoStore


@settings_flags(
    *("store", "kafka", "namespace", "group", "documents_topic", "rejected_topic"),
    *("forgotten_topic", "timezone", "time_format", "analysis", "tagger", "dictionary"),
)
@click.command()
@click.option("--drain", is_flag=True, help="Exit once the topic has been read to its end.")
@service.metrics_options
def consume(drain: bool) -> None:
    """Count documents from Kafka into the store, until stopped. Run several to share the work.

    \b
    Example:
      streamterm consume --kafka localhost:9092 --store redis://localhost:6379
    """
    monitor = open_monitor()
    with service.running(monitor) as stop:
        monitor.consume(stop=stop, drain=drain)


@settings_flags(
    *("store", "kafka", "namespace", "terms_topic"),
    *("interval", "method", "limit", "blocklist", "aliases", "retention"),
)
@click.command()
@click.option("--once", is_flag=True, help="Exit after one scoring.")
@service.metrics_options
def score(once: bool) -> None:
    """Publish each domain's lists as they change, until stopped. One scorer is active at a time.

    \b
    Example:
      streamterm score --kafka localhost:9092 --store redis://localhost:6379
    """
    monitor = open_monitor()
    with service.running(monitor) as stop:
        monitor.score(stop=stop, once=once)


@settings_flags("store", "namespace", "timezone", "blocklist", "aliases", "watchlist")
@click.command()
@service.page_options
@service.metrics_options
def serve(host: str, port: int, token: str | None) -> None:
    """Serve the read-only page and its JSON API, until stopped.

    \b
    Example:
      streamterm serve --port 8000
    """
    from streamterm.threads import run_together

    # The page reads the store alone, so that it needs no access to Kafka.
    monitor = open_monitor(kafka=None)
    try:
        monitor.store()
    except NoStore as error:
        tell(f"{error} The page will show it once it is there.")

    def keep_health_true() -> None:
        while not stop.is_set():
            try:
                deque(monitor.subscribe(stop=stop), 0)
            except NoStore:
                stop.wait(1)

    with service.running(monitor) as stop:
        run_together(stop, lambda: service.page(monitor, host, port, token, stop), keep_health_true)

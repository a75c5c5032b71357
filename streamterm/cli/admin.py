"""These commands look into a store: counts and status."""

import json
from datetime import timedelta
from typing import Literal

import click

from streamterm.cli import options
from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import print_json


@settings_flags("store", "namespace")
@click.command()
@click.argument("domain")
@options.choice(
    "--table",
    values=("words", "terms", "bigrams"),
    default="terms",
    help="Content words, FLR's terms on their own, or the bigrams inside those.",
)
@options.week_window
@options.formats("table", "json")
def counts(
    domain: str, table: Literal["words", "terms", "bigrams"], window: timedelta | None, form: str
) -> None:
    """Show a domain's raw counters, largest first.

    \b
    Example:
      streamterm counts finance --table bigrams --window all --format json
    """
    rows = open_monitor().counts(domain, table, window)
    if form == "json":
        for key, count in rows:
            print_json(json.dumps({"key": key, "count": count}, ensure_ascii=False))
    else:
        from streamterm.cli.layout import print_counts

        print_counts(f"{domain}: {table}", rows)


@settings_flags("store", "kafka", "namespace", "documents_topic", "timezone")
@click.command()
@options.formats("table", "json")
def status(form: str) -> None:
    """Show the domains, tallies, lag, sources and scorer.

    \b
    Example:
      streamterm status --format json
    """
    monitor = open_monitor()
    if form == "json":
        print_json(monitor.status().model_dump_json())
    else:
        from streamterm.cli.printing import print_status

        print_status(monitor.status(), monitor.settings.timezone)

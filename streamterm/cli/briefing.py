"""The brief command writes what has changed in a period."""

from datetime import date, timedelta

import click

from streamterm.cli import options
from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import print_json, write


@settings_flags("store", "namespace", "timezone", "watchlist", "blocklist", "aliases")
@click.command()
@options.domains
@options.period(help="The period, which is compared with the one before it.")
@options.at
@options.limit(default=10, help="Stories a period.")
@options.formats(
    "markdown", "html", "csv", "json", help="html loads nothing, and can be sent as an e-mail."
)
def brief(
    domains: tuple[str, ...], window: timedelta, at: date | None, limit: int, form: str
) -> None:
    """Write what is new, going on and faded, and the watched names.

    \b
    Examples:
      streamterm brief
      streamterm brief finance --window 7d --at 2025-03-17 --format html > brief.html
    """
    monitor = open_monitor()
    found = monitor.brief(*domains, window=window, at=at, limit=limit)
    if form == "json":
        print_json(found.model_dump_json())
        return
    from streamterm.reports import brief_layout

    if form == "csv":
        write(brief_layout.to_table(found), end_line=False)
    else:
        lay_out = brief_layout.to_html if form == "html" else brief_layout.to_markdown
        write(lay_out(found, monitor.settings.timezone).encode(), end_line=False)

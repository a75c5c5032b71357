"""The brief command."""

from datetime import date, timedelta

import click

from streamterm.cli.lists import at_option, domains_argument
from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import print_json, write
from streamterm.cli.values import Whole, Window


@settings_flags("store", "namespace", "timezone", "watchlist", "blocklist", "aliases")
@click.command()
@domains_argument
@click.option(
    "--window",
    type=Window(allow_all=False),
    default="24h",
    show_default=True,
    help="The period, which is compared with the one before it.",
)
@at_option
@click.option(
    "--limit", type=Whole(1), default=10, show_default=True, metavar="N", help="Stories a period."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "html", "csv", "json"], case_sensitive=False),
    default="markdown",
    show_default=True,
    help="html loads nothing, and can be sent as an e-mail.",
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
    from streamterm.publishing.brief_layout import to_html, to_markdown, to_table

    monitor = open_monitor()
    found = monitor.brief(*domains, window=window, at=at, limit=limit)
    if form == "json":
        print_json(found.model_dump_json())
    elif form == "csv":
        write(to_table(found), end_line=False)
    else:
        page = (to_html if form == "html" else to_markdown)(found, monitor.settings.timezone)
        write(page.encode(), end_line=False)

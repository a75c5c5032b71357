"""The commands that look after a store: counts, status and reset."""

import json
from datetime import timedelta
from typing import Literal

import click

from streamterm.cli.options import format_option, open_monitor, settings_flags, window_option
from streamterm.cli.output import print_json, printable, tell


@settings_flags("store", "namespace")
@click.command()
@click.argument("domain")
@click.option(
    "--table",
    type=click.Choice(["words", "terms", "bigrams"], case_sensitive=False),
    default="terms",
    show_default=True,
    help="Content words, FLR's terms on their own, or the bigrams inside those.",
)
@window_option
@format_option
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


@settings_flags("store", "kafka", "namespace", "timezone")
@click.command()
@format_option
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
        from streamterm.cli.reports import print_status

        print_status(monitor.status(), monitor.settings.timezone)


@settings_flags("store", "kafka", "namespace")
@click.command()
@click.argument("domain", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def reset(domain: str | None, yes: bool) -> None:
    """Forget one domain's counts, or all of the namespace's. This cannot be undone.

    \b
    Example:
      streamterm reset finance
    """
    monitor = open_monitor()
    if domain is not None:
        monitor.require_domains([domain])
    monitor.store()
    what = (
        f"the domain {domain}" if domain else f"all of the namespace {monitor.settings.namespace}"
    )
    if not (yes or _confirmed(f"Forget {what}?")):
        tell("Nothing was forgotten. Answer y, or give --yes.")
        raise click.Abort
    monitor.reset(domain)
    tell(f"Forgot {what}.")


def _confirmed(question: str) -> bool:
    try:
        return click.confirm(printable(question), err=True)
    except click.Abort:  # Ctrl-C, or nobody at the keyboard
        tell("")
        return False

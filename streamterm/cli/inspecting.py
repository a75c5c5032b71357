"""These commands look closer at a store or at single documents: counts, status and extract."""

import json
from dataclasses import asdict, astuple
from datetime import timedelta
from typing import Literal

import click

from streamterm.cli import options
from streamterm.cli.inputs import Inputs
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


@settings_flags("analysis", "tagger", "dictionary", "blocklist")
@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.method(values=("blend", "flr"))
@options.limit(default=20, help="Terms for each document.")
@options.strict
@options.formats("table", "json")
def extract(
    sources: tuple[str, ...],
    method: Literal["blend", "flr"] | None,
    limit: int,
    strict: bool,
    form: str,
) -> None:
    """Show each document's own terms. This needs no store and no domain.

    \b
    Examples:
      streamterm extract article.txt
      streamterm extract news.jsonl --method flr --limit 5 --format json
    """
    monitor = open_monitor()
    method = method or ("flr" if monitor.settings.method == "flr" else "blend")
    with Inputs(monitor.settings, sources, domain="unused", prints_results=True) as inputs:
        for document in inputs.documents():
            terms = monitor.extract(document, method=method, limit=limit)
            if form == "json":
                page = {"id": document.id, "terms": list(map(asdict, terms))}
                print_json(json.dumps(page, ensure_ascii=False))
            else:
                from streamterm.cli.layout import print_rows

                heading = document.title or document.id or document.url or document.text
                print_rows(heading[:80], ("term", "score", "count"), map(astuple, terms))
    inputs.check(strict)

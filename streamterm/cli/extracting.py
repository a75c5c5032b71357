"""The extract command shows the terms of single documents."""

import json
from dataclasses import asdict, astuple
from typing import Literal

import click

from streamterm.cli import options
from streamterm.cli.inputs import Inputs
from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import print_json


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

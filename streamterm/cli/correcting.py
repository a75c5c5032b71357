"""These commands change what is stored: forget, recount and reset."""

import click

from streamterm.cli.options import open_monitor, settings_flags
from streamterm.cli.output import plural, printable, tell
from streamterm.cli.searching import warn_of_migrated

_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@settings_flags("store", "kafka", "namespace", "index_folder")
@click.command()
@click.option("--source", multiple=True, metavar="NAME", help="A source, or a link's host.")
@click.option("--url", multiple=True, metavar="URL", help="A document's link.")
@click.option("--id", multiple=True, metavar="ID", help="A document's id.")
@click.option("--undo", is_flag=True, help="Let those documents in again, when they are next fed.")
@_yes
def forget(undo: bool, yes: bool, **selection: tuple[str, ...]) -> None:
    """Take documents out, as if they had never been fed.

    They stay out if they come again. Each option may be repeated. If several kinds are given, a
    document must fit them all. To keep out a source's later documents too, add it to
    exclude_sources.

    \b
    Examples:
      streamterm forget --source "Spam Wire"
      streamterm forget --url https://example.org/2025/hoax --yes
    """
    if not any(selection.values()):
        raise click.UsageError("Name the documents with --source, --url or --id.")
    monitor = open_monitor()
    if undo:
        number = monitor.unforget(**selection)
        tell(f"{plural(number, 'document')} may be fed again." if number else "None was forgotten.")
        return

    def confirm(number: int) -> bool:
        tell(f"Found {plural(number, 'document')}.")
        _ask("Forget them?" if number > 1 else "Forget it?", yes)
        return True

    warn_of_migrated(monitor, "forget")
    number = monitor.forget(**selection, confirm=confirm)
    tell(f"Forgot {plural(number, 'document')}." if number else "No stored document fits.")


@settings_flags("store", "namespace", "analysis", "tagger", "dictionary", "languages")
@click.command()
def recount() -> None:
    """Count the stored documents again, under the present settings.

    That applies a new dictionary, tagger, analysis or choice of languages to the past. Documents of
    exclude_sources are taken out. Consumers go on meanwhile, and follow the new settings.

    \b
    Example:
      streamterm recount --dictionary phrases.txt
    """
    monitor = open_monitor()
    warn_of_migrated(monitor, "recount")
    tell(f"Counted {plural(monitor.recount(), 'document')} again.")


@settings_flags("store", "kafka", "namespace", "index_folder")
@click.command()
@click.argument("domain", required=False)
@_yes
def reset(domain: str | None, yes: bool) -> None:
    """Delete one domain, or everything in the namespace.

    \b
    Example:
      streamterm reset finance
    """
    monitor = open_monitor()
    monitor.require_domains([] if domain is None else [domain])
    namespace = monitor.settings.namespace
    what = f"the domain {domain}" if domain else f"all of the namespace {namespace}"
    _ask(f"Forget {what}?", yes)
    monitor.reset(domain)
    tell(f"Forgot {what}.")


def _ask(question: str, yes: bool) -> None:
    try:
        if yes or click.confirm(printable(question), err=True):
            return
    except click.Abort:  # Ctrl-C, or nobody at the keyboard
        tell("")
    tell("Nothing was forgotten. Answer y, or give --yes.")
    raise click.Abort

"""Defines the options that several commands share, and opens a monitor with them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final, TypeVar

import click

from streamterm.cli.values import Moment, WindowType

if TYPE_CHECKING:
    from streamterm.api import Monitor

C = TypeVar("C", bound=click.Command)
F = TypeVar("F", bound=Callable[..., Any])

TABLE_ROWS: Final = 20
GLANCE_ROWS: Final = 10
"""For commands that print both lists of every domain."""

_GIVEN: Final = "streamterm.settings"
_SETTINGS: Final = {
    "config": ("FILE", "Settings file.  [default: streamterm.toml]"),
    "store": (
        "URL",
        "sqlite:///FILE, redis://HOST or the like.  [default: sqlite:///streamterm.db]",
    ),
    "kafka": ("HOST:PORT", "Kafka's bootstrap servers.  [default: none, so embedded]"),
    "namespace": ("NAME", "Prefix of keys and topics.  [default: streamterm]"),
    "timezone": ("ZONE", "For times with no offset, and for tables.  [default: the machine's]"),
    "time_format": ("FORMAT", "How the input spells times, such as %d/%m/%Y."),
    "analysis": ("word|character", "How Chinese is split.  [default: word]"),
    "tagger": ("rjieba|jieba", "The Chinese tagger.  [default: rjieba]"),
    "dictionary": ("FILE", "Phrases that are always candidates, one a line."),
    "blocklist": ("FILE", "Phrases that are never listed, one a line."),
    "aliases": ("FILE", "The names of one thing on each line, between |."),
    "watchlist": ("FILE", "Names to follow, one a line."),
    "alerts_per_day": ("N|all", "The most alerts about stories in a day.  [default: 20]"),
    "interval": ("DURATION", "The pause between scorings.  [default: 5s]"),
    "retention": ("DURATION", "How long documents stay.  [default: 30d in Redis, else none]"),
    "method": ("METHOD", "How published top lists are ranked.  [default: blend]"),
    "limit": ("N", "Terms in a published list.  [default: 100]"),
    "group": ("NAME", "The consumer group.  [default: the namespace]"),
    "documents_topic": ("NAMES", "One, or several between commas.  [default: NAMESPACE.documents]"),
    "schema_registry": ("URL", "For records in Confluent's framing."),
    "terms_topic": ("NAME", "[default: NAMESPACE.terms]"),
    "forgotten_topic": ("NAME", "[default: NAMESPACE.forgotten]"),
    "rejected_topic": ("NAME", "[default: NAMESPACE.rejected]"),
}


def settings_flags(*shown: str) -> Callable[[C], C]:
    """Let a command take the settings as flags. Its help lists --config and those `shown`.

    A command's own option of the same name, such as `top --limit`, takes precedence.
    """

    def add_to(command: C) -> C:
        own = {parameter.name for parameter in command.params}
        command.params += [
            click.Option(
                [f"--{name.replace('_', '-')}"],
                metavar=metavar,
                help=purpose,
                hidden=name not in ("config", *shown),
                expose_value=False,
                callback=_remember,
            )
            for name, (metavar, purpose) in _SETTINGS.items()
            if name not in own
        ]
        return command

    return add_to


def _remember(context: click.Context, flag: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta.setdefault(_GIVEN, {})[flag.name] = value  # group and command share `meta`


def given_flags() -> dict[str, str]:
    """Return the settings on the command line, whether before the command or after it."""
    return dict(click.get_current_context().meta.get(_GIVEN, {}))


def open_monitor(**overrides: Any) -> "Monitor":
    """Return a monitor with the user's settings, which is closed when the command ends."""
    from streamterm.api import Monitor

    return click.get_current_context().with_resource(Monitor(**given_flags() | overrides))


def format_option(*forms: str, help: str = "json prints one object a line.") -> Callable[[F], F]:
    """Give a command --format, which it receives as `form`. The first of `forms` is the default."""
    choice = click.Choice(forms, case_sensitive=False)
    return click.option(
        "--format", "form", type=choice, default=forms[0], show_default=True, help=help
    )


def period_option(help: str) -> Callable[[F], F]:
    """Give a command a --window that is compared with the time before it, and so is never `all`."""
    return click.option(
        "--window", type=WindowType(allow_all=False), default="24h", show_default=True, help=help
    )


domains_argument = click.argument("domains", metavar="[DOMAIN]...", nargs=-1)
at_option = click.option(
    "--at",
    type=Moment(),
    help="The window's end. A date means the end of that day.  [default: the newest document]",
)
window_option = click.option(
    "--window", type=WindowType(), default="7d", show_default=True, help="Such as 30d, or all."
)
domain_option = click.option(
    "--domain", metavar="NAME", help="The domain of documents that name none."
)
strict_option = click.option("--strict", is_flag=True, help="Fail if any record is rejected.")

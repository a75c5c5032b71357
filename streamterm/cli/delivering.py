"""Defines the options that say where alerts go, and opens the way to send them there."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import click

from streamterm.alerts.chat import Style
from streamterm.cli import options
from streamterm.errors import StreamtermError
from streamterm.models.alerts import Alert

if TYPE_CHECKING:
    from streamterm.alerts.delivery import Destination
    from streamterm.api import Monitor
    from streamterm.settings import Settings


@dataclass(frozen=True)
class Addresses:
    """This says where the user wants alerts sent. It is false if that is nowhere."""

    webhook: str | None = field(default=None, repr=False)
    style: Style = "json"
    notify: tuple[str, ...] = field(default=(), repr=False)
    topic: str | None = None

    def __bool__(self) -> bool:
        return bool(self.webhook or self.notify or self.topic)


class Delivery(NamedTuple):
    """This says how to send alerts, and to whom."""

    send: Callable[[Alert], None]
    """After Unavailable, call it again with the same alert. Any other error is final."""
    audience: str
    """The name under which the store remembers what these destinations have been told."""


def delivery_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of delivery, which it receives as one argument, `addresses`."""

    @click.option(
        "--webhook",
        metavar="URL",
        envvar="STREAMTERM_WEBHOOK",
        show_envvar=True,
        help="Post each alert there. Implies --new.",
    )
    @options.choice(
        "--webhook-format",
        "style",
        values=get_args(Style),
        default="json",
        help="The body that is posted.",
    )
    @click.option(
        "--notify",
        metavar="URL",
        multiple=True,
        envvar="STREAMTERM_NOTIFY",
        show_envvar=True,
        help="Send each alert to e-mail, Telegram, Teams or WeCom. Repeatable. Implies --new.",
    )
    @click.option("--topic", metavar="NAME", help="Write each alert to Kafka. Implies --new.")
    @wraps(command)
    def with_addresses(
        webhook: str | None, style: Style, notify: tuple[str, ...], topic: str | None, **others: Any
    ) -> None:
        command(addresses=Addresses(webhook, style, notify, topic), **others)

    return with_addresses


def open_delivery(
    addresses: Addresses, monitor: "Monitor", domains: Sequence[str], stop: threading.Event
) -> Delivery:
    """Check the addresses, and return the way to send to them. Setting `stop` ends any wait."""
    from streamterm.alerts.delivery import Dispatcher, audience_of

    if addresses and any("://" in domain for domain in domains):  # a domain's name is logged
        raise click.UsageError("A URL stands where a domain should. Put --notify before each.")
    destinations = _destinations(addresses, monitor.settings)
    store = monitor.store(create=bool(monitor.settings.kafka))
    dispatcher = Dispatcher(destinations, domains, store, stop)
    return Delivery(dispatcher.send, audience_of(destinations, domains))


def _destinations(addresses: Addresses, settings: "Settings") -> list["Destination"]:
    found = []
    if addresses.webhook:
        from streamterm.alerts.webhook import webhook_at

        found.append(webhook_at(addresses.webhook, addresses.style))
    if addresses.notify:
        if not find_spec("apprise"):
            raise StreamtermError(
                "--notify needs Apprise, which is in the extra named notify. "
                "In streamterm's clone, run: pip install '.[notify]'"
            )
        from streamterm.alerts.notifying import recipients_of

        for number, url in enumerate(addresses.notify, 1):
            found += recipients_of(url, number)
    if addresses.topic:
        from streamterm.alerts.alert_topic import topic_named

        found.append(topic_named(addresses.topic, settings))
    return found

"""Defines the options that say where alerts go, and opens the way to send them there."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, get_args

import click

from streamterm.alerts.chat import Style
from streamterm.cli import options
from streamterm.errors import StreamtermError

if TYPE_CHECKING:
    from streamterm.alerts.delivery import Dispatcher
    from streamterm.api import Monitor


@dataclass(frozen=True)
class Addresses:
    """This says where the user wants alerts sent. It is false if that is nowhere."""

    webhook: str | None = field(default=None, repr=False)
    style: Style = "json"
    notify: tuple[str, ...] = field(default=(), repr=False)
    topic: str | None = None
    secret: str | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return bool(self.webhook or self.notify or self.topic)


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
        help="The body that is posted, unless the URL is that of a known bot.",
    )
    @click.option(
        "--webhook-secret",
        "secret",
        metavar="SECRET",
        envvar="STREAMTERM_WEBHOOK_SECRET",
        show_envvar=True,
        help="Sign each post to a Feishu or DingTalk bot.",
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
    def with_addresses(**given: Any) -> None:
        addresses = Addresses(**{one.name: given.pop(one.name) for one in fields(Addresses)})
        command(addresses=addresses, **given)

    return with_addresses


def open_delivery(
    addresses: Addresses, monitor: "Monitor", domains: Sequence[str], stop: threading.Event
) -> "Dispatcher":
    """Check the addresses, and return the way to send to them. Setting `stop` ends any wait."""
    from streamterm.alerts.delivery import Dispatcher
    from streamterm.alerts.webhook import webhook_at

    if addresses and any("://" in domain for domain in domains):  # a domain's name is logged
        raise click.UsageError("A URL stands where a domain should. Put --notify before each.")
    destinations = []
    if addresses.webhook:
        destinations.append(webhook_at(addresses.webhook, addresses.style, addresses.secret))
    if addresses.notify:
        if not find_spec("apprise"):
            raise StreamtermError(
                "--notify needs Apprise, which is in the extra named notify. "
                "In streamterm's clone, run: pip install '.[notify]'"
            )
        from streamterm.alerts.notifying import recipients_of

        for number, url in enumerate(addresses.notify, 1):
            destinations += recipients_of(url, number)
    if addresses.topic:
        from streamterm.alerts.alert_topic import topic_named

        destinations.append(topic_named(addresses.topic, monitor.settings))
    store = monitor.store(create=bool(monitor.settings.kafka))
    return Dispatcher(destinations, domains, store, stop)

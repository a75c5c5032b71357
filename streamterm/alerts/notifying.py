"""E-mail, Telegram, Teams and WeCom, through Apprise.

Apprise says only whether a message went, and takes any status 200 for success, which is also how
WeCom refuses. So this module watches what happens during each call, and judges that itself.
"""

import logging
import smtplib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from typing import Any, Final, NamedTuple
from unittest import mock

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat
from apprise.plugins import url_to_dict

from streamterm.alerts import chat
from streamterm.alerts.delivery import Destination
from streamterm.alerts.refusals import SERVICES, TIMEOUT_SECONDS, Refused, Service, check_reply
from streamterm.errors import StreamtermError, Unavailable
from streamterm.models.alerts import Alert
from streamterm.settings import BadSetting


class _Plugin(NamedTuple):
    name: str
    service: Service
    form: NotifyFormat
    write: Callable[[Alert], chat.Message]


# Apprise has many more, but each has its own markup, which documents' text must not reach.
_PLUGINS: Final = {
    "NotifyEmail": _Plugin("The mail server", Service(1), NotifyFormat.HTML, chat.as_mail),
    "NotifyTelegram": _Plugin("Telegram", SERVICES["telegram"], NotifyFormat.HTML, chat.as_html),
    "NotifyWorkflows": _Plugin("Teams", SERVICES["teams"], NotifyFormat.MARKDOWN, chat.as_markdown),
    "NotifyWeComBot": _Plugin("WeCom", SERVICES["wecom"], NotifyFormat.TEXT, chat.as_text),
}
_PERMANENT_SMTP_CODE: Final = 500


def recipients_of(url: str, number: int) -> list[Destination]:
    """Return a destination for each mailbox or chat in an Apprise URL, which has that number."""
    which = f"--notify URL {number}"
    notifier = _notifier(url)
    if not (plugin := _PLUGINS.get(type(notifier).__name__)):
        raise BadSetting(
            f"The {which} is no valid address for e-mail (mailtos://), Telegram (tgram://), "
            "Teams (workflows://) or WeCom (wecombot://)."
        )
    # Given no chat, Apprise would send to whoever first wrote to the bot.
    targets = getattr(notifier, "targets", [None])
    if not targets or getattr(notifier, "invalid_targets", None):
        raise BadSetting(f"The {which} must name its chats or recipients, each of them validly.")
    notifier.request_rate_per_sec = 0  # the courier waits instead, and can be stopped
    name, destinations = f"{plugin.name} ({which})", []
    for target in targets:
        single = copy(notifier)
        single.targets = [target]
        post = partial(_notify, single, plugin, name)
        destinations.append(Destination(name, f"{url} {target}", post, plugin.service.gap_seconds))
    return destinations


def _notifier(url: str) -> Any:
    """Return Apprise's plugin for the URL, or None if it has none."""
    # Without a logo, whose address would make readers' programs call a third party.
    asset = AppriseAsset(app_id="streamterm", image_url_mask="", image_url_logo="")
    with _errors_logged(), suppress(Exception):  # its parsers raise anything, and may quote the URL
        options = url_to_dict(url)  # type: ignore[no-untyped-call]
        # Converting, cutting or wrapping a message could undo its escaping.
        for name in ("format", "overflow", "template"):
            options.pop(name, None)
        return Apprise.instantiate(options, asset)
    return None


def _notify(notifier: Any, plugin: _Plugin, name: str, alert: Alert) -> None:
    title, body = plugin.write(alert)
    with _errors_logged() as errors, _replies_kept() as replies:
        went = notifier.notify(title=title, body=body, body_format=plugin.form)
    for reply in replies[-1:]:
        check_reply(name, plugin.service, reply.status_code, reply.headers, reply.content)
    # Some replies that accept a post, such as 204, are failures to Apprise.
    if not (went or replies):
        raise _failure(name, errors[-1] if errors else None)


def _failure(name: str, error: BaseException | None) -> StreamtermError:
    match error:
        case None:
            return Refused(f"{name} did not take the message for everyone.")
        case smtplib.SMTPRecipientsRefused():
            code = min(code for code, _ in error.recipients.values())
        case smtplib.SMTPResponseException():
            code = error.smtp_code
        case OSError() if type(error) not in (smtplib.SMTPException, smtplib.SMTPNotSupportedError):
            return Unavailable(f"{name} cannot be reached: {type(error).__name__}.")
        case _:
            return StreamtermError(
                f"{name} cannot be used: {type(error).__name__}. Check the URL's login and options."
            )
    said = f"{name} answered {code}."
    if code < _PERMANENT_SMTP_CODE:
        return Unavailable(said)
    if isinstance(error, smtplib.SMTPDataError):
        return Refused(said)
    return StreamtermError(f"{said} Check the login, the sender and the recipients.")


@contextmanager
def _replies_kept() -> Iterator[list[requests.Response]]:
    """Collect the replies to Apprise's posts. It has no hook for that, nor a session of its own."""
    replies, real_post = list[requests.Response](), requests.post

    def post(url: str, **options: Any) -> requests.Response:
        options |= {"timeout": TIMEOUT_SECONDS, "allow_redirects": False}
        replies.append(real_post(url, **options))
        return replies[-1]

    with mock.patch.object(requests, "post", post):
        yield replies


@contextmanager
def _errors_logged() -> Iterator[list[BaseException]]:
    """Collect the errors that Apprise catches and logs. Its log is dropped, as it quotes URLs."""
    errors, not_its = list[BaseException](), sys.exception()

    def keep_error(_: logging.LogRecord) -> bool:
        if (error := sys.exception()) and error is not not_its:
            errors.append(error)
        return False

    logger = logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(keep_error)
    try:
        yield errors
    finally:
        logger.removeFilter(keep_error)

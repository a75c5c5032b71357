"""Posting alerts to a URL. The URL is a secret, so no message quotes more than its host."""

import json
from http import HTTPStatus
from typing import Final

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError
from urllib3.util import Url, parse_url

from streamterm import chat
from streamterm.alerts import Alert
from streamterm.errors import StreamtermError, Unavailable

_TIMEOUT_SECONDS: Final = 15
_PASSING: Final = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Feishu and DingTalk refuse a message with status 200, and a code in the body.
_CODE_FIELDS: Final = {"feishu": ("code", "msg"), "dingtalk": ("errcode", "errmsg")}


def check_url(url: str) -> None:
    try:
        parsed = parse_url(url)
    except LocationParseError:
        parsed = Url()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise StreamtermError("The webhook must be an http or https URL.")


def post(url: str, style: chat.Style, alert: Alert) -> None:
    """Raises Unavailable if it is worth trying again."""
    hook = f"The webhook at {parse_url(url).host}"
    try:
        reply = urllib3.request(
            "POST", url, json=chat.body(alert, style), timeout=_TIMEOUT_SECONDS, retries=False
        )
    except HTTPError as error:
        raise Unavailable(f"{hook} cannot be reached: {type(error).__name__}.") from None
    if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status in _PASSING:
        raise Unavailable(f"{hook} answered {reply.status}.")
    if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
        raise StreamtermError(f"{hook} answered {reply.status}. Check its URL and style.")
    if style in _CODE_FIELDS:
        try:
            code, message = map(reply.json().get, _CODE_FIELDS[style])
        except (json.JSONDecodeError, UnicodeDecodeError, AttributeError):
            return
        if code:  # most often a rate limit
            raise Unavailable(f"{hook} answered with code {code}: {str(message)[:200]}")

"""Posting alerts to a URL. The URL is a secret, so no message quotes more than its host."""

import json
from http import HTTPStatus
from typing import Final

import httpx

from streamterm import chat
from streamterm.alerts import Alert
from streamterm.errors import StreamtermError, Unavailable

_TIMEOUT_SECONDS: Final = 15
_PASSING: Final = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Feishu and DingTalk refuse a message with status 200, and a code in the body.
_CODE_FIELDS: Final = {"feishu": ("code", "msg"), "dingtalk": ("errcode", "errmsg")}


def check_url(url: str) -> None:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise StreamtermError("The webhook must be an http or https URL.")


def post(url: str, style: chat.Style, alert: Alert) -> None:
    """Raises Unavailable if it is worth trying again."""
    hook = f"The webhook at {httpx.URL(url).host}"
    try:
        reply = httpx.post(url, json=chat.body(alert, style), timeout=_TIMEOUT_SECONDS)
    except httpx.HTTPError as error:
        raise Unavailable(f"{hook} cannot be reached: {type(error).__name__}.") from None
    if reply.is_server_error or reply.status_code in _PASSING:
        raise Unavailable(f"{hook} answered {reply.status_code}.")
    if not reply.is_success:
        raise StreamtermError(f"{hook} answered {reply.status_code}. Check its URL and style.")
    if style in _CODE_FIELDS:
        try:
            code, message = map(reply.json().get, _CODE_FIELDS[style])
        except (json.JSONDecodeError, UnicodeDecodeError, AttributeError):
            return
        if code:  # most often a rate limit
            raise Unavailable(f"{hook} answered with code {code}: {str(message)[:200]}")

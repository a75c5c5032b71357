"""Posting alerts to a URL. The URL is a secret, so no message quotes more than its host."""

import json
from http import HTTPStatus
from typing import Final
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError
from urllib3.util import Url, parse_url

from streamterm.errors import StreamtermError, Unavailable
from streamterm.models.alerts import Alert
from streamterm.publishing import chat

_TIMEOUT_SECONDS: Final = 15
_PASSING: Final = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Feishu and DingTalk refuse a message with status 200, and a code in the body.
_CODE_FIELDS: Final = {"feishu": ("code", "msg"), "dingtalk": ("errcode", "errmsg")}


def is_web_url(url: str) -> bool:
    try:
        parsed = parse_url(url)
    except LocationParseError:
        return False
    return parsed.scheme in ("http", "https") and bool(parsed.host)


def post(url: str, style: chat.Style, alert: Alert) -> None:
    """Raises Unavailable if it is worth trying again."""
    target = parse_url(url)
    hook = f"The webhook at {target.host}"
    try:
        with _route(target) as pool:
            reply = pool.request(
                "POST",
                target._replace(auth=None).url,
                json=chat.body(alert, style),
                headers=urllib3.make_headers(basic_auth=_credentials(target)),
                timeout=_TIMEOUT_SECONDS,
                retries=False,
                redirect=False,
            )
    except HTTPError as error:
        raise Unavailable(f"{hook} cannot be reached: {type(error).__name__}.") from None
    if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status in _PASSING:
        raise Unavailable(f"{hook} answered {reply.status}.")
    if reply.status >= HTTPStatus.MULTIPLE_CHOICES:
        raise StreamtermError(
            f"{hook} answered {reply.status}. Check its URL and --webhook-format."
        )
    if style in _CODE_FIELDS:
        try:
            code, message = map(reply.json().get, _CODE_FIELDS[style])
        except (json.JSONDecodeError, UnicodeDecodeError, AttributeError):
            return
        if code:  # most often a rate limit
            raise Unavailable(f"{hook} answered with code {code}: {str(message)[:200]}")


def _route(target: Url) -> urllib3.PoolManager:
    proxy = getproxies().get(target.scheme or "")
    if not proxy or proxy_bypass(target.host or ""):
        return urllib3.PoolManager()
    headers = urllib3.make_headers(proxy_basic_auth=_credentials(parse_url(proxy)))
    return urllib3.ProxyManager(proxy, proxy_headers=headers)


def _credentials(url: Url) -> str | None:
    return unquote(url.auth) if url.auth else None

"""Handles proxies, passwords and Retry-After, both for reading feeds and for posting alerts."""

from collections.abc import Mapping
from typing import Final
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import InvalidHeader
from urllib3.util import Url, parse_url

_LONGEST_RETRY_AFTER_SECONDS: Final = 86400


def proxy_for(url: Url) -> urllib3.ProxyManager | None:
    """Return the proxy that the environment names for `url`, or None to connect directly."""
    proxy = getproxies().get(url.scheme or "")
    if not proxy or proxy_bypass(url.host or ""):
        return None
    headers = urllib3.make_headers(proxy_basic_auth=credentials(parse_url(proxy)))
    return urllib3.ProxyManager(proxy, proxy_headers=headers)


def credentials(url: Url) -> str | None:
    """Return the `user:password` in a URL, as basic authentication wants it."""
    if not url.auth:
        return None
    return unquote(url.auth if ":" in url.auth else f"{url.auth}:")


def retry_after_seconds(headers: Mapping[str, str]) -> float:
    """Return how long a reply asks us to wait: at most a day, and zero if it does not say."""
    retry = urllib3.Retry(retry_after_max=_LONGEST_RETRY_AFTER_SECONDS)
    try:
        return retry.parse_retry_after(headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0

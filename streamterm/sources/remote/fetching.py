"""Fetches over HTTP, within limits of time, size and address."""

import ipaddress
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import urljoin

import urllib3
from urllib3 import exceptions
from urllib3.util import Url, parse_url

from streamterm.limits import MAX_RESPONSE_BYTES, MB
from streamterm.network import credentials, proxy_for, retry_after_seconds
from streamterm.sources.problems import BadSource

USER_AGENT = f"streamterm/{version('streamterm')} (feed reader)"
TIMEOUT_SECONDS = 20.0
"""The longest wait for a connection, and for each read."""
DEADLINE_SECONDS = 60.0
"""The longest time that reading a whole body may take."""
_REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(BadSource):
    """A URL could not be fetched. The message never quotes it, since it may hold a token."""

    def __init__(
        self, reason: str, retry_after_seconds: float = 0, status: int = 0, body: bytes = b""
    ) -> None:
        super().__init__(reason)
        self.retry_after_seconds, self.status = retry_after_seconds, status
        self.body = body
        """The start of an answer of 404, in which an API says what it did not find."""


@dataclass(frozen=True)
class Response:
    """A response is a server's whole answer, after any redirects."""

    body: bytes | None
    """It is None if it has not changed since the validators were given."""
    content_type: str
    validators: dict[str, str]
    """The headers that make the next request conditional."""
    url: str
    """The URL that the redirects led to."""
    has_next_page: bool = False


def fetch(
    location: str,
    validators: Mapping[str, str] | None = None,
    *,
    supplied: bool = False,
    allow_private: bool = False,
) -> Response:
    """Return what a URL answers, conditionally if there are `validators`. Raises FetchError.

    A host that the user named may be private. One `supplied` by a feed or a redirect may not,
    unless `allow_private` is set.
    """
    try:
        first = url = _web_url(location)
        for _ in range(_REDIRECTS + 1):
            named = not supplied and url.host == first.host
            headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", **(validators or {})}
            is_same_server = (url.host, url.port) == (first.host, first.port)
            if first.auth and is_same_server and url.scheme in (first.scheme, "https"):
                headers |= urllib3.make_headers(basic_auth=credentials(first))
            pool, target = _route(url, guarded=not (named or allow_private))
            headers["Host"] = url.netloc or ""
            with pool, _get(pool, target, headers) as response:
                if not (redirect := response.get_redirect_location()):
                    return _read(response, url.url)
            url = _web_url(urljoin(url.url, redirect))
    except FetchError:
        raise
    except (exceptions.HTTPError, OSError, ValueError) as error:
        raise FetchError(_cause(error)) from None
    raise FetchError(f"it redirects more than {_REDIRECTS} times")


def is_public(address: str) -> bool:
    """Say whether an IP address is on the public internet, even if IPv6 wraps it."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        if wrapped := inner or ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(wrapped))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def public_address(host: str) -> str:
    """Return an address of `host`, or raise FetchError unless all of them are public."""
    entries = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    addresses = [str(entry[4][0]) for entry in entries]
    if not all(map(is_public, addresses)):
        raise FetchError("it leads to a private address. Set allow_private_links to permit that")
    return addresses[0]


def _web_url(location: str) -> Url:
    url = parse_url(location)
    if url.scheme not in ("http", "https") or not url.host:
        raise FetchError("it is not an http or https address")
    return url


def _route(url: Url, *, guarded: bool) -> tuple[urllib3.PoolManager, str]:
    host = url.host or ""
    address = public_address(host) if guarded else None
    url = url._replace(auth=None, fragment=None)
    if proxy := proxy_for(url):
        return proxy, url.url
    if address is None:
        return urllib3.PoolManager(), url.url
    # Connect to the address that was checked: a second look-up could give another.
    pinned = url._replace(host=f"[{address}]" if ":" in address else address)
    return urllib3.PoolManager(server_hostname=host.strip("[]")), pinned.url


def _get(pool: urllib3.PoolManager, url: str, headers: dict[str, str]) -> urllib3.BaseHTTPResponse:
    return pool.request(
        "GET",
        url,
        headers=headers,
        timeout=TIMEOUT_SECONDS,
        retries=False,
        redirect=False,
        preload_content=False,
    )


def _read(response: urllib3.BaseHTTPResponse, url: str) -> Response:
    headers = response.headers
    if response.status == 304:
        return Response(None, "", {}, url)
    if not 200 <= response.status < 300:
        start = b""
        with suppress(exceptions.HTTPError, OSError):
            start = response.read1(1024, decode_content=True) if response.status == 404 else b""
        reason = f"the server answered HTTP {response.status}"
        raise FetchError(reason, retry_after_seconds(headers), response.status, start)
    body = bytearray()
    deadline = time.monotonic() + DEADLINE_SECONDS
    while chunk := response.read1(65536, decode_content=True):
        body += chunk
        if len(body) > MAX_RESPONSE_BYTES:
            raise FetchError(f"the response is larger than {MAX_RESPONSE_BYTES // MB} MB")
        if time.monotonic() > deadline:
            raise FetchError(f"the response took more than {DEADLINE_SECONDS:.0f} seconds")
    conditions = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    validators = {ask: headers[told] for ask, told in conditions.items() if told in headers}
    has_next = bool(re.search(r'rel="?next\b', headers.get("Link", "")))
    return Response(bytes(body), headers.get("Content-Type", "").lower(), validators, url, has_next)


def _cause(error: Exception) -> str:
    match error:
        case exceptions.NameResolutionError() | socket.gaierror():
            return "its host name is unknown"
        case exceptions.ProxyError():
            return "the proxy cannot be reached"
        case exceptions.NewConnectionError():
            return "the server refused the connection, or cannot be reached"
        case exceptions.TimeoutError():
            return f"the server did not answer within {TIMEOUT_SECONDS:.0f} seconds"
        case exceptions.SSLError():
            return "TLS failed. For a private authority, name its certificate in SSL_CERT_FILE"
        case ValueError():
            return "it is not a valid address"
        case _:
            return "the response is damaged or cut short"

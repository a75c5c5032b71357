"""Posting alerts to a URL. The URL is a secret, so no message quotes more than its host."""

from typing import Final

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError
from urllib3.util import Url, parse_url

from streamterm.alerts import chat
from streamterm.alerts.delivery import Destination
from streamterm.alerts.refusals import SERVICES, TIMEOUT_SECONDS, check_reply
from streamterm.errors import Unavailable
from streamterm.models.alerts import Alert
from streamterm.network import credentials, proxy_for
from streamterm.settings import BadSetting

_REPLY_BYTES: Final = 65536
# These bots answer 200 to a body in another format, which would be lost unnoticed.
_BOTS: Final = {
    "/open-apis/bot/v2/hook/": ("feishu", "--webhook-format feishu"),
    "/robot/send?access_token=": ("dingtalk", "--webhook-format dingtalk"),
    "/cgi-bin/webhook/send?key=": ("wecom", "--notify instead of --webhook"),
}


def webhook_at(url: str, style: chat.Style) -> Destination:
    """Return the destination that posts each alert to `url`, with a body in that style."""
    target = _parse(url)
    name, service = f"The webhook at {target.host}", SERVICES[style]
    for path, (bot, mend) in _BOTS.items():
        if style == "json" and target.request_uri.startswith(path):
            raise BadSetting(f"{name} is a {bot} bot, which takes no plain JSON. Use {mend}.")

    def post(alert: Alert) -> None:
        try:
            with proxy_for(target) or urllib3.PoolManager() as pool:
                reply = pool.request(
                    "POST",
                    target._replace(auth=None).url,
                    json=chat.body(alert, style),
                    headers=urllib3.make_headers(basic_auth=credentials(target)),
                    timeout=TIMEOUT_SECONDS,
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
                with reply:
                    body = reply.read(_REPLY_BYTES)
        except HTTPError as error:
            raise Unavailable(f"{name} cannot be reached: {type(error).__name__}.") from None
        check_reply(name, service, reply.status, reply.headers, body)

    return Destination(name, url, post, service.gap_seconds)


def _parse(url: str) -> Url:
    try:
        parsed = parse_url(url)
    except LocationParseError:
        parsed = Url()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise BadSetting("The webhook must be an http or https URL.")
    return parsed

"""Posts alerts to a URL, and judges the reply by the rules of the service that gave it.

The URL is a secret, and a reply may repeat it. So messages quote only its host and a reply's codes.
"""

import json
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Final, NamedTuple

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError
from urllib3.util import Url, parse_url

from streamterm.alerts import chat
from streamterm.alerts.delivery import Destination, Refused, RetryLater
from streamterm.errors import StreamtermError, Unavailable
from streamterm.models.alerts import Alert
from streamterm.network import credentials, proxy_for, retry_after_seconds
from streamterm.settings import BadSetting

_REPLY_BYTES: Final = 65536
# These bots answer 200 to a body in another format, which would be lost unnoticed.
_BOTS: Final = {
    "/open-apis/bot/v2/hook/": ("feishu", "--webhook-format feishu"),
    "/robot/send?access_token=": ("dingtalk", "--webhook-format dingtalk"),
    "/cgi-bin/webhook/send?key=": ("wecom", "--notify instead of --webhook"),
}
TIMEOUT_SECONDS: Final = 15


class ServiceRules(NamedTuple):
    """These are a service's rate limit and its error codes, which may come with status 200."""

    gap_seconds: float = 0
    code_field: str | None = None
    busy_codes: tuple[int, ...] = ()
    fatal_codes: tuple[int, ...] = ()
    """These say that the bot is gone, disabled or locked. Other codes refuse just one alert."""


SERVICES: Final = {
    "json": ServiceRules(),
    "slack": ServiceRules(1),
    "feishu": ServiceRules(
        60 / 100,
        "code",
        busy_codes=(11232, 11233, 230020, 99991400),
        fatal_codes=(19001, 19002, 19007, 19021, 19022, 19024),
    ),
    "dingtalk": ServiceRules(
        60 / 20,
        "errcode",
        busy_codes=(-1, 130101, 410100),
        fatal_codes=(40035, 90030, 300001, 300005, 310000, 400013, 400101, 400102, 400105, 400106),
    ),
    "wecom": ServiceRules(
        60 / 20, "errcode", busy_codes=(-1, 45009, 45033), fatal_codes=(93000, 93001, 93004)
    ),
    "telegram": ServiceRules(60 / 20),
    "teams": ServiceRules(1 / 4),
    "mail": ServiceRules(1),
}

_BUSY: Final = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_BAD_CONTENT: Final = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
    HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS,
)
# Feishu's code 9499 stands both for a bad request and for too many.
_TOO_MANY: Final = re.compile(rb"too many (request|message)|too many\"|too fast", re.IGNORECASE)
# Slack and Telegram answer 400 also when the fault is in the address or the format.
_BAD_ADDRESS: Final = re.compile(
    rb"no_text|invalid_token|(user|channel)_not_found"
    rb"|(chat|thread) not found|chat was upgraded|not enough rights|need administrator rights"
)
# The body decides, since web frameworks label even a plain "ok" as HTML.
_PAGE: Final = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!--|!doctype html|html|head|body|meta|script|title)",
    re.IGNORECASE,
)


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


def check_reply(
    name: str, service: ServiceRules, status: int, headers: Mapping[str, str], body: bytes
) -> None:
    """Return if the post was accepted. Otherwise raise RetryLater, Refused or a final error."""
    fields = _json_object(body)
    code = fields.get(service.code_field or "")
    code = code if isinstance(code, int) else 0
    said = f"{name} answered {status}{f' with code {code}' if code else ''}."
    if (
        status >= HTTPStatus.INTERNAL_SERVER_ERROR
        or status in _BUSY
        or code in service.busy_codes
        or (code and _TOO_MANY.search(body))
    ):
        raise RetryLater(said, max(retry_after_seconds(headers), _telegram_retry_after(fields)))
    if code in service.fatal_codes:
        raise StreamtermError(
            f"{said} Check its URL and format, that the bot exists, and its security settings."
        )
    if status >= HTTPStatus.MULTIPLE_CHOICES and (
        status not in _BAD_CONTENT or _BAD_ADDRESS.search(body)
    ):
        raise StreamtermError(f"{said} Check its URL and format, and that it is not revoked.")
    if code or status in _BAD_CONTENT:
        raise Refused(said)
    if _PAGE.match(body):
        raise StreamtermError(
            f"{name} answered with a web page, so the alert may not have arrived. "
            "Check its URL, and whether a proxy or a login stands before it."
        )


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _telegram_retry_after(fields: dict[str, Any]) -> float:
    match fields:
        case {"parameters": {"retry_after": seconds}}:
            return retry_after_seconds({"Retry-After": str(seconds)})
    return 0

"""What each service allows, and what its reply to a post means.

A reply may repeat the secret URL, so no message quotes more of it than its numbers.
"""

import json
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Final, NamedTuple

from streamterm.errors import StreamtermError, Unavailable
from streamterm.network import retry_after_seconds

TIMEOUT_SECONDS: Final = 15


class RetryLater(Unavailable):
    """The service cannot take a post now. It may have said how long to wait."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Refused(StreamtermError):
    """The service will never take this alert, though it may take the next."""


class ServiceRules(NamedTuple):
    """A service's rate limit, and the codes that it puts in a reply, even one with status 200."""

    gap_seconds: float = 0
    code_field: str | None = None
    busy_codes: tuple[int, ...] = ()
    fatal_codes: tuple[int, ...] = ()
    """The bot is gone, disabled or secured against us. Any other code refuses just one alert."""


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
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _telegram_retry_after(fields: dict[str, Any]) -> float:
    match fields:
        case {"parameters": {"retry_after": seconds}}:
            return retry_after_seconds({"Retry-After": str(seconds)})
    return 0

"""An alert as the body of a webhook: plain JSON, or a message for a chat service.

Documents' text goes only into fields that a service shows literally. The characters with which
any of them spells a mention, a link or an emoji are made full-width too.
"""

from collections.abc import Callable
from typing import Any, Final, Literal, NamedTuple

from streamterm.models.alerts import Alert
from streamterm.publishing.escaping import one_line, web_link

Style = Literal["json", "slack", "feishu", "dingtalk"]
Body = dict[str, Any]

_INERT: Final = str.maketrans("<>@[]*_~`", "＜＞＠［］＊＿～｀")
# These keep a message under Feishu's and DingTalk's 20 kB.
_MOST_CHARACTERS: Final = 300
_LONGEST_LINK: Final = 1000
_MOST_HEADLINES: Final = 5


class _Line(NamedTuple):
    text: str
    link: str | None = None


def body(alert: Alert, style: Style) -> Body:
    if style == "json":
        return alert.model_dump(mode="json")
    # The name is there for bots that accept only messages with a keyword.
    title = _inert(f"streamterm: {alert.news}")
    lines = [_Line(alert.evidence)]
    if alert.related:
        lines.append(_Line(_inert(f"With {', '.join(alert.related)}")))
    for headline in alert.headlines[:_MOST_HEADLINES]:
        source = f" ({headline.source})" if headline.source else ""
        link = web_link(headline.url)
        fits = link is not None and len(link) <= _LONGEST_LINK
        lines.append(_Line(_inert(f"• {headline.title}{source}"), link if fits else None))
    return _MESSAGES[style](title, lines)


def _inert(text: str) -> str:
    line = one_line(text).translate(_INERT)
    return line if len(line) <= _MOST_CHARACTERS else f"{line[: _MOST_CHARACTERS - 1]}…"


def _slack(title: str, lines: list[_Line]) -> Body:
    elements: list[Body] = [{"type": "text", "text": title, "style": {"bold": True}}]
    for text, link in lines:
        kind = {"type": "link", "url": link} if link else {"type": "text"}
        elements += [{"type": "text", "text": "\n"}, {**kind, "text": text}]
    section = {"type": "rich_text_section", "elements": elements}
    return {
        "text": title.replace("&", "&amp;"),  # for notifications
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [{"type": "rich_text", "elements": [section]}],
    }


def _feishu(title: str, lines: list[_Line]) -> Body:
    paragraphs = [
        [{"tag": "a", "text": text, "href": link} if link else {"tag": "text", "text": text}]
        for text, link in lines
    ]
    post = {"zh_cn": {"title": title, "content": paragraphs}}
    return {"msg_type": "post", "content": {"post": post}}


def _dingtalk(title: str, lines: list[_Line]) -> Body:
    content = "\n".join([title, *(part for line in lines for part in line if part)])
    return {"msgtype": "text", "text": {"content": content}, "at": {"isAtAll": False}}


_MESSAGES: Final[dict[Style, Callable[[str, list[_Line]], Body]]] = {
    "slack": _slack,
    "feishu": _feishu,
    "dingtalk": _dingtalk,
}

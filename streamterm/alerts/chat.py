"""Words an alert for each service: as plain JSON, or as a message for a chat or a mailbox.

Where a service has fields that it shows literally, documents' text goes only into those. The
characters with which any of them spells a mention, a link or an emoji are made full-width too.
"""

from html import escape
from typing import Any, Final, Literal, NamedTuple

from streamterm.models.alerts import Alert
from streamterm.reports.escaping import one_line, web_link

Style = Literal["json", "slack", "feishu", "dingtalk"]
Body = dict[str, Any]

_INERT: Final = str.maketrans("<>@[]*_~`", "＜＞＠［］＊＿～｀")
_INERT_IN_CARDS: Final = str.maketrans("\\{}&", "＼｛｝＆")
# These keep a message under Feishu's and DingTalk's 20 kB.
_MOST_CHARACTERS: Final = 300
_LONGEST_LINK: Final = 1000
_MOST_HEADLINES: Final = 5
_WECOM_BYTES: Final = 2048


class _ChatLine(NamedTuple):
    text: str
    link: str | None = None


def body(alert: Alert, service: str) -> Body:
    """Return what is posted to a webhook of a Style, or to WeCom."""
    if service == "json":
        return alert.model_dump(mode="json")
    write = {"slack": _slack, "feishu": _feishu, "dingtalk": _dingtalk, "wecom": _wecom}[service]
    return write(*_words(alert))


def for_mail(alert: Alert) -> tuple[str, str]:
    """Word an alert as a plain subject and a body of HTML."""
    title, lines = _words(alert)
    # In a subject, =? would begin an encoded word, which can hold any character.
    return title.replace("=?", "=？"), "<br>".join(map(_html, lines))


def for_telegram(alert: Alert) -> str:
    """Word an alert in Telegram's HTML, which has no tag for a line break."""
    title, lines = _words(alert)
    return "\n".join([f"<b>{_html(_ChatLine(title))}</b>", *map(_html, lines)])


def for_teams(alert: Alert) -> tuple[str, str]:
    """Word an alert as a card's title and body, which obey Markdown, entities and {{DATE()}}."""
    title, lines = _words(alert)
    literal = [_ChatLine(text.translate(_INERT_IN_CARDS), link) for text, link in lines]
    marked = [f"[{text}]({link})" if link else text for text, link in literal]
    return title.translate(_INERT_IN_CARDS), "\n\n".join(marked)


def _words(alert: Alert) -> tuple[str, list[_ChatLine]]:
    # The name is there for bots that accept only messages with a keyword.
    title = _inert(f"streamterm: {alert.news}")
    lines = [_ChatLine(_inert(alert.evidence))]
    if alert.related:
        lines.append(_ChatLine(_inert(f"With {', '.join(alert.related)}")))
    for headline in alert.headlines[:_MOST_HEADLINES]:
        source = f" ({headline.source})" if headline.source else ""
        link = web_link(headline.url)
        fits = link is not None and len(link) <= _LONGEST_LINK
        lines.append(_ChatLine(_inert(f"• {headline.title}{source}"), link if fits else None))
    return title, lines


def _html(line: _ChatLine) -> str:
    text = escape(line.text, quote=False)
    return f'<a href="{escape(line.link)}">{text}</a>' if line.link else text


def _plain(lines: list[_ChatLine]) -> str:
    return "\n".join(part for line in lines for part in line if part)


def _inert(text: str) -> str:
    line = one_line(text).translate(_INERT)
    return line if len(line) <= _MOST_CHARACTERS else f"{line[: _MOST_CHARACTERS - 1]}…"


def _slack(title: str, lines: list[_ChatLine]) -> Body:
    elements: list[Body] = [{"type": "text", "text": title, "style": {"bold": True}}]
    for text, link in lines:
        kind = {"type": "link", "url": link} if link else {"type": "text"}
        elements += [{"type": "text", "text": "\n"}, {**kind, "text": text}]
    section = {"type": "rich_text_section", "elements": elements}
    whole = [_ChatLine(text.replace("&", "&amp;"), link) for text, link in [(title, None), *lines]]
    return {
        "text": _plain(whole),  # Mattermost shows only this, and Slack's notifications do too
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [{"type": "rich_text", "elements": [section]}],
    }


def _feishu(title: str, lines: list[_ChatLine]) -> Body:
    paragraphs = [
        [{"tag": "a", "text": text, "href": link} if link else {"tag": "text", "text": text}]
        for text, link in lines
    ]
    post = {"zh_cn": {"title": title, "content": paragraphs}}
    return {"msg_type": "post", "content": {"post": post}}


def _dingtalk(title: str, lines: list[_ChatLine]) -> Body:
    content = f"{title}\n{_plain(lines)}"
    return {"msgtype": "text", "text": {"content": content}, "at": {"isAtAll": False}}


def _wecom(title: str, lines: list[_ChatLine]) -> Body:
    while len((content := f"{title}\r\n{_plain(lines)}").encode()) > _WECOM_BYTES:
        lines.pop()
    return {"msgtype": "text", "text": {"content": content}}

"""Converts text that may hold HTML to plain text."""

import html
import re

from streamterm.limits import MAX_HTML_DEPTH
from streamterm.sources.problems import BadRecord

_BLOCKS = frozenset(
    "article aside blockquote body br center dd div dl dt figcaption figure footer h1 h2 h3 h4 "  # noqa: SIM905
    "h5 h6 header hr li ol p pre section table td th title tr ul".split()
)
_CHUNK = 16384
_HIDDEN = frozenset({"script", "style", "template"})
_INLINE = "a|b|code|em|font|html|i|iframe|img|mark|small|span|strong|sub|sup|u|video"
# Only HTML's own tags count, so that `a<b and c>d` and `List<String>` stay as they were written.
_TAG = re.compile(
    rf"</?(?:{'|'.join(sorted(_BLOCKS | _HIDDEN))}|{_INLINE})(?:\s?/?>|\s{{1,20}}[\w:-]{{1,40}}=)",
    re.IGNORECASE,
)
_PAIRED = re.compile(r"</[A-Za-z]\w{0,9}>|<br ?/?>|<img ", re.IGNORECASE)
# With its semicolon, or `?a=1&copy=2` would gain a ©.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,30}[mK]")


def plain_text(text: str) -> str:
    """Return `text` without tags, entities or a terminal's colours. Other text is unchanged."""
    text = without_colours(text)
    return html_text(text) if "<" in text and _TAG.search(text) else _unescaped(text)


def without_colours(text: str) -> str:
    """Return text without a terminal's colour codes."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def clean_plain_text(text: str) -> str:
    """Clean a text that is said to be plain. A lone `<table>` in it is then a word, and stays."""
    return plain_text(text) if _PAIRED.search(text) else _unescaped(text)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def html_text(markup: str) -> str:
    """Return the text of HTML, with a line for each block. Raises BadRecord."""
    from lxml import etree

    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8", huge_tree=True)
    raw = b"<body>" + markup.encode(errors="replace")
    for start in range(0, len(raw), _CHUNK):  # an error surfaces only between feeds
        parser.feed(raw[start : start + _CHUNK])
    text: str = parser.close()
    return "\n".join(filter(None, (line.strip() for line in text.splitlines())))


class _TextCollector:
    """Collects text from the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._hidden = self._depth = 0

    def start(self, tag: str, attributes: object) -> None:
        self._depth += 1
        if self._depth > MAX_HTML_DEPTH:  # the parser's time grows with the depth
            raise BadRecord(f"HTML is nested more than {MAX_HTML_DEPTH} deep")
        self._hidden += tag in _HIDDEN
        if tag in _BLOCKS:
            self._pieces.append("\n")

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._hidden -= tag in _HIDDEN
        if tag in _BLOCKS:
            self._pieces.append("\n")

    def data(self, text: str) -> None:
        if not self._hidden:
            self._pieces.append(text)

    def close(self) -> str:
        return "".join(self._pieces)

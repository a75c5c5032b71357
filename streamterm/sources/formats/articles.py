"""Reads files that hold one document each: text, Markdown and pages. Each may raise BadRecord."""

import re
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from streamterm.limits import MAX_TITLE
from streamterm.models.documents import Parsed, short_digest
from streamterm.sources.fields.mapping import pick
from streamterm.sources.fields.markup import html_text, plain_text, without_colours
from streamterm.sources.formats.wrapping import join_soft_breaks, unwrap
from streamterm.sources.records import RecordOrigin

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(.*?\n)\1[ \t]*\n", re.DOTALL)
_FRONT_FIELD = re.compile(r"""^(\w+) ?[:=] *["']?(.*?)["']?$""", re.MULTILINE)
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_PAGE_START = re.compile(r"\s*<(?:!doctype|html)", re.IGNORECASE)
_SOFT_BREAK = "\ue0ff"  # a private character, which passes through HTML
_SITE_NAME = re.compile(r" [|｜] |_(?=[\u4e00-\u9fff])")

# Importing trafilatura sets this off, for a downloader that is never used here.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")


def read_text(text: str, origin: RecordOrigin) -> Parsed:
    """Return a text file's document, with lines that were wrapped joined again."""
    text = plain_text(text).strip()
    return article({"text": unwrap(text)}, origin, text)


def read_markdown(text: str, origin: RecordOrigin) -> Parsed:
    """Return Markdown's prose, without code or links' addresses.

    Front matter gives a title, a time and a domain.
    """
    from markdown_it import MarkdownIt

    matter: dict[str, str] = {}
    if block := _FRONT_MATTER.match(text):
        matter, text = dict(_FRONT_FIELD.findall(block[2])), text[block.end() :]
    front, times = pick(matter, origin.settings.fields), origin.times
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    markdown.add_render_rule("softbreak", lambda *_: _SOFT_BREAK)
    tokens = [token for token in markdown.parse(without_colours(text)) if token.type != "fence"]
    time = times.read(front["time"], text) if "time" in front else times.find(matter, text)
    prose = html_text(markdown.renderer.render(tokens, markdown.options, {}))
    record = {"title": front.get("title"), "domain": front.get("domain")}
    record |= {"text": join_soft_breaks(prose, _SOFT_BREAK), "time": time}
    return article(record, origin, prose.replace(_SOFT_BREAK, "\n"))


def read_page(html: str, origin: RecordOrigin) -> Parsed:
    """Return a web page's main text as a document, or a rejection if it has none."""
    page = extract_page(html)
    if not page:
        return origin.rejection("no main text: the page may need JavaScript, or a login")
    return article(page, origin)


def extract_page(html: str) -> dict[str, object]:
    """Return a page's main text, title, time and address; or nothing, if it has no text."""
    import trafilatura

    html = _XML_DECLARATION.sub("", html)
    if not _PAGE_START.match(html):  # trafilatura takes a fragment for something other than HTML
        html = f"<html>{html}"
    page = trafilatura.bare_extraction(
        html,
        include_comments=False,
        with_metadata=True,
        date_extraction_params={
            "original_date": True,
            "extensive_search": False,  # which would take the year of a copyright notice
            "outputformat": "%Y-%m-%dT%H:%M:%S%z",
            "max_date": f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}",
        },
    )
    if page is None or isinstance(page, dict) or not page.text:
        return {}
    title = _SITE_NAME.split(page.title or "")[0][:MAX_TITLE]
    return {
        "title": title,
        "text": page.text.removeprefix(f"{title}\n"),
        "time": page.date,
        "url": page.url,
        "source": page.hostname,
    }


def article(record: dict[str, object], origin: RecordOrigin, written: str = "") -> Parsed:
    """Return the document of a whole file. It is known by its name, and its text as `written`."""
    # Many folders have a 001.txt, and a folder that is moved still holds the same documents.
    digest = short_digest(written or str(record["text"]))
    name = PurePath(origin.name).name
    if "://" in origin.name:
        record = {**record, "url": record.get("url") or origin.name}
    return origin.document({**record, "id": f"{name}#{digest}"}, canonical=True)

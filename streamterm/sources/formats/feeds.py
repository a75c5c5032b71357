"""Reads RSS, Atom and JSON Feed."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from streamterm.decoding import DAMAGED, damaged
from streamterm.models.documents import Parsed, short_digest
from streamterm.sources.fields.dating import TimeReader
from streamterm.sources.fields.markup import clean_plain_text, html_text, plain_text
from streamterm.sources.fields.times import AmbiguousTime, Time
from streamterm.sources.problems import FURTHER_PAGES, BadRecord, BadSource
from streamterm.sources.records import RecordOrigin

_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
# feedparser expands these, and a small feed can repeat a long one until memory runs out.
_LONG_ENTITY = re.compile(r"<!ENTITY[^<>]{200}")
_SENTENCE_END = ("。", ".", "”", '"', "；")


@dataclass(frozen=True)
class _FeedEntry:
    id: str
    link: str
    title: str
    body: str
    times: Sequence[object]
    clean_title: Callable[[str], str]
    clean_body: Callable[[str], str]
    """These convert the title and the body to plain text, from the type that the feed declares."""
    outlet: str | None = None
    """The entry's publisher, if the feed is an aggregator's."""


def read_feed(xml: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the entries of an RSS or Atom feed. Raises BadSource."""
    import feedparser

    if _LONG_ENTITY.search(xml):
        raise BadSource("it defines an XML entity of over 200 characters")
    # A stream, as feedparser would open a string that looks like a path or a URL.
    stream = io.BytesIO(_XML_DECLARATION.sub("", xml).encode())
    try:
        feed = feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:  # its lenient parser fails in many ways on broken markup
        raise BadSource("the feed is damaged") from error
    if not feed.entries and (feed.bozo or not feed.get("version")):
        raise BadSource("the feed is damaged, or is not RSS or Atom")
    if any(link.get("rel") == "next" for link in feed.feed.get("links", ())):
        origin.notices.add(FURTHER_PAGES, origin.name)
    entries = [_xml_entry(entry) for entry in feed.entries]
    title, home, language = (feed.feed.get(name, "") for name in ("title", "link", "language"))
    yield from _documents(entries, title, home, language, origin)
    if feed.bozo and not re.search(r"</(?:rss|feed|rdf:RDF)\s*>", xml, re.IGNORECASE):
        raise BadSource("the feed is cut short")


def is_json_feed(value: Any) -> bool:
    """Say whether a JSON value is a JSON Feed."""
    return (
        isinstance(value, dict) and "items" in value and "jsonfeed.org" in _text(value, "version")
    )


def read_json_feed(feed: dict[str, Any], origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the items of a JSON Feed. Raises BadSource."""
    if not isinstance(feed["items"], list):
        raise BadSource("the feed's items are not a list")
    entries = [
        _FeedEntry(
            id=_text(item, "id"),
            link=_text(item, "url"),
            title=_text(item, "title"),
            body=_text(item, "content_text", "content_html", "summary"),
            times=(item.get("date_published"), item.get("date_modified")),
            clean_title=clean_plain_text,
            clean_body=html_text
            if item.get("content_html") and not item.get("content_text")
            else str,
        )
        for item in (item if isinstance(item, dict) else {} for item in feed["items"])
    ]
    title, home, language = (_text(feed, name) for name in ("title", "home_page_url", "language"))
    return _documents(entries, title, home, language, origin)


def _text(item: dict[str, Any], *names: str) -> str:
    values = (item.get(name) for name in names)
    return next((str(value) for value in values if value and isinstance(value, str | int)), "")


def _xml_entry(entry: Any) -> _FeedEntry:
    bodies = [*entry.get("content", ()), entry.get("summary_detail") or {}]
    body = max(bodies, key=lambda body: len(body.get("value", "")))
    origin = entry.get("source", {})
    return _FeedEntry(
        id=entry.get("id", ""),
        link=entry.get("link", ""),
        title=entry.get("title", ""),
        body=body.get("value", ""),
        # As written: feedparser's own reading drops some dates, and the PM or clock of others.
        times=[dict.get(entry, name) for name in ("published", "created", "updated")],
        clean_title=plain_text if _is_html(entry.get("title_detail", {})) else clean_plain_text,
        clean_body=_from_html if _is_html(body) else clean_plain_text,
        outlet=_host(origin.get("href") or origin.get("link", "")) or origin.get("title", "")[:200],
    )


def _is_html(detail: Any) -> bool:
    return "html" in detail.get("type", "")


def _from_html(markup: str) -> str:
    return clean_plain_text(html_text(markup))  # some feeds escape their HTML twice


def _documents(
    entries: Sequence[_FeedEntry], title: str, home: str, language: str, origin: RecordOrigin
) -> Iterator[Parsed]:
    if entries and not (origin.domain or origin.folder):
        raise BadSource("a feed needs a domain. Give --domain, or a domain in [[sources]]")
    base = origin.address or home
    # A host outlasts a title, which may hold today's date or a count.
    source = _host(home) or (origin.address and _host(origin.name)) or title.strip()[:200] or None
    texts: dict[int, str] = {}
    for number, entry in enumerate(entries, 1):
        try:
            if damaged(entry.body):  # converting HTML would hide the mark
                raise BadRecord(DAMAGED)
            texts[number] = entry.clean_body(entry.body)
        except BadRecord as error:
            yield origin.rejection(str(error), f"entry {number}")
    boilerplate = _boilerplate({(entries[n - 1].title, text) for n, text in texts.items()})
    shared = _shared_identifiers(entries)
    for number, text in texts.items():
        entry = entries[number - 1]
        try:
            record = {
                "id": _distinct(entry) if _identifier(entry) in shared else _identifier(entry),
                "title": entry.clean_title(entry.title).strip(),
                "text": _without(boilerplate, text) or ("" if entry.title else text),
                "time": _time(entry, origin.times),
                "url": urljoin(base, entry.link) if _host(base) and entry.link else entry.link,
                "source": entry.outlet or source,
                "feed_language": language,
            }
        except ValueError as error:
            yield origin.rejection(str(error), f"entry {number}")
        else:
            yield origin.document(record, f"entry {number}", canonical=True)


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _identifier(entry: _FeedEntry) -> str:
    # Some feeds give every entry the same link, so that alone would not do.
    return entry.id or f"{entry.link}#{short_digest(entry.title or entry.body)}"


def _shared_identifiers(entries: Sequence[_FeedEntry]) -> set[str]:
    """Return the placeholders: ids that different entries have, even under one link.

    Those entries would pass for versions of one document, but a feed lists each only once.
    """
    different = {(_identifier(entry), entry.link, entry.title, entry.body) for entry in entries}
    counts = Counter(fields[:2] for fields in different)
    return {identifier for (identifier, _), count in counts.items() if count > 1}


def _distinct(entry: _FeedEntry) -> str:
    return f"{entry.id or entry.link}#{short_digest(entry.title + entry.body)}"


def _time(entry: _FeedEntry, reader: TimeReader) -> Time:
    """Return an entry's time. Only the publisher can mend a bad date, so that rejects nothing."""
    reasons = []
    for value in entry.times:
        try:
            if time := reader.read(value, entry.title or entry.body[:200]):
                return time
        except AmbiguousTime:
            raise
        except BadRecord as error:
            reasons.append(str(error))
    if reasons:
        reader.unused("the feed's date cannot be read", reasons[0])
    return None


def _boilerplate(entries: set[tuple[str, str]]) -> set[str]:
    """Return the lines that most of a feed's entries share.

    `dedup.lines` learns an outlet's lines, and comes too late for these. A feed that gathers many
    outlets puts its footer under all of them, and what is dropped here is not stored or searched.
    """
    counts = Counter(line for _, text in entries for line in set(text.splitlines()))
    return {line for line, count in counts.items() if count > max(2, len(entries) / 2) and line}


def _without(boilerplate: set[str], text: str) -> str:
    """Return the text without its boilerplate, or a closing list of related headlines."""
    lines = text.splitlines()
    end = len(lines)
    for index in range(len(lines) - 1, max(0, len(lines) - 12), -1):
        line = lines[index]
        if line in boilerplate:
            if line.endswith((":", "：")):
                end = index
        elif len(line) > 100 or line.endswith(_SENTENCE_END):
            break
    return "\n".join(line for line in lines[:end] if line not in boilerplate).strip()

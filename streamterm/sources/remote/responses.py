"""Reads what a URL answers, and the articles that a feed links to."""

import io
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from more_itertools import flatten

from streamterm.decoding import decode
from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Document, Parsed
from streamterm.settings import Settings, Source
from streamterm.sources.formats.articles import extract_page
from streamterm.sources.formats.sniffing import SUFFIXES, read_stream, suffix_of
from streamterm.sources.locations import expand, names_a_feed, public_name
from streamterm.sources.problems import FURTHER_PAGES, BadSource
from streamterm.sources.records import RecordOrigin
from streamterm.sources.remote.fetching import FetchError, Response, fetch

log = logging.getLogger(__name__)

_SUFFIXES = {"text/html": ".html", "text/csv": ".csv", "text/markdown": ".md"}


def read_url(location: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Fetch a URL, and yield its records. Raises BadSource."""
    origin = replace(origin, expects_records=origin.expects_records or names_a_feed(location))
    return read_response(fetch(location, allow_private=origin.settings.allow_private_links), origin)


def read_subscriptions(location: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records of an OPML file's feeds. One that cannot be read is a rejection."""

    def read_feed(source: Source) -> list[Parsed]:
        name = public_name(source.location)
        feed = replace(origin, name=name, domain=source.domain, expects_records=True)
        records: list[Parsed] = []
        try:
            records.extend(read_url(source.location, feed))
        except BadSource as error:
            records.append(feed.rejection(str(error)))
        return records

    feeds, pool = expand(Source(location=location, domain=origin.domain)), ThreadPoolExecutor(8)
    try:
        yield from flatten(pool.map(read_feed, feeds))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_response(response: Response, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records in a response, whose suffix or content type hints at the format."""
    if not (response.body and response.body.strip()):
        raise BadSource("the response is empty")
    suffix = suffix_of(origin.name)
    if suffix not in SUFFIXES:
        kind = response.content_type.partition(";")[0].strip()
        suffix = _SUFFIXES.get(kind, "")
        if suffix == ".html" and response.body.lstrip()[:1] in (b"{", b"["):
            suffix = ""  # what PHP calls anything, unless it is told otherwise
    origin = replace(origin, address=public_name(response.url), content_type=response.content_type)
    if response.has_next_page and suffix != ".html":  # a page's next is another article
        origin.notices.add(FURTHER_PAGES, origin.name)
    return read_stream(io.BytesIO(response.body), suffix, origin)


def with_full_text(document: Parsed, settings: Settings) -> Parsed:
    """Return the document with its linked article's text; or as it is, if that cannot be had."""
    if not isinstance(document, Document) or not document.url:
        return document
    try:
        response = fetch(document.url, supplied=True, allow_private=settings.allow_private_links)
    except FetchError as error:
        log.warning("Kept the summary of %s: %s.", public_name(document.url), error)
        return document
    is_page = "html" in (response.content_type or "html")
    if not (is_page and response.body) or len(response.body) > MAX_RECORD_BYTES // 2:
        return document
    text = str(extract_page(decode(response.body, response.content_type)).get("text", ""))
    is_article = len(text) > len(document.text)  # less is a paywall or a notice about cookies
    return document.model_copy(update={"text": text}) if is_article else document

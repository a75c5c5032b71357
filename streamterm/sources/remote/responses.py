"""Reads what a URL answers, and the articles that a feed links to."""

import io
import logging
from collections.abc import Iterator
from dataclasses import replace

from streamterm.decoding import decode
from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Document, Parsed
from streamterm.settings import Settings
from streamterm.sources.formats.articles import extract_page
from streamterm.sources.formats.sniffing import SUFFIXES, read_stream, suffix_of
from streamterm.sources.locations import public_name
from streamterm.sources.problems import BadSource
from streamterm.sources.records import Origin
from streamterm.sources.remote.fetching import FetchError, Response, fetch

log = logging.getLogger(__name__)

_SUFFIXES = {"text/html": ".html", "text/csv": ".csv", "text/markdown": ".md"}


def read_response(response: Response, origin: Origin) -> Iterator[Parsed]:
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
    return read_stream(io.BytesIO(response.body), suffix, origin)


def with_full_text(document: Document, settings: Settings) -> Document:
    """Return the document with its linked article's text; or as it is, if that cannot be had."""
    if not document.url:
        return document
    try:
        response = fetch(document.url, supplied=True, allow_private=settings.allow_private_links)
    except FetchError as error:
        log.warning("Kept the summary of %s: %s.", public_name(document.url), error)
        return document
    if not response.body or len(response.body) > MAX_RECORD_BYTES // 2:
        return document
    if "html" not in (response.content_type or "html"):
        return document
    text = str(extract_page(decode(response.body, response.content_type)).get("text", ""))
    # Less than the summary is a paywall or a notice about cookies.
    return (
        document.model_copy(update={"text": text}) if len(text) > len(document.text) else document
    )

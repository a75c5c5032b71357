"""Classifies a source's location, names it without its secrets, and expands an OPML list."""

import logging
import re
from pathlib import Path

from streamterm.decoding import decode
from streamterm.errors import StreamtermError
from streamterm.settings import Settings, Source

log = logging.getLogger(__name__)

_PARTS = re.compile(r"(\w+://)(?:[^/?#]*@)?([^?#]*)")
# Private feeds put their key in the path too.
_TOKEN = re.compile(r"(?<![\w%])(?=[A-Za-z_]{0,64}\d)[A-Za-z0-9_]{20,}")
_FEED = re.compile(
    r"[^/]/(?:feeds?|rss2?|atom)(?:\.\w+)?/?(?:\?|$)|[?&]\w+=(?:rss2?|atom|feed|json)(?:&|$)",
    re.IGNORECASE,
)


def is_url(location: str) -> bool:
    """Say whether a location is an http or https address."""
    return location.lower().startswith(("http://", "https://"))


def names_a_feed(url: str) -> bool:
    """Say whether an address is plainly a feed's, such as /feed/ or /news?format=rss."""
    return _FEED.search(url) is not None


def is_opml(location: str) -> bool:
    """Say whether a location is a local OPML file, which lists feeds."""
    return location.lower().endswith(".opml") and not is_url(location)


def place_of(location: str) -> str:
    """Return a URL as it is, or a path made absolute, so that locations can be compared."""
    return location if is_url(location) else str(Path(location).absolute())


def as_configured(source: Source, settings: Settings) -> Source:
    """Give a location on the command line what its [[sources]] entry says of it."""
    if source in settings.sources:
        return source
    for entry in settings.sources:
        if place_of(entry.location) == place_of(source.location):
            return entry.model_copy(update={"domain": source.domain or entry.domain})
    return source


def public_name(location: str) -> str:
    """Return a location without a URL's credentials, its query or any key in its path."""
    if not (parts := _PARTS.match(location)):
        return location
    host, slash, path = parts[2].partition("/")
    if "@" in location[parts.end(1) :] and not re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host):
        return f"{parts[1]}…"  # a password with a slash in it, which was not escaped
    return f"{parts[1]}{host}{slash}{_TOKEN.sub('…', path)}"


def expand(source: Source) -> list[Source]:
    """Return an OPML file's feeds, or any other source by itself.

    A feed's domain is its outermost folder, else the source's domain, else its own title.
    """
    if not is_opml(source.location):
        return [source]
    from lxml import etree

    try:
        xml = decode(Path(source.location).read_bytes())
    except OSError as error:
        raise StreamtermError(f"Cannot read {source.location}: {error.strerror}.") from None
    # Exporters leave ampersands bare, and the lenient parser would drop them from addresses.
    xml = re.sub(r"&(?!#?\w+;)", "&amp;", xml)
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(xml.strip().encode() or b" ", parser)
    feeds = []
    for outline in () if root is None else root.iter("outline"):
        url = (outline.get("xmlUrl") or outline.get("xmlurl") or "").strip()
        url = re.sub(r"^feed:(?=http)", "", re.sub(r"^feed://", "http://", url))
        if not is_url(url):  # or a list from elsewhere could name the user's own files
            if url:
                log.warning(
                    "Skipped %s in %s: it is not an http or https address.",
                    public_name(url),
                    source.location,
                )
            continue
        folders = [f.get("text") or f.get("title") for f in outline.iterancestors("outline")]
        folder = next(filter(None, reversed(folders)), None)
        title = outline.get("text") or outline.get("title") or public_name(url)
        domain = folder or source.domain or title
        feeds.append(source.model_copy(update={"location": url, "domain": domain}))
    if not feeds:
        raise StreamtermError(f"{source.location} lists no feeds. Export it again as OPML.")
    return feeds

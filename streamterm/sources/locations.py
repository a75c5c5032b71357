"""Tells what kind of place a location is, and names it without its secrets."""

import re
from pathlib import Path

from streamterm.settings import Settings, Source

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

"""Reads OPML, which is a feed reader's list of subscriptions."""

import logging
import re
from pathlib import Path

from streamterm.decoding import decode
from streamterm.errors import StreamtermError
from streamterm.settings import Source
from streamterm.sources.locations import is_opml, is_url, public_name

log = logging.getLogger(__name__)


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

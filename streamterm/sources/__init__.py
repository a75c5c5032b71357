"""Reads files, feeds and pages as documents. A format's library is loaded when it is first met."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from streamterm.errors import StreamtermError
from streamterm.models.documents import Document, Parsed
from streamterm.settings import Settings, Source
from streamterm.sources.files import (
    Reader,
    dated,
    dated_by_file,
    files_in,
    is_read,
    read_file,
    read_member,
    read_standard_input,
)
from streamterm.sources.following.tailing import Bookmark
from streamterm.sources.locations import (
    as_configured,
    expand,
    is_opml,
    is_url,
    names_a_feed,
    public_name,
)
from streamterm.sources.problems import BadSource, Notices
from streamterm.sources.records import Origin

__all__ = ["Notices", "live", "read", "size"]


def live(location: str) -> bool:
    """Say whether `run` keeps polling a location, as it does a URL or a list of them."""
    return is_url(location) or is_opml(location)


def size(location: str) -> int | None:
    """Return the bytes that `read` will report as progress, if they are known."""
    path = Path(location)
    if location == "-" or live(location):
        return None
    try:
        if path.is_dir():
            return sum(file.stat().st_size for file, _ in files_in(path) if is_read(file))
        return path.stat().st_size if path.is_file() else None
    except OSError:
        return None


def read(
    location: str,
    settings: Settings,
    domain: str | None = None,
    *,
    time: date | Literal["modified"] | None = None,
    progress: Callable[[int], None] | None = None,
    notices: Notices | None = None,
    bookmarks: dict[str, Bookmark] | None = None,
) -> Iterator[Parsed]:
    """Yield each record at `location`. Raises StreamtermError if it cannot be read to its end.

    `time` dates the documents that have none. `progress` is told each further number of bytes read.
    What is doubtful is added to `notices`, or else logged. `bookmarks` remembers the tables whose
    last row may be half written.
    """
    if not location:
        raise StreamtermError("A source's name is empty. Name a file, a folder or a URL.")
    source = as_configured(Source.model_construct(location=location, domain=domain), settings)
    name = "stdin" if location == "-" else public_name(location)
    origin = Origin(name, settings, source.domain, notices=notices or Notices())
    # A bookmark would not know a row again under the time that it was given.
    read_one = partial(read_file, progress=progress, bookmarks=None if time else bookmarks)
    records = _read(location, origin, dated_by_file(read_one) if time == "modified" else read_one)
    if isinstance(time, date):
        moment = time if isinstance(time, datetime) else datetime.combine(time, datetime.min.time())
        moment = moment.replace(tzinfo=moment.tzinfo or settings.timezone)
        records = (dated(record, moment) for record in records)
    for record in records:
        if source.full_text and isinstance(record, Document):
            from streamterm.sources.remote.responses import with_full_text

            yield with_full_text(record, settings)
        else:
            yield record
    if notices is None:
        origin.notices.log(name)


def _read(location: str, origin: Origin, read_one: Reader) -> Iterator[Parsed]:
    try:
        if location == "-":
            yield from read_standard_input(origin)
        elif is_url(location):
            yield from _read_url(location, origin)
        elif "://" in location:
            raise BadSource("only http and https addresses are read")
        elif is_opml(location):
            yield from _read_subscriptions(location, origin)
        elif Path(location).is_dir():
            members = list(files_in(Path(location)))
            if not members:
                raise BadSource("the folder holds no files")
            for path, folder in members:
                yield from read_member(path, folder, origin, read_one)
        else:
            yield from read_one(Path(location), origin)
    except BadSource as error:
        raise StreamtermError(f"Cannot read {origin.name}: {error}.") from None
    except OSError as error:
        raise StreamtermError(f"Cannot read {origin.name}: {error.strerror}.") from None


def _read_url(location: str, origin: Origin) -> Iterator[Parsed]:
    from streamterm.sources.remote.fetching import fetch
    from streamterm.sources.remote.responses import read_response

    if names_a_feed(location):
        origin = replace(origin, expects_records=True)
    response = fetch(location, allow_private=origin.settings.allow_private_links)
    return read_response(response, origin)


def _read_subscriptions(location: str, origin: Origin) -> Iterator[Parsed]:
    def read_feed(source: Source) -> list[Parsed]:
        feed = replace(
            origin, name=public_name(source.location), domain=source.domain, expects_records=True
        )
        records: list[Parsed] = []
        try:
            records.extend(_read_url(source.location, feed))
        except BadSource as error:
            records.append(feed.rejection(str(error)))
        return records

    pool = ThreadPoolExecutor(8)
    try:
        for records in pool.map(read_feed, expand(Source(location=location, domain=origin.domain))):
            yield from records
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

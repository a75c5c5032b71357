"""Reads files, feeds and pages as documents. A format's library is loaded when it is first met."""

import sys
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from streamterm.errors import StreamtermError
from streamterm.models.documents import Document, Parsed, digest_of
from streamterm.settings import Settings, Source
from streamterm.sources.files import (
    FileReader,
    files_in,
    is_read,
    read_file,
    read_member,
    read_open,
)
from streamterm.sources.following.tailing import Bookmark, read_with_bookmark
from streamterm.sources.locations import as_configured, is_opml, is_url, public_name
from streamterm.sources.problems import BadSource, Notices, os_errors_as_bad_source
from streamterm.sources.records import RecordOrigin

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

    def read_one(path: Path, origin: RecordOrigin) -> Iterator[Parsed]:
        if time == "modified":
            modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
            return (_dated(record, modified) for record in read_file(path, origin))
        if time or bookmarks is None:  # a bookmark would not know a row under a given time
            return read_file(path, origin)
        return read_with_bookmark(path, origin, bookmarks)

    if not location:
        raise StreamtermError("A source's name is empty. Name a file, a folder or a URL.")
    source = as_configured(Source.model_construct(location=location, domain=domain), settings)
    name = "stdin" if location == "-" else public_name(location)
    origin = RecordOrigin(
        name,
        settings,
        source.domain,
        language=source.language,
        notices=notices or Notices(),
        progress=progress,
    )
    records = _read(location, origin, read_one)
    if isinstance(time, date):
        moment = time if isinstance(time, datetime) else datetime.combine(time, datetime.min.time())
        moment = moment.replace(tzinfo=moment.tzinfo or settings.timezone)
        records = (_dated(record, moment) for record in records)
    if source.full_text:
        from streamterm.sources.remote.responses import with_full_text

        records = (with_full_text(record, settings) for record in records)
    try:
        with os_errors_as_bad_source():
            yield from records
    except BadSource as error:
        raise StreamtermError(f"Cannot read {name}: {error}.") from None
    if notices is None:
        origin.notices.log(name)


def _read(location: str, origin: RecordOrigin, read_one: FileReader) -> Iterator[Parsed]:
    if location == "-":
        yield from read_open(sys.stdin.buffer, "", origin)
    elif live(location):
        from streamterm.sources.remote.responses import read_subscriptions, read_url

        yield from (read_url if is_url(location) else read_subscriptions)(location, origin)
    elif "://" in location:
        raise BadSource("only http and https addresses are read")
    elif not Path(location).is_dir():
        yield from read_one(Path(location), origin)
    elif members := list(files_in(Path(location))):
        for path, folder in members:
            yield from read_member(path, folder, origin, read_one)
    else:
        raise BadSource("the folder holds no files")


def _dated(record: Parsed, time: datetime) -> Parsed:
    """Give that time to a document which has none."""
    if not isinstance(record, Document) or isinstance(record.time, datetime):
        return record
    # Without an id, it would be a new document each time that it is fed with a later time.
    return record.model_copy(update={"time": time, "id": record.id or digest_of(record)})

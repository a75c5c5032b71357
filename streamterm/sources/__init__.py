"""Files, feeds and pages → documents."""

import gzip
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from streamterm.documents import Document, Rejection
from streamterm.errors import StreamtermError
from streamterm.settings import Settings
from streamterm.sources.records import BadRecord, parse_record


def live(location: str) -> bool:
    """Whether `run` keeps polling it."""
    return location.lower().startswith(("http://", "https://"))


def size(location: str) -> int | None:
    """The bytes that `read` will report as progress, if they are known."""
    path = Path(location)
    return path.stat().st_size if path.is_file() else None


def read(
    location: str,
    settings: Settings,
    domain: str | None = None,
    *,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Document | Rejection]:
    """Each record at `location`. `progress` is told each further number of bytes read."""
    horizon = datetime.now(UTC) + timedelta(days=1)
    try:
        with sys.stdin.buffer if location == "-" else Path(location).open("rb") as file:
            lines = gzip.open(file) if location.endswith(".gz") else file  # noqa: SIM115
            done = 0
            for number, line in enumerate(lines, 1):
                if progress and file.seekable():
                    progress(file.tell() - done)
                    done = file.tell()
                if line.isspace():
                    continue
                try:
                    document = parse_record(line, settings, domain)
                except BadRecord as error:
                    yield Rejection(f"{location}:{number}", str(error))
                    continue
                time = document.time
                if file.seekable() and not (isinstance(time, datetime) and time <= horizon):
                    document = document.model_copy(update={"time": "undated"})
                yield document
    except (OSError, EOFError) as error:
        raise StreamtermError(f"Cannot read {location}: {error}.") from None

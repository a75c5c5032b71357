"""Reads text within the limits of size."""

from collections.abc import Iterator
from typing import IO

from streamterm.limits import MAX_RECORD_BYTES, MB
from streamterm.sources.records import BadSource

DAMAGED = "not UTF-8, or not in the same encoding as the rest"


def bounded_lines(text: IO[str]) -> Iterator[str | None]:
    """Yield each line as it arrives, or None for one that is longer than a record may be."""
    while line := text.readline(MAX_RECORD_BYTES + 2):
        if len(line) <= MAX_RECORD_BYTES + 1:
            yield line
            continue
        yield None
        while line and not line.endswith("\n"):
            line = text.readline(MB)


def read_whole(text: IO[str], limit: int) -> str:
    """Return all of a text, or raise BadSource if it is longer than `limit`."""
    content = text.read(limit + 1)
    if len(content) > limit:
        raise BadSource(f"it is larger than {limit // MB} MB")
    return content.encode(errors="ignore").decode()  # without the marks of damaged bytes

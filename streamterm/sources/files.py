"""Reads files, folders and standard input."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any

from xxhash import xxh3_64_hexdigest

from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Parsed, Rejection, digest_of
from streamterm.sources.following.tailing import Bookmark, ends_in_mid_line, tail_file
from streamterm.sources.formats.json_files import read_json_lines
from streamterm.sources.formats.sniffing import (
    HEAD,
    SUFFIXES,
    TABLES,
    is_json_lines,
    read_stream,
    suffix_of,
)
from streamterm.sources.problems import BadSource
from streamterm.sources.records import Origin

Progress = Callable[[int], None]
Reader = Callable[[Path, Origin], Iterable[Parsed]]

_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|(?i:thumbs\.db|desktop\.ini)$")


def files_in(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Yield each file, with the domain that its place gives it.

    A folder that cannot be listed is yielded too.
    """
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield folder, None  # reading it reports why
        return
    names = {entry.name for entry in entries}
    entries = [entry for entry in entries if not _is_clutter(entry.name, names)]
    has_subfolders = any(entry.is_dir() for entry in entries)
    for entry in entries:
        path = Path(entry.path)
        if entry.is_file():
            yield path, None if has_subfolders else folder.resolve().name
        elif entry.is_dir() and not (entry.is_symlink() and _leads_back(path)):
            yield from ((file, entry.name) for file, _ in files_in(path))


def _is_clutter(name: str, neighbours: set[str]) -> bool:
    page = name.removesuffix("_files")  # where a browser saves a page's scripts and frames
    return bool(
        _CLUTTER.match(name) or (page != name and {f"{page}.html", f"{page}.htm"} & neighbours)
    )


def _leads_back(link: Path) -> bool:
    return any(
        parent.resolve().is_relative_to(link.resolve()) for parent in link.absolute().parents
    )


def is_read(member: Path) -> bool:
    """Say whether a file in a folder has a name that could be a readable format's."""
    suffix = suffix_of(member.name)
    return suffix in SUFFIXES or not suffix[1:].isalpha()


def read_member(path: Path, folder: str | None, origin: Origin, read: Reader) -> Iterator[Parsed]:
    """Read one of a folder's files. If it cannot be read, that costs the others nothing."""
    origin = replace(origin, name=str(path), folder=folder)
    if not is_read(path):
        yield origin.rejection(f"{suffix_of(path.name)} files in a folder are not read")
        return
    try:
        yield from read(path, origin)
    except BadSource as error:
        yield origin.rejection(str(error))


def read_file(
    path: Path,
    origin: Origin,
    progress: Progress | None = None,
    bookmarks: dict[str, Bookmark] | None = None,
) -> Iterator[Parsed]:
    """Yield all of a file's records. Raises BadSource.

    A table whose last row has no line end gets a bookmark, so that the row is replaced if it grows.
    """
    with _as_bad_source():
        if bookmarks is not None and suffix_of(path.name) in TABLES and path.is_file():
            key = xxh3_64_hexdigest(f"{path.resolve()}\0{origin.domain}".encode(errors="replace"))
            if key in bookmarks or ends_in_mid_line(path, path.stat().st_size):
                bookmark = bookmarks.setdefault(key, Bookmark())
                read = partial(_read_start, path, origin, progress)
                yield from tail_file(path, read, bookmark, whole=True)
                if not ends_in_mid_line(path, bookmark.size):
                    del bookmarks[key]
                return
        with path.open("rb") as file:
            yield from _read_open(file, suffix_of(path.name), origin, progress)


def read_new(path: Path, origin: Origin, bookmark: Bookmark, patient: bool) -> Iterator[Parsed]:
    """Yield the records that a file has gained since the bookmark. Raises BadSource."""
    if not path.is_file():  # a named pipe has no past
        yield from read_file(path, origin)
        return
    with _as_bad_source():
        yield from tail_file(
            path, partial(_read_start, path, origin, None), bookmark, patient=patient
        )


@contextmanager
def _as_bad_source() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadSource((error.strerror or str(error)).lower()) from None


def _read_start(
    path: Path, origin: Origin, progress: Progress | None, size: int
) -> Iterator[Parsed]:
    with path.open("rb") as file:
        start = io.BufferedReader(_Start(file, size))
        yield from _read_open(start, suffix_of(path.name), origin, progress)


def read_standard_input(origin: Origin) -> Iterator[Parsed]:
    """Yield the records on standard input. Raises BadSource."""
    return _read_open(sys.stdin.buffer, "", origin, None)


def _read_open(
    file: IO[bytes], suffix: str, origin: Origin, progress: Progress | None
) -> Iterator[Parsed]:
    if not file.seekable():
        yield from _read_pipe(file, suffix, origin)
        return
    size, done = file.seek(0, os.SEEK_END), file.seek(0)
    try:
        for record in _undated(read_stream(file, suffix, origin), origin):
            yield record
            if progress and (position := file.tell()) > done:
                progress(position - done)
                done = position
    finally:
        if progress and size > done:
            progress(size - done)


def _undated(records: Iterable[Parsed], origin: Origin) -> Iterator[Parsed]:
    """When a file is read says nothing of when it was written."""
    horizon = datetime.now(UTC) + timedelta(days=1)
    for record in records:
        if isinstance(record, Rejection) or record.time == "undated":
            yield record
        elif record.time is None:
            yield record.model_copy(update={"time": "undated"})
        elif record.time > horizon:
            origin.times.unused("it lies in the future", f"such as {record.time:%Y-%m-%d}")
            yield record.model_copy(update={"time": "undated"})
        else:
            yield record


def dated(record: Parsed, time: datetime) -> Parsed:
    """Give that time to a document which has none."""
    if isinstance(record, Rejection) or isinstance(record.time, datetime):
        return record
    # Without an id, it would be a new document each time that it is fed with a later time.
    return record.model_copy(update={"time": time, "id": record.id or digest_of(record)})


def dated_by_file(read: Reader) -> Reader:
    """Return a reader that gives undated documents the time when their file was last changed."""

    def read_dated(path: Path, origin: Origin) -> Iterator[Parsed]:
        with _as_bad_source():
            modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        return (dated(record, modified) for record in read(path, origin))

    return read_dated


def _read_pipe(pipe: IO[bytes], suffix: str, origin: Origin) -> Iterator[Parsed]:
    """JSON Lines are read as they arrive. Other formats wait in a file for the pipe's end."""
    head = b""
    while len(head) < HEAD and (line := pipe.readline(MAX_RECORD_BYTES)):
        head += line
        if b"{" in line and is_json_lines(head.decode(errors="replace")):
            stream = io.BufferedReader(_Rejoined(head, pipe))
            yield from read_json_lines(io.TextIOWrapper(stream, "utf-8", "streamterm.mark"), origin)
            return
    with tempfile.TemporaryFile() as file:
        file.write(head)
        shutil.copyfileobj(pipe, file)
        file.seek(0)
        yield from read_stream(file, suffix, origin)


class _Rejoined(io.RawIOBase):
    """A pipe with what was already read from it put back."""

    def __init__(self, head: bytes, pipe: IO[bytes]) -> None:
        self._head, self._pipe = io.BytesIO(head), pipe

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._pipe.readline(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Start(io.RawIOBase):
    """A file's first bytes, which stay the same while a writer adds to it."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size = file, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            return self._file.seek(self._size + offset)
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(max(0, min(len(buffer), self._size - self._file.tell())))
        buffer[: len(data)] = data
        return len(data)

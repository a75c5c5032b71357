"""Files, folders and standard input."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Document, Rejection
from streamterm.sources.formats import HEAD, SUFFIXES, is_json_lines, read_stream, suffix_of
from streamterm.sources.json_files import read_json_lines
from streamterm.sources.records import BadSource, Origin

Progress = Callable[[int], None]

_CLUTTER = re.compile(r"\.|~\$|__MACOSX$|(?i:thumbs\.db|desktop\.ini)$")


def files_in(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each file, with the domain that its place gives it. A folder that cannot be listed too."""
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


def read_member(
    path: Path, folder: str | None, origin: Origin, progress: Progress | None = None
) -> Iterator[Document | Rejection]:
    """One of a folder's files. If it cannot be read, that costs the others nothing."""
    origin = replace(origin, name=str(path), folder=folder)
    suffix = suffix_of(path.name)
    if suffix[1:].isalpha() and suffix not in SUFFIXES:
        yield origin.rejection(f"{suffix} files in a folder are not read")
        if progress:
            progress(path.stat().st_size)
        return
    try:
        yield from read_file(path, origin, progress)
    except BadSource as error:
        yield origin.rejection(str(error))


def read_file(
    path: Path, origin: Origin, progress: Progress | None = None
) -> Iterator[Document | Rejection]:
    try:
        with path.open("rb") as file:
            yield from _read_open(file, suffix_of(path.name), origin, progress)
    except OSError as error:
        raise BadSource((error.strerror or str(error)).lower()) from None


def read_standard_input(origin: Origin) -> Iterator[Document | Rejection]:
    return _read_open(sys.stdin.buffer, "", origin, None)


def _read_open(
    file: IO[bytes], suffix: str, origin: Origin, progress: Progress | None
) -> Iterator[Document | Rejection]:
    if not file.seekable():
        yield from _read_pipe(file, suffix, origin)
        return
    size, done = file.seek(0, os.SEEK_END), file.seek(0)
    for record in _undated(read_stream(file, suffix, origin), origin):
        yield record
        if progress and (position := file.tell()) > done:
            progress(position - done)
            done = position
    if progress and size > done:
        progress(size - done)


def _undated(
    records: Iterable[Document | Rejection], origin: Origin
) -> Iterator[Document | Rejection]:
    """When a file is read says nothing of when it was written."""
    horizon = datetime.now(UTC) + timedelta(days=1)
    for record in records:
        if (
            isinstance(record, Rejection)
            or record.time == "undated"
            or (record.time and record.time <= horizon)
        ):
            yield record
        else:
            if record.time:
                origin.dating.unused("it lies in the future", f"such as {record.time:%Y-%m-%d}")
            yield record.model_copy(update={"time": "undated"})


def _read_pipe(pipe: IO[bytes], suffix: str, origin: Origin) -> Iterator[Document | Rejection]:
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

"""Reads files, folders and standard input."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import IO

from streamterm.decoding import MARK_DAMAGE, bounded_lines
from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Parsed, Rejection
from streamterm.sources.formats.json_files import read_json_lines
from streamterm.sources.formats.sniffing import (
    HEAD,
    SUFFIXES,
    is_json_lines,
    read_stream,
    suffix_of,
)
from streamterm.sources.problems import BadSource, os_errors_as_bad_source
from streamterm.sources.records import RecordOrigin

FileReader = Callable[[Path, RecordOrigin], Iterable[Parsed]]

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


def read_member(
    path: Path, folder: str | None, origin: RecordOrigin, read: FileReader
) -> Iterator[Parsed]:
    """Read one of a folder's files. If it cannot be read, that costs the others nothing."""
    origin = replace(origin, name=str(path), folder=folder)
    try:
        if not is_read(path):
            raise BadSource(f"{suffix_of(path.name)} files in a folder are not read")
        with os_errors_as_bad_source():
            yield from read(path, origin)
    except BadSource as error:
        yield origin.rejection(str(error))


def read_file(path: Path, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield all of a file's records. Raises BadSource or OSError."""
    with path.open("rb") as file:
        yield from read_open(file, suffix_of(path.name), origin)


def read_open(file: IO[bytes], suffix: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records of an open file or pipe, and report the progress. Raises BadSource."""
    if not file.seekable():
        yield from _read_pipe(file, suffix, origin)
        return
    size, done = file.seek(0, os.SEEK_END), file.seek(0)
    try:
        for record in _undated(read_stream(file, suffix, origin), origin):
            yield record
            if origin.progress and (position := file.tell()) > done:
                origin.progress(position - done)
                done = position
    finally:
        if origin.progress and size > done:
            origin.progress(size - done)


def _undated(records: Iterable[Parsed], origin: RecordOrigin) -> Iterator[Parsed]:
    """Mark documents with no usable time as undated: when a file is read says nothing of it."""
    horizon = datetime.now(UTC) + timedelta(days=1)
    for record in records:
        if isinstance(record, Rejection) or record.time == "undated":
            yield record
        elif record.time is None or record.time > horizon:
            if record.time:
                origin.times.unused("it lies in the future", f"such as {record.time:%Y-%m-%d}")
            yield record.model_copy(update={"time": "undated"})
        else:
            yield record


def _read_pipe(pipe: IO[bytes], suffix: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Read JSON Lines as they arrive. Other formats wait in a file for the pipe's end."""
    head = b""
    while len(head) < HEAD and (line := pipe.readline(MAX_RECORD_BYTES)):
        head += line
        if b"{" in line and is_json_lines(head.decode(errors="replace")):
            start = io.TextIOWrapper(io.BytesIO(head), "utf-8", MARK_DAMAGE)
            rest = io.TextIOWrapper(pipe, "utf-8", MARK_DAMAGE)
            try:
                yield from read_json_lines(chain(bounded_lines(start), bounded_lines(rest)), origin)
            finally:
                with suppress(ValueError):  # the caller may have closed the pipe already
                    rest.detach()
            return
    with tempfile.TemporaryFile() as file:
        file.write(head)
        shutil.copyfileobj(pipe, file)
        file.seek(0)
        yield from read_stream(file, suffix, origin)

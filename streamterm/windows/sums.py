"""Sums of counters by domain and key, in bounded memory. What does not fit is kept on disk.

Frames have the columns `domain` and `hash`, perhaps `term` and `key`, and some counts.
"""

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import IO, Final

import numpy as np
import polars as pl

from streamterm.models.strings import group
from streamterm.windows.spool import scratch_space

ROWS_AT_ONCE: Final = 400_000
"""So many rows are summed at a time. They fit the processor's cache, which makes that quicker."""
MOST_SHARDS: Final = 128
FEW_SHARDS: Final = 16
"""A lazy table of no more shards is searched a few times sooner than it could be summed."""
_LABELS: Final = ("domain", "hash", "term", "key")


def summed(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return one row for each domain and hash, without those that add up to nothing."""
    rows = pl.concat(frames)
    # One key is faster than two. Neighbouring hashes are no likelier than equal ones.
    firsts, groups = group(rows["hash"].to_numpy() + rows["domain"].to_numpy().astype(np.uint16))
    sums, is_kept = {}, np.zeros(len(firsts), np.bool_)
    for name in (name for name in rows.columns if name not in _LABELS):
        counts = rows[name].to_numpy()
        np.add.at(total := np.zeros(len(firsts), counts.dtype), groups, counts)
        sums[name], is_kept = total, is_kept | (total != 0)
    if not is_kept.all():
        firsts, sums = firsts[is_kept], {name: total[is_kept] for name, total in sums.items()}
    return pl.DataFrame({c: sums[c] if c in sums else rows[c].gather(firsts) for c in rows.columns})


def shards_for(characters: int) -> int:
    """Return the number of shards in which to sum the counters of so much text."""
    return min(2 + characters // (2 * ROWS_AT_ONCE), MOST_SHARDS)


def sharded_sums(frames: Iterable[pl.DataFrame], shards: int) -> tuple[int, Iterator[pl.DataFrame]]:
    """Sum any number of rows. Returns the number of shards used, and those, split by hash."""
    frames, first, rows = iter(frames), [], 0
    for frame in frames:
        first.append(frame)
        if (rows := rows + len(frame)) > ROWS_AT_ONCE:
            return shards, _through_files(chain(first, frames), shards)
    return 1, iter([summed(first)] if first else [])


def _through_files(frames: Iterable[pl.DataFrame], shards: int) -> Iterator[pl.DataFrame]:
    with scratch_space(), ExitStack() as opened:
        files = [opened.enter_context(tempfile.TemporaryFile()) for _ in range(shards)]
        sizes: list[list[int]] = [[] for _ in files]
        for frame in _at_least(frames):
            marked = frame.with_columns(shard=(pl.col("hash") % shards).cast(pl.UInt8))
            for (shard,), rows in marked.partition_by(
                "shard", as_dict=True, include_key=False
            ).items():
                sizes[shard].append(files[shard].write(_bytes_of(rows)))
        for file, runs in zip(files, sizes, strict=True):
            file.seek(0)
            total: list[pl.DataFrame] = []
            for frame in _at_least(pl.read_ipc_stream(file.read(size)) for size in runs):
                total.append(frame)
                if sum(map(len, total)) > 2 * len(total[0]) + ROWS_AT_ONCE:
                    total = [summed(total)]
            file.close()
            yield from [summed(total)] if total else []


def _at_least(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join small frames, since each costs a call to Polars for every shard."""
    some: list[pl.DataFrame] = []
    rows = 0
    for frame in frames:
        some.append(frame)
        if (rows := rows + len(frame)) >= ROWS_AT_ONCE:
            yield pl.concat(some, rechunk=True)
            some, rows = [], 0
    if some:
        yield pl.concat(some, rechunk=True)


def _bytes_of(frame: pl.DataFrame) -> bytes:
    # The oldest layout writes only the strings in use, where the newest keeps their whole buffers.
    frame.write_ipc_stream(data := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
    return data.getvalue()


class Sums:
    """A table that is added to and searched. A hash's rows are all on disk, or all in memory."""

    def __init__(self, empty: pl.DataFrame, memory_bytes: int, *, lazy: bool = False) -> None:
        """A `lazy` table is quicker to add to, but its reader must sum each key's several rows."""
        self._empty, self._memory_bytes, self._lazy = empty, memory_bytes, lazy
        self.clear()

    def clear(self) -> None:
        """Forget every row."""
        self._memory: list[pl.DataFrame] = []
        self._changed = self._empty
        """The rows of the hashes in `_moved`, which replace those in `_memory` and `_files`."""
        self._moved = self._empty["hash"]
        self._files: list[IO[bytes]] = []

    def add(self, frames: Iterable[pl.DataFrame], shards: int) -> None:
        """Add rows. Those with negative counts take away. `shards` suits all that it then holds."""
        frames, room = _at_least(frames), ROWS_AT_ONCE * (3 if self._lazy else 1)
        if self._lazy and shards <= FEW_SHARDS and not (self._memory or self._files):
            self._keep(frames)
        for frame in frames:
            pending = len(frame) + len(self._changed if self._lazy else self._moved)
            if not (self._memory or self._files) or pending > room:
                every = chain(self.pieces(pl.lit(True)), [frame], frames)
                self._keep(sharded_sums(every, shards)[1])
            elif self._lazy:
                self._changed = pl.concat([self._changed, frame], rechunk=True)
            else:
                hashes = frame["hash"].unique()
                is_touched = pl.col("hash").is_in(hashes.implode())
                fresh = summed([self.where(is_touched), frame])
                self._changed = pl.concat([self._changed.filter(~is_touched), fresh], rechunk=True)
                self._moved = pl.concat([self._moved, hashes]).unique()

    def where(self, condition: pl.Expr, *columns: str) -> pl.DataFrame:
        """Return the rows that meet a condition: those columns of them, or all."""
        return pl.concat(
            [self._empty.select(columns or pl.all()), *self.pieces(condition, *columns)]
        )

    def pieces(self, condition: pl.Expr, *columns: str) -> Iterator[pl.DataFrame]:
        """Yield what `where` returns in pieces of bounded size. No hash is in two."""
        wanted = list(dict.fromkeys([*columns, "hash"] if columns else self._empty.columns))
        is_current = ~pl.col("hash").is_in(self._moved.implode())
        stored = chain((frame.lazy() for frame in self._memory), map(_scan, self._files))
        found = (rows.filter(condition).select(wanted).collect() for rows in stored)
        for rows in _at_least(found):
            yield (rows.filter(is_current) if len(self._moved) else rows).select(
                columns or pl.all()
            )
        yield self._changed.filter(condition).select(columns or pl.all())

    def _keep(self, sums: Iterable[pl.DataFrame]) -> None:
        """Put these rows in place of all others."""
        memory, size = [], 0
        files: list[IO[bytes]] = []
        for number, frame in enumerate(_at_least(sums)):
            if not number:
                self.clear()  # all has been read by now
            if (size := size + int(frame.estimated_size())) <= self._memory_bytes:
                memory.append(frame)
            else:
                with scratch_space():
                    files.append(file := tempfile.TemporaryFile())  # noqa: SIM115
                    frame.write_ipc(file, compat_level=pl.CompatLevel.oldest())
        self._memory, self._files = memory, files


def _scan(file: IO[bytes]) -> pl.LazyFrame:
    file.seek(0)
    return pl.scan_ipc(file)

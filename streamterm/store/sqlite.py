"""The embedded store: one SQLite file, with a set of tables for each namespace."""

import re
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from streamterm.errors import StreamtermError, Unavailable
from streamterm.store.protocol import (
    FORMAT,
    Addition,
    Batch,
    Bucket,
    BucketInfo,
    Contents,
    Move,
    Outcome,
    join_fingerprints,
    require_analysis,
    require_format,
)

# `$name` is the namespace's table of that name.
_SCHEMA: Final = """
    CREATE TABLE IF NOT EXISTS $notes (kind TEXT, name TEXT, value, PRIMARY KEY (kind, name));
    CREATE TABLE IF NOT EXISTS $buckets (
        domain TEXT, hour INT, version TEXT, parts INT, documents INT, shared INT, written_at REAL,
        PRIMARY KEY (domain, hour)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS $parts (
        domain TEXT, hour INT, place INT, data BLOB, PRIMARY KEY (domain, hour, place));
    CREATE TABLE IF NOT EXISTS $fingerprints (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS $owned (domain TEXT, hour INT, keys BLOB);
    CREATE INDEX IF NOT EXISTS $owners ON $owned (domain, hour)
"""
_OF_BUCKET: Final = "WHERE domain = ? AND hour = ?"
_KEYS_AT_ONCE: Final = 900
_PASSING: Final = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class SqliteStore:
    def __init__(self, path: Path, namespace: str, analysis: str, *, create: bool) -> None:
        self._path, self._analysis = path, analysis
        # SQLite ignores case in the names of tables, and Redis does not in keys.
        self._table = '"ns:' + re.sub("[A-Z]", r"^\g<0>", namespace) + r':\1"'
        self._lock = threading.Lock()
        if not create and not path.exists():
            raise StreamtermError(f"There is no store at {path}. Feed it first, or set --store.")
        with self._translated():
            self._connection = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            is_new = not self._run("PRAGMA table_info($notes)").fetchone()
            if is_new and create:
                self._run("PRAGMA journal_mode = WAL")  # so that readers work during a commit
        if is_new and not create:
            raise StreamtermError(f"{path} has no namespace {namespace}. Feed it first.")
        with self._transaction(write=is_new):
            for statement in _SCHEMA.split(";") if is_new else ():
                self._run(statement)
            self._require_compatible()

    def check(self) -> None:
        """A file has no settings that could lose counts."""

    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        with self._transaction():
            return self._lookup(fingerprints)

    def offsets(self) -> dict[str, str]:
        with self._transaction():
            return self._notes("offsets")

    def commit(self, batch: Batch, moves: Mapping[str, Move], now: float) -> Outcome:
        new = {key: v for addition in batch.additions for key, v in addition.fingerprints.items()}
        with self._transaction(write=True):
            self._require_compatible()
            offsets = self._notes("offsets")
            if any(offsets.get(name) != move.expected for name, move in moves.items()):
                return Outcome.OFFSETS_DIFFER
            if self._lookup([*new, *batch.relied_on]).keys() != set(batch.relied_on):
                return Outcome.FINGERPRINTS_DIFFER
            self._run_many("INSERT INTO $fingerprints VALUES (?, ?)", sorted(new.items()))
            for addition in batch.additions:
                self._add(addition, now)
            if batch.additions:
                self._put("meta", {"format": FORMAT, "analysis": self._analysis})
                self._revise()
            totals = self._notes("tallies")
            self._put("tallies", {k: totals.get(k, 0) + n for k, n in batch.tallies.items()})
            self._put("offsets", {name: move.new for name, move in moves.items()})
        return Outcome.COMMITTED

    def revision(self) -> str:
        with self._transaction():
            return str(self._notes("meta").get("revision", ""))

    def domains(self) -> list[str]:
        with self._transaction():
            return sorted(row[0] for row in self._run("SELECT DISTINCT domain FROM $buckets"))

    def index(self) -> dict[Bucket, BucketInfo]:
        with self._transaction():
            rows = self._run("SELECT * FROM $buckets")
            return {Bucket(*row[:2]): BucketInfo(*row[2:]) for row in rows}

    def read(self, buckets: Sequence[Bucket]) -> dict[Bucket, Contents]:
        query = f"SELECT data FROM $parts {_OF_BUCKET} ORDER BY place"
        with self._transaction():
            return {
                bucket: Contents(version, [data for (data,) in self._run(query, *bucket)])
                for bucket in buckets
                if (version := self._version(bucket))
            }

    def tallies(self) -> dict[str, int]:
        with self._transaction():
            return self._notes("tallies")

    def merge(self, bucket: Bucket, version: str, kept: int, part: bytes) -> bool:
        with self._transaction(write=True):
            if self._version(bucket) != version:
                return False
            self._run(f"DELETE FROM $parts {_OF_BUCKET} AND place > ?", *bucket, kept)
            self._run("INSERT INTO $parts VALUES (?, ?, ?, ?)", *bucket, kept + 1, part)
            update = f"UPDATE $buckets SET version = ?, parts = ? {_OF_BUCKET}"
            self._run(update, _new_version(), kept + 1, *bucket)
            self._revise()
        return True

    def drop(self, bucket: Bucket, version: str) -> bool:
        with self._transaction(write=True):
            if self._version(bucket) != version:
                return False
            for (keys,) in self._run(f"SELECT keys FROM $owned {_OF_BUCKET}", *bucket).fetchall():
                self._run_many("DELETE FROM $fingerprints WHERE key = ?", zip(_split(keys)))
            for table in ("$buckets", "$parts", "$owned"):
                self._run(f"DELETE FROM {table} {_OF_BUCKET}", *bucket)
            self._revise()
        return True

    def restart(self) -> None:
        with self._transaction(write=True):
            self._run("DELETE FROM $notes WHERE kind = 'tallies'")
            if not self._run("SELECT 1 FROM $buckets").fetchone():
                self._put("meta", {"analysis": None})

    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        query = "SELECT name, value FROM $notes WHERE kind = ? AND name = ?"
        with self._transaction():
            if names is None:
                return self._notes(f"notes:{kind}")
            return dict(row for name in names for row in self._run(query, f"notes:{kind}", name))

    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        with self._transaction(write=True):
            self._put(f"notes:{kind}", notes)

    def lease(self, holder: str, seconds: float) -> bool:
        with self._transaction(write=True):
            held = self._notes("lease")
            if held and held["holder"] != holder and held["until"] > time.time():
                return False
            self._put("lease", {"holder": holder, "until": time.time() + seconds})
        return True

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _require_compatible(self) -> None:
        meta = self._notes("meta")
        require_format(meta.get("format"))
        require_analysis(meta.get("analysis"), self._analysis)

    def _add(self, addition: Addition, now: float) -> None:
        bucket = addition.bucket
        ((place,),) = self._run(
            """INSERT INTO $buckets VALUES (?, ?, ?, 1, ?, ?, ?) ON CONFLICT DO UPDATE SET
                version = excluded.version, written_at = excluded.written_at, parts = parts + 1,
                documents = documents + excluded.documents, shared = shared + excluded.shared
            RETURNING parts""",
            *(*bucket, _new_version(), addition.documents, addition.shared, now),
        )
        self._run("INSERT INTO $parts VALUES (?, ?, ?, ?)", *bucket, place, addition.part)
        keys = join_fingerprints(addition.fingerprints)
        self._run("INSERT INTO $owned VALUES (?, ?, ?)", *bucket, keys)

    def _lookup(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        for first in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[first : first + _KEYS_AT_ONCE]
            marks = ",".join("?" * len(some))
            found.update(self._run(f"SELECT * FROM $fingerprints WHERE key IN ({marks})", *some))
        return found

    def _version(self, bucket: Bucket) -> str | None:
        row = self._run(f"SELECT version FROM $buckets {_OF_BUCKET}", *bucket).fetchone()
        return str(row[0]) if row else None

    def _revise(self) -> None:
        self._put("meta", {"revision": _new_version()})

    def _notes(self, kind: str) -> dict[str, Any]:
        return dict(self._run("SELECT name, value FROM $notes WHERE kind = ?", kind))

    def _put(self, kind: str, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            if value is None:
                self._run("DELETE FROM $notes WHERE kind = ? AND name = ?", kind, name)
            else:
                self._run("REPLACE INTO $notes VALUES (?, ?, ?)", kind, name, value)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(re.sub(r"\$(\w+)", self._table, statement), values)

    def _run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(re.sub(r"\$(\w+)", self._table, statement), rows)

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[None]:
        with self._lock, self._translated(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            cause = f"Cannot use the store {self._path}: {error}."
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING:
                mend = "What it holds is intact. Check that the disk has room, and try again."
                raise Unavailable(f"{cause} {mend}") from error
            raise StreamtermError(f"{cause} Check the file and its folder.") from error


def _new_version() -> str:
    return secrets.token_hex(8)  # a transaction is never replayed, so a nonce is enough


def _split(joined: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(joined):
        end = start + 1 + joined[start]
        yield joined[start + 1 : end]
        start = end

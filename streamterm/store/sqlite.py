"""The embedded store: one SQLite file, with a set of tables for each namespace."""

import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, Final, TypeVar

from more_itertools import flatten, sliced

from streamterm.errors import NoStore, StreamtermError
from streamterm.models.parts import DAY, Part, State
from streamterm.models.rules import Rules
from streamterm.store import sqlite_file
from streamterm.store.migration import migrate_sqlite
from streamterm.store.protocol import FORMAT, Change, Head, Outcome, new_token, require_format

Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")

# `$name` is the namespace's table of that name.
_SCHEMA: Final = """
    CREATE TABLE IF NOT EXISTS $notes (kind TEXT, name TEXT, value, PRIMARY KEY (kind, name));
    CREATE TABLE IF NOT EXISTS $catalog (
        id TEXT PRIMARY KEY, domain TEXT, entry BLOB) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS $domains ON $catalog (domain);
    CREATE TABLE IF NOT EXISTS $blobs (key TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE IF NOT EXISTS $fingerprints (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID
"""
_KEYS_AT_ONCE: Final = 900


def _transaction(*, write: bool, keep: bool = False) -> Callable[[Method], Method]:
    """Make a method one transaction. It is run again if that had to be given up."""

    def decorate(method: Method) -> Any:
        @wraps(method)
        def run(store: "SqliteStore", /, *args: object, **kwargs: object) -> object:
            return store._transact(partial(method, store, *args, **kwargs), write, keep)

        return run

    return decorate


def _blobs(values: Iterable[bytes]) -> list[bytearray]:
    """sqlite3 looks for an adapter for each `bytes` that it binds, which takes longer than this."""
    return list(map(bytearray, values))


class SqliteStore:
    """Every method but `scrub` is one transaction. `Store` describes them."""

    def __init__(self, path: Path, namespace: str, *, create: bool) -> None:
        self._path, self._namespace, self._create = path.resolve(), namespace, create
        self._parts: dict[bytes, Part] = {}
        # SQLite ignores case in the names of tables, and Redis does not in keys.
        self._table = '"ns:' + re.sub("[A-Z]", r"^\g<0>", namespace) + r':\1"'
        self._lock = threading.Lock()
        self._file = sqlite_file.SqliteFile(self._path, create=create)
        self._connection: sqlite3.Connection
        self._copy: tuple[object, sqlite3.Connection] | None = None
        """A read-only store of format 1, migrated in a temporary file; and which version it is."""
        self._memory = sqlite_file.connect(":memory:") if str(path) == ":memory:" else None
        try:
            self.head()
        except sqlite_file.Missing as error:
            raise NoStore(str(error)) from None  # a mistyped name is no outage

    def check(self) -> None:
        """Do nothing, since a file has no settings that could lose counts."""

    @_transaction(write=False)
    def head(self) -> Head:
        return self._head()

    @_transaction(write=True)
    def commit(self, change: Change) -> Outcome:
        head = self._head()
        if refusal := self._refusal(change, head):
            return refusal
        if not self._claim(change):
            self._connection.rollback()
            return Outcome.FINGERPRINTS_DIFFER
        self._run_many("DELETE FROM $catalog WHERE id = ?", [[p.id] for p in change.removed])
        self._run_many("DELETE FROM $blobs WHERE key = ?", zip(change.dead_blobs()))
        self._select("DELETE FROM $fingerprints WHERE key", _blobs(change.dead_fingerprints()))
        self._add(change)
        if change.added or change.removed:
            arrivals = max(head.arrivals, change.arrivals)
            self._put("meta", {"revision": new_token(), "arrivals": arrivals})
        if sum(p.stored for p in change.removed) > sum(p.stored for p, _ in change.added):
            self._put("meta", {"deletion": new_token()})
        self._put("meta", {"format": FORMAT})
        totals = self._notes("tallies")
        self._put("tallies", {k: totals.get(k, 0) + n for k, n in change.tallies.items()})
        self._put("offsets", {name: move.new for name, move in change.moves.items()})
        return Outcome.COMMITTED

    @_transaction(write=False)
    def rules(self) -> tuple[str, Rules]:
        meta = self._notes("meta", ["epoch", "rules"])
        return meta.get("epoch", ""), Rules.decode(meta.get("rules", b""))

    @_transaction(write=True)
    def fence(self, epoch: str, rules: Rules) -> str | None:
        if self._head().epoch != epoch:
            return None
        self._put(
            "meta", {"format": FORMAT, "epoch": (new := new_token()), "rules": rules.encode()}
        )
        return new

    @_transaction(write=False)
    def index(self) -> list[Part]:
        entries = self._run("SELECT entry FROM $catalog").fetchall()
        known = self._parts
        self._parts = parts = {e: known.get(e) or Part.decode(e) for (e,) in entries}
        return list(parts.values())

    @_transaction(write=False)
    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        return self._select("SELECT key, value FROM $blobs WHERE key", keys)

    @_transaction(write=False, keep=True)  # a batch makes many, and its commit checks them all
    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        return self._lookup(fingerprints)

    @_transaction(write=False)
    def domains(self) -> list[str]:
        # This steps from one domain to the next, where DISTINCT would read every part's row.
        query = """WITH RECURSIVE found (name) AS (
            SELECT min(domain) FROM $catalog UNION ALL
            SELECT (SELECT min(domain) FROM $catalog WHERE domain > name) FROM found
            WHERE name NOT NULL) SELECT name FROM found WHERE name NOT NULL"""
        return sorted(name for (name,) in self._run(query))

    @_transaction(write=False)
    def offsets(self) -> dict[str, str]:
        return self._notes("offsets")

    @_transaction(write=False)
    def tallies(self) -> dict[str, int]:
        return self._notes("tallies")

    @_transaction(write=True)
    def clear(self, epoch: str) -> bool:
        if self._head().epoch != epoch:
            return False
        for table in ("$catalog", "$blobs", "$fingerprints", "$notes WHERE kind = 'tallies'"):
            self._run(f"DELETE FROM {table}")
        self._put("meta", {"revision": new_token(), "deletion": new_token()})
        return True

    def scrub(self, *, if_due: bool = False) -> None:
        meta = self._transact(partial(self._notes, "meta"))
        is_clean = meta.get("deletion") == meta.get("scrubbed")
        if self._memory or (if_due and (is_clean or time.time() < meta.get("next_scrub", 0))):
            return
        self._transact(partial(self._put, "meta", {"next_scrub": time.time() + DAY}), write=True)
        try:
            with self._lock:
                self._file.run(sqlite_file.rewrite)
        except StreamtermError as error:
            raise StreamtermError(f"The store may still hold deleted text. {error}") from error
        self._transact(partial(self._put, "meta", {"scrubbed": meta.get("deletion")}), write=True)

    @_transaction(write=False)
    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        return self._notes(f"notes:{kind}", names)

    @_transaction(write=False)
    def note_kinds(self) -> list[str]:
        rows = self._run("SELECT DISTINCT kind FROM $notes WHERE kind LIKE 'notes:%'")
        return sorted(kind.removeprefix("notes:") for (kind,) in rows)

    @_transaction(write=True)
    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        self._put(f"notes:{kind}", notes)

    @_transaction(write=True)
    def lease(self, name: str, holder: str, seconds: float) -> bool:
        held = self._notes(f"lease:{name}")
        if held and held["holder"] != holder and held["until"] > time.time():
            return False
        self._put(f"lease:{name}", {"holder": holder, "until": time.time() + seconds})
        return True

    def close(self) -> None:
        with self._lock:
            self._file.close()
            for connection in filter(None, [self._memory, self._copy and self._copy[1]]):
                connection.close()

    def _transact(self, work: Callable[[], T], write: bool = False, keep: bool = False) -> T:
        def on(connection: sqlite3.Connection) -> T:
            self._connection = connection
            if not self._has("$catalog"):
                self._prepare()
            return self._atomically(work, write)

        with self._lock:
            if self._memory:
                return on(self._memory)
            if write and sqlite_file.is_read_only(self._path):
                raise StreamtermError(
                    f"The store {self._path} is read-only. Make it and its folder writable."
                )
            return self._file.run(on, keep=keep)

    def _atomically(self, work: Callable[[], T], write: bool) -> T:
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            return work()

    def _has(self, table: str) -> bool:
        return bool(self._run(f"PRAGMA table_info({table})").fetchall())

    def _prepare(self) -> None:
        """Create the namespace, or migrate it."""
        if not self._has("$notes"):
            if not self._create:
                raise sqlite_file.Missing(
                    f"{self._path} has no namespace {self._namespace}. Feed it first."
                )
            self._run("PRAGMA page_size = 16384")  # a commit touches most fingerprints' pages
            self._run("PRAGMA journal_mode = WAL")  # so that readers work during a commit
        elif sqlite_file.is_read_only(self._path):
            version = sqlite_file.version_of(self._path)
            if not self._copy or self._copy[0] != version:
                self._connection.backup(copy := sqlite_file.connect(""))
                self._copy = version, copy
            self._connection = self._copy[1]
        self._atomically(self._set_up, write=True)

    def _set_up(self) -> None:
        """Make the tables, and move any older ones into them, all in one transaction."""
        for statement in _SCHEMA.split(";"):
            self._run(statement)
        if self._notes("meta").get("format") in (None, "1"):
            migrate_sqlite(self._run, self._lookup, self._add)
            self._put("meta", {"format": FORMAT})

    def _head(self) -> Head:
        meta = self._notes("meta", ["format", *Head._fields])
        require_format(meta.get("format"))
        return Head(meta.get("revision", ""), meta.get("epoch", ""), meta.get("arrivals", 0))

    def _refusal(self, change: Change, head: Head) -> Outcome | None:
        if head.epoch != change.epoch:
            return Outcome.EPOCH_DIFFERS
        offsets = self._notes("offsets")
        if any(offsets.get(name) != move.expected for name, move in change.moves.items()):
            return Outcome.OFFSETS_DIFFER
        removed = {part.id: part.encode() for part in change.removed}
        if self._select("SELECT id, entry FROM $catalog WHERE id", list(removed)) != removed:
            return Outcome.PARTS_DIFFER
        return None

    def _claim(self, change: Change) -> bool:
        """Add a change's fingerprints, and say whether all were as it expected."""
        present = list(set(change.present))
        if len(self._lookup(present)) < len(present):
            return False
        return self._write_fingerprints("INSERT OR IGNORE", change.claimed) == len(change.claimed)

    def _write_fingerprints(self, verb: str, values: Mapping[bytes, bytes]) -> int:
        """Write many in each statement and in order, which is twice as fast. Returns how many."""
        written = 0
        for keys in sliced(sorted(values), _KEYS_AT_ONCE // 2):
            row = _blobs(flatten(zip(keys, map(values.__getitem__, keys), strict=True)))
            places = ",".join(["(?,?)"] * len(keys))
            written += self._run(f"{verb} INTO $fingerprints VALUES {places}", *row).rowcount
        return written

    def _add(self, change: Change) -> None:
        """Write a change's parts, its blobs and the fingerprints that it overwrites."""
        parts = [part for part, _ in change.added]
        rows = [(p.id, None if p.state == State.SUMMARY else p.domain, p.encode()) for p in parts]
        self._run_many("REPLACE INTO $catalog VALUES (?, ?, ?)", rows)
        self._run_many("REPLACE INTO $blobs VALUES (?, ?)", change.blobs().items())
        self._write_fingerprints("REPLACE", change.overwritten)

    def _lookup(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        ordered = _blobs(sorted(keys))  # so that each page is read once
        return self._select("SELECT key, value FROM $fingerprints WHERE key", ordered)

    def _select(self, query: str, keys: Sequence[object], *values: str) -> dict[Any, bytes]:
        """Run a statement for the rows that have the keys, and return any pairs that it gives."""
        pairs: dict[Any, bytes] = {}
        for batch in sliced(keys, _KEYS_AT_ONCE):
            pairs.update(self._run(f"{query} IN ({','.join('?' * len(batch))})", *values, *batch))
        return pairs

    def _notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, Any]:
        query = "SELECT name, value FROM $notes WHERE kind = ?"
        if names is None:
            return dict(self._run(query, kind))
        return self._select(f"{query} AND name", names, kind)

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
